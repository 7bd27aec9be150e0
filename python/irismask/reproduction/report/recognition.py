"""Recognition's error rates, beside the F1 of the same masks where that is known."""

from collections.abc import Mapping, Sequence
from pathlib import PurePath

from irismask.matching.summary import Matching
from irismask.recognition.rates import Rates
from irismask.reproduction.report.finding import grouped
from irismask.reproduction.report.formats import Cell, Table, is_best, score_cell
from irismask.reproduction.report.results import Reported, ReportedMatching, method_label

RATES = {"eer": "EER (%)", "fnmr_at_fmr_0_001": "FNMR at FMR 0.001 (%)", "d_prime": "d′"}
_UNKNOWN = Rates(None, None, None)
_ABOUT = (
    "All pairs of the images, under irismask's iris code. An image that gives no code is a failure, and its pairs "
    "match at no threshold. Intervals resample subjects. F1 is from an evaluation of the same masks; without one, "
    "it is unknown whether a model was trained on these subjects."
)


def rates_for(result: Reported, matchings: Sequence[ReportedMatching]) -> Rates | None:
    """None too where matchings of these masks disagree, as they do if the eyes were named differently."""
    found = {each.summary.rates for each in matchings if each.is_of(result)}
    return found.pop() if len(found) == 1 else None


def rate_cell(rate: str, rates: Rates | None, rivals: Sequence[Rates | None]) -> Cell:
    value, others = getattr(rates, rate, None), [getattr(each, rate, None) for each in rivals]
    return Cell(_text(rate, value), style="number" + " best" * is_best(value, others, lowest=rate != "d_prime"))


def rate_fields(rates: Rates | None, suffix: str = "") -> Mapping[str, object]:
    return {rate + suffix: value for rate, value in vars(rates or _UNKNOWN).items()}


def recognition_table(matchings: Sequence[ReportedMatching], results: Sequence[Reported]) -> Table:
    scored = {each.name: next(filter(each.is_of, results), None) for each in matchings}
    has_f1 = any(scored.values())
    counts = "Failures", "Images", "Genuine pairs", "Impostor pairs"
    columns = ["Set", "Method", *["F1"] * has_f1, *RATES.values(), "EER, 95% interval", *counts]
    table = Table("recognition", "Error rates of matching", _ABOUT, columns)
    ordered = sorted(matchings, key=lambda each: (each.summary.dataset, each.name))
    for group in grouped(ordered, lambda each: each.summary.images_digest).values():
        labels = [_label(each.summary, scored[each.name]) for each in group]
        fair = [each.summary for each in group if not ((result := scored[each.name]) and result.mark())]
        for each, usual in zip(group, labels, strict=True):
            found, result, dataset = each.summary, scored[each.name], group[0].summary.dataset
            label = f"{usual} ({each.name})" if labels.count(usual) > 1 else usual
            rivals = [other.rates for other in fair if found in fair and other.genuine_pairs == found.genuine_pairs]
            ends = [_text("eer", end.eer) for end in (found.low, found.high) if end and end.eer is not None]
            numbers = {key: getattr(found, key) for key in (title.lower().replace(" ", "_") for title in counts)}
            table.marks.add(result.mark() if result else "")
            table.rows.append(
                [
                    Cell(dataset, style="set"),
                    Cell(label, style="method"),
                    *[score_cell(*result.estimate("f1")[:2]) if result else Cell(style="number")] * has_f1,
                    *(rate_cell(rate, found.rates, rivals) for rate in RATES),
                    Cell("–".join(ends), style="number interval"),
                    *(Cell(f"{number:,}", style="number count") for number in numbers.values()),
                ]
            )
            table.records.append(
                {"set": dataset, "method": label, "f1": result and result.summary.f1}
                | {**rate_fields(found.rates), **rate_fields(found.low, "_low"), **rate_fields(found.high, "_high")}
                | {**numbers, "matching": each.name}
            )
    return table


def _label(matching: Matching, result: Reported | None) -> str:
    if result:
        return result.label
    parts = PurePath(matching.model).parts
    return method_label("/".join(parts[-2 if parts[-1:] == ("masks",) else -1 :]))


def _text(rate: str, value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:.2f}" if rate == "d_prime" else f"{100 * value:.3f}"
