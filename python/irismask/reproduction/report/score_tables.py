"""The papers' tables, with reproduced and published figures side by side."""

from collections.abc import Iterator, Mapping, Sequence

from irismask.evaluation.protocols import HOLDOUT, OTHER, Protocol
from irismask.evaluation.published import published_figures
from irismask.metrics import METRICS
from irismask.nets.recipes import SECOND_PAPER
from irismask.reproduction.report import conditions, entries
from irismask.reproduction.report.entries import TableRow
from irismask.reproduction.report.finding import grouped
from irismask.reproduction.report.formats import Cell, Table, file_stems, is_best, score_cell
from irismask.reproduction.report.recognition import RATES, rate_cell, rate_fields, rates_for
from irismask.reproduction.report.results import Reported, ReportedMatching, joined, method_order

_OVER_IMAGES = "Means over images, ± their standard deviation."
_OF_RECOGNITION = " EER and d′ are from matching all pairs of the same masks, at each image's own size."
_CROPS = "The paper's E is probably over crops for the GAN and in Tables V and VI, so compare by F1."


def protocol_table(protocol: Protocol, results: Sequence[Reported]) -> Table:
    rows = entries.of_protocol(protocol, results)
    rows = [*entries.with_training_sets(rows), *_only_published(protocol, rows)]
    absent = [name for name in entries.papers_sets(protocol) if all(each.dataset != name for each in results)]
    about = [
        protocol.source,
        "Means over folds, ± the deviation between them." if protocol.split_method == "fold" else _OVER_IMAGES,
        _CROPS * (protocol.paper == SECOND_PAPER),
        f"No results for {', '.join(absent)}." * bool(absent),
    ]
    order = [*entries.papers_sets(protocol), *sorted({each.dataset for each in results}), *entries.POOLS.values()]
    rows.sort(
        key=lambda row: (order.index(row.dataset) if row.dataset in order else len(order), method_order(row.method))
    )
    return score_table(protocol.name, protocol.title, " ".join(filter(None, about)), rows, protocol.metrics)


def means_table(results: Sequence[Reported]) -> Table:
    about = (
        "Jalilian and Uhl, Tables 6 and 10. Each set counts once, and ± is the deviation between sets. "
        "The paper's figure is its mean over the same sets."
    )
    rows = sorted(
        entries.method_means(results), key=lambda row: (-len(row.members), row.dataset, method_order(row.method))
    )
    if rows:
        printed = dict.fromkeys(each.method for each in published_figures() if each.dataset == entries.MEAN_OF_SETS)
        rows += (
            TableRow("all five", method, [], entries.published(HOLDOUT.name, method, entries.MEAN_OF_SETS))
            for method in sorted(printed, key=method_order)
            if not any(row.method == method and len(row.members) == len(HOLDOUT.sets) for row in rows)
        )
    return score_table("method_means", "Means for each method", about, rows, HOLDOUT.metrics)


def detector_table(results: Sequence[Reported]) -> Table:
    about = f"Each box is scored against the box around the true iris. These are not mask scores. {_OVER_IMAGES}"
    rows = [
        entries.of_detector(each, joined(each.protocol.name * (each.protocol != OTHER), each.variant))
        for each in results
    ]
    metrics = {"iou": "Box IoU", "precision": "Box precision", "recall": "Box recall"}
    return score_table("detector", "The detector's boxes", about, list(entries.with_training_sets(rows)), metrics)


def side_by_side(groups: Mapping[str, Sequence[Reported]], matchings: Sequence[ReportedMatching]) -> Iterator[Table]:
    """A table for each set of images in one frame, whatever the methods' papers and protocols."""
    for (title, group), stem in zip(groups.items(), file_stems(map(conditions.place_of, groups.values())), strict=True):
        rows = [
            TableRow(group[0].dataset, each.method, [each], {}, each.variant, rates=rates_for(each, matchings))
            for each in group
        ]
        if len(rows) > 1 or rows[0].rates:
            about = _OVER_IMAGES + _OF_RECOGNITION * any(row.rates for row in rows)
            yield score_table(f"compared_{stem}", title, about, rows, HOLDOUT.metrics)


