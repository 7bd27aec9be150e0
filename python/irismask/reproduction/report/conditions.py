"""What every figure must carry: its split, frame, iterations, ground truth and departures."""

from collections.abc import Iterable, Iterator, Sequence

from irismask.reproduction.report.results import Result

COLUMNS = ("Split", "Frame", "Iterations")


def conditions_of(results: Sequence[Result]) -> list[str]:
    return [_either(map(describe, results)) for describe in (_split, _frame, _iterations)]


def notes_of(results: Sequence[Result]) -> Iterator[str]:
    for result in results:
        summary = result.summary
        unit = "subject" if summary["by_subject"] else "image"
        yield f"Split: by {unit}, into five folds." if summary["fold"] else f"Split: {summary['split']}"
        yield f"Ground truth of {result.dataset}: {summary['ground_truth']}."
        if summary["partial"]:
            yield f"The copy of {result.dataset} is partial."
        if summary["trained_on"] not in (None, result.dataset):
            yield f"Trained on {summary['trained_on']}."
        if summary["detector"]:
            yield "A detector chose the region to segment. The scores are over the whole frame."
        yield from summary["departures"]
        for unit in ("subjects", "images"):
            if seen := summary[f"{unit}_seen_in_training"]:
                yield f"† Test {unit} of {result.dataset} that were also trained on: {seen:,}."
        if missing := summary.get("missing_predictions"):
            yield f"Missing predictions, scored as empty masks: {missing:,} of {summary['images']:,}."
        if empty := summary.get("empty_predictions"):
            yield f"Empty predictions: {empty:,} of {summary['images']:,}."
        if empty := summary.get("empty_truths"):
            yield f"Empty true masks: {empty:,} of {summary['images']:,}."


def _either(values: Iterable[str]) -> str:
    return " / ".join(dict.fromkeys(values))


def _split(result: Result) -> str:
    if result.summary["split"] in ("All images.", "every true mask"):
        return "all images"
    if result.summary["own_masks"] and not result.summary["by_subject"]:
        return "as listed"
    return "by subject" if result.summary["by_subject"] else "by image"


def _frame(result: Result) -> str:
    frame = str(result.summary["frame"])
    return frame.replace("x", "×") if frame[:1].isdigit() else "own size"


def _iterations(result: Result) -> str:
    iterations = result.summary["iterations"]
    return "–" if iterations is None else f"{iterations:,}" + " (unfinished)" * (not result.summary["finished"])
