"""What every figure must carry: its split, frame, iterations, ground truth and departures."""

from collections.abc import Iterator, Sequence

from irismask.reproduction.report.results import SEEN, Reported

COLUMNS = ("Split", "Frame", "Iterations")


def conditions_of(results: Sequence[Reported]) -> list[str]:
    return [" / ".join(dict.fromkeys(map(describe, results))) for describe in (_split, _frame, _iterations)]


def notes_of(results: Sequence[Reported]) -> Iterator[str]:
    for result in results:
        summary = result.summary
        unit = "subject" if summary.by_subject else "image"
        yield f"Split: by {unit}, into five folds." if summary.fold else f"Split: {summary.split}"
        yield f"Ground truth of {result.dataset}: {summary.ground_truth}."
        if summary.partial:
            yield f"The copy of {result.dataset} is partial."
        if summary.trained_on not in (None, result.dataset):
            yield f"Trained on {summary.trained_on}."
        if summary.detector:
            yield "A detector chose the region to segment. The scores are over the whole frame."
        yield from summary.departures
        for unit, seen in summary.seen.items():
            if seen != 0:
                count = f"{seen:,}" if seen else "unknown"
                yield f"{f'{SEEN} ' * bool(seen)}Test {unit} of {result.dataset} that were also trained on: {count}."
        if missing := summary.missing_predictions:
            yield f"Missing predictions, scored as empty masks: {missing:,} of {summary.images:,}."
        if empty := summary.empty_predictions:
            yield f"Empty predictions: {empty:,} of {summary.images:,}."
        if empty := summary.empty_truths:
            yield f"Empty true masks: {empty:,} of {summary.images:,}."


def place_of(results: Sequence[Reported]) -> str:
    """Of results on the same images."""
    return f"{results[0].dataset} {fold_of(results[0])} {_frame(results[0])}"


def fold_of(result: Reported) -> str:
    return f"fold {result.summary.fold}" if result.summary.fold else ""


def _split(result: Reported) -> str:
    if result.summary.all_images:
        return "all images"
    if result.summary.own_masks and not result.summary.by_subject:
        return "as listed"
    return "by subject" if result.summary.by_subject else "by image"


def _frame(result: Reported) -> str:
    return "{}×{}".format(*result.summary.frame) if result.summary.frame else "own size"


def _iterations(result: Reported) -> str:
    iterations = result.summary.iterations
    return "–" if iterations is None else f"{iterations:,}" + " (unfinished)" * (not result.summary.finished)