def score_table(name: str, title: str, about: str, rows: Sequence[TableRow], metrics: Mapping[str, str]) -> Table:
    has_paper = any(row.published for row in rows)
    headings = [each for heading in metrics.values() for each in [heading, f"{heading}, paper"][: 1 + has_paper]]
    interval = ["F1, 95% interval"] * ("f1" in metrics)
    if interval and not all(row.knows_subjects for row in rows):
        about += " ‡ The subjects are unknown, so images were resampled, and the interval may be too narrow."
    regions = ["E in the region"] * ("nice1" in metrics and any(row.region_error is not None for row in rows))
    rates = ("eer", "d_prime") if any(row.rates for row in rows) else ()
    scores = [*headings, *regions, *interval, *(RATES[rate] for rate in rates)]
    table = Table(name, title, about, ["Set", "Method", *scores, "Images", *conditions.COLUMNS, "Notes"])
    table.marks = {row.mark for row in rows}
    for group in grouped(rows, lambda row: row.dataset).values():
        for row in group:
            rivals = _rivals(row, group)
            cells = [Cell(row.dataset, style="set"), Cell(row.label, style="method")]
            for metric in metrics:
                cells.append(_own_cell(row, metric, rivals))
                if has_paper:
                    cells.append(
                        score_cell(*row.published[metric], "paper") if metric in row.published else Cell(style="paper")
                    )
            if regions:
                cells.append(Cell() if row.region_error is None else score_cell(row.region_error, None))
            cells += [_interval_cell(row)] if interval else []
            cells += (rate_cell(rate, row.rates, [each.rates for each in rivals]) for rate in rates)
            images = sum(member.summary.images for member in row.members)
            cells.append(Cell(f"{images:,}" if images else "", style="number count"))
            cells += (Cell(text, style="condition") for text in conditions.conditions_of(row.members))
            table.rows.append([*cells, table.cite(_notes(row))])
            table.records.append({**_record(row, images), **(rate_fields(row.rates) if rates else {})})
    return table


def _own_cell(row: TableRow, metric: str, rivals: Sequence[TableRow]) -> Cell:
    if not row.members:
        return Cell("not run", style="number absent")
    mean, deviation, _ = row.estimate(metric)
    others = (each.estimate(metric).mean for each in rivals)
    return score_cell(mean, deviation, "best" * is_best(mean, others, lowest=metric in ("nice1", "nice2")))


def _rivals(row: TableRow, group: Sequence[TableRow]) -> list[TableRow]:
    """Only scores of the same images, of people who were not trained on, compete."""
    fair = [each for each in group if each.members and not each.mark]
    return [each for each in fair if _test_sets(each) == _test_sets(row)] if row in fair else []


def _test_sets(row: TableRow) -> set[str]:
    return {member.test_set for member in row.members}


def _interval_cell(row: TableRow) -> Cell:
    if not row.members or row.f1_interval is None:
        return Cell()
    return Cell("{:.4f}–{:.4f}".format(*row.f1_interval) + " ‡" * (not row.knows_subjects), style="number interval")


def _notes(row: TableRow) -> list[str]:
    return list(dict.fromkeys(filter(None, (row.remark, *conditions.notes_of(row.members)))))


def _record(row: TableRow, images: int) -> dict[str, object]:
    record: dict[str, object] = {"set": row.dataset, "method": row.label, "images": images}
    for metric in METRICS:
        record[metric], record[f"{metric}_std"] = row.estimate(metric)[:2] if row.members else (None, None)
    for metric in HOLDOUT.metrics:
        record[f"paper_{metric}"], record[f"paper_{metric}_std"] = row.published.get(metric, (None, None))
    record["region_nice1"] = row.region_error
    record["f1_low"], record["f1_high"] = (row.f1_interval if row.members else None) or (None, None)
    record["resampled"] = ("subjects" if row.knows_subjects else "images") if record["f1_low"] is not None else None
    record.update(zip(map(str.lower, conditions.COLUMNS), conditions.conditions_of(row.members), strict=True))
    return record | {"notes": " ".join(_notes(row)), "results": "; ".join(member.name for member in row.members)}


def _only_published(protocol: Protocol, rows: Sequence[TableRow]) -> Iterator[TableRow]:
    """The paper's other methods, on the sets that have results."""
    filled = {(row.dataset, row.method) for row in rows}
    printed = dict.fromkeys(
        (each.dataset, each.method) for each in published_figures() if each.protocol == protocol.name
    )
    for dataset, method in printed:
        if (dataset, method) not in filled and any(row.dataset == dataset for row in rows):
            yield TableRow(dataset, method, [], entries.published(protocol.name, method, dataset))
