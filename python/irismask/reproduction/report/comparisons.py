"""Tables that compare results with each other: paired t-tests, the matrix across sets, and running times."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

from irismask.evaluation.protocols import CROSS
from irismask.evaluation.summary import Summary
from irismask.reproduction.report import conditions, entries
from irismask.reproduction.report.finding import grouped
from irismask.reproduction.report.formats import Cell, Table, score_cell
from irismask.reproduction.report.results import Reported, joined, method_label, method_order
from irismask.reproduction.statistics import (
    ALPHA,
    central_interval,
    holm_corrected,
    mean_of,
    paired_t_test,
    resampled_means,
)

_TEST_COLUMNS = (
    "Images",
    "First",
    "Second",
    "F1 difference",
    "95% interval",
    "t",
    "p, Holm",
    "E difference",
    "t",
    "p, Holm",
)
_ABOUT_TESTS = (
    "Two-sided t-tests, paired by image, between results on the same images in the same frame. They take the images "
    "for independent. Holm's method corrects p for the number of pairs on those images. The exported tables add "
    "tests of E, and a more cautious interval for each difference, which is not corrected and "
    "resamples subjects where they are known."
)


class _Corrected(NamedTuple):
    difference: float
    t: float
    p: float
    p_holm: float


def comparable_groups(results: Sequence[Reported]) -> dict[str, list[Reported]]:
    """The results on each set of images in one frame, under a title, with labels that differ."""
    groups: dict[str, list[Reported]] = {}
    for group in grouped(results, lambda each: each.test_set).values():
        # A user's masks may stand in several tables.
        group = sorted({each.name: each for each in group}.values(), key=lambda each: method_order(each.method))
        split, frame, _ = conditions.conditions_of([next((e for e in group if not e.summary.own_masks), group[0])])
        place = joined(group[0].dataset, conditions.fold_of(group[0]))
        title = f"{place}: {len(group[0].per_image):,} images, {split}, {frame}"
        groups[f"{title} ({group[0].name})" if title in groups else title] = _relabelled(group)
    return groups


def _relabelled(group: Sequence[Reported]) -> list[Reported]:
    def origin(result: Reported) -> str:
        if result.protocol.merges_sets:
            return result.protocol.name
        if result.summary.bundled:  # Its card names its many sets.
            return ""
        return "" if (source := result.summary.trained_on) in (None, result.dataset) else f"from {source}"

    named = [each.remarked(origin(each)) for each in group]
    for remark in (conditions.fold_of, lambda each: each.name):
        labels = [each.label for each in named]
        named = [each.remarked(remark(each)) if labels.count(each.label) > 1 else each for each in named]
    return named


def t_tests(groups: dict[str, list[Reported]]) -> tuple[Table, list[Table]]:
    """Every test as a list, and each group's tests of F1 as a matrix."""
    listed, matrices = Table("t_tests", "Paired t-tests", _ABOUT_TESTS, _TEST_COLUMNS), []
    for title, group in groups.items():
        if len(group) < 2 or len(group[0].per_image) < 2:
            continue
        units = next((each.subjects for each in group if each.subjects), None)
        draws = [resampled_means(each.values["f1"], units or group[0].resampled_units) for each in group]
        about = f"The row's mean F1 minus the column's, with the corrected p. Bold where p < {ALPHA}."
        matrix = Table("", title, about, ["", "F1", *map(str, range(1, len(group) + 1))])
        matrix.marks = {each.mark() for each in group}
        listed.marks |= matrix.marks
        matrix.rows = [
            [
                Cell(f"{number}. {each.label}", style="method"),
                score_cell(*each.estimate("f1")[:2]),
                *[Cell()] * len(group),
            ]
            for number, each in enumerate(group, 1)
        ]
        pairs = list(combinations(range(len(group)), 2))
        tests = (_corrected_tests(group, pairs, metric) for metric in ("f1", "nice1"))
        for (one, other), f1, error in zip(pairs, *tests, strict=True):
            first, second, first_draws, second_draws = group[one], group[other], draws[one], draws[other]
            interval = (
                None if first_draws is None or second_draws is None else central_interval(first_draws - second_draws)
            )
            span = "{:+.4f} to {:+.4f}".format(*interval) if interval else ""
            texts = [title, first.label, second.label, f"{f1.difference:+.4f}", span, f"{f1.t:.2f}", _p(f1)]
            listed.rows.append(list(map(Cell, [*texts, f"{error.difference:+.4f}", f"{error.t:.2f}", _p(error)])))
            listed.records.append(
                {"images": title, "first": first.label, "second": second.label, "pairs": len(first.per_image)}
                | {
                    f"{name}_{key}": value
                    for name, test in (("f1", f1), ("nice1", error))
                    for key, value in test._asdict().items()
                }
                | dict(zip(("f1_difference_low", "f1_difference_high"), interval or (None, None), strict=True))
                | {"resampled": "subjects" if units else "images"}
            )
            matrix.rows[one][2 + other], matrix.rows[other][2 + one] = _test_cell(f1, 1), _test_cell(f1, -1)
        matrices.append(matrix)
    return listed, matrices


def _corrected_tests(group: Sequence[Reported], pairs: Sequence[tuple[int, int]], metric: str) -> list[_Corrected]:
    tests = [paired_t_test(group[one].values[metric], group[other].values[metric]) for one, other in pairs]
    return [_Corrected(*test, p) for test, p in zip(tests, holm_corrected([test.p for test in tests]), strict=True)]


def _p(test: _Corrected) -> str:
    return "<0.001" if test.p_holm < 0.001 else f"{test.p_holm:.3f}"


def _test_cell(test: _Corrected, sign: int) -> Cell:
    verdict = "" if test.p_holm >= ALPHA else "better" if sign * test.difference > 0 else "worse"
    return Cell(f"{sign * test.difference or 0:+.4f}", style=f"test {verdict}", hint=_p(test))


def cross_matrix(results: Sequence[Reported]) -> Table:
    """A model's score on its own set comes from whichever other protocol it was evaluated under."""
    crossed = [each for each in results if each.protocol == CROSS]
    sets = sorted({each.dataset for each in crossed})
    about = "Mean F1 ± its deviation over images. A row is one model, and a column the set that it was tested on."
    table = Table(
        "cross_matrix",
        "Train on one set, test on another",
        about,
        ["Trained on", "Method", *sets, *conditions.COLUMNS, "Notes"],
    )
    models = grouped(crossed, lambda each: (str(each.summary.trained_on), each.method))
    for source, method in sorted(models, key=lambda key: (key[0], method_order(key[1]))):
        for variant, members in entries.series(models[source, method], lambda each: each.dataset, of_one_model=True):
            row = {
                each.dataset: each
                for each in (*_on_own_set(members[0].summary, results), *members)
                if each.dataset in sets
            }
            shown = list(row.values())
            label = method_label(method, variant, max(each.mark(across_sets=True) for each in shown))
            table.marks.update(each.mark(across_sets=True) for each in shown)
            stated, notes = conditions.conditions_of(shown), list(dict.fromkeys(conditions.notes_of(shown)))
            scores = [_matrix_cell(row[name]) if name in row else Cell() for name in sets]
            cells = [Cell(source, style="set"), Cell(label, style="method"), *scores]
            table.rows.append([*cells, *(Cell(text, style="condition") for text in stated), table.cite(notes)])
            table.records.append(
                {"trained_on": source, "method": label}
                | {
                    f"{key} on {name}": getattr(row[name].summary, key) if name in row else None
                    for name in sets
                    for key in ("f1", "f1_std")
                }
                | dict(zip(map(str.lower, conditions.COLUMNS), stated, strict=True))
                | {"notes": " ".join(notes)}
            )
    return table


def _on_own_set(model: Summary, results: Sequence[Reported]) -> list[Reported]:
    own = (each for each in results if model.run and each.dataset == model.trained_on)
    return [each for each in own if (each.summary.run, each.summary.iterations) == (model.run, model.iterations)][:1]


def _matrix_cell(result: Reported) -> Cell:
    cell = score_cell(*result.estimate("f1")[:2])
    return replace(cell, text=f"{cell.text} {result.mark(across_sets=True)}".strip(), shade=result.summary.f1)


def running_times(results: Sequence[Reported]) -> Table:
    about = (
        "Jalilian and Uhl, Tables 8 and 11, from their CPU and the original programs. Seconds to segment one image: "
        "the mean of each evaluation's median, ± the deviation between evaluations, which may have shared the machine."
    )
    columns = ["Method", "Seconds", "Seconds, paper", "Input", "Samples", "Engine", "Sets", "Evaluations"]
    table = Table("running_times", "Running times", about, columns)
    timed = sorted((each for each in results if each.summary.seconds_per_image), key=lambda e: method_order(e.method))

    def kind(result: Reported) -> tuple[str, ...]:
        summary = result.summary
        variant = joined("narrowed" * ((summary.narrowing or 1) > 1), "with a detector" * summary.detector)
        return result.method, variant, *(str(fact or "") for fact in (summary.size, summary.samples, summary.engine))

    for (method, variant, *facts), group in grouped(timed, kind).items():
        mean, deviation, count = mean_of([each.summary.seconds_per_image or 0 for each in group])
        paper = entries.published("cpu_timing", method, "all").get("seconds_per_image", (None,))[0]
        label, sets = method_label(method, variant), ", ".join(sorted({each.dataset for each in group}))
        times = [score_cell(mean, deviation), Cell(f"{paper:.3f}" if paper else "", style="number paper")]
        rest = (Cell(text, style="condition") for text in (*facts, sets, str(count)))
        table.rows.append([Cell(label, style="method"), *times, *rest])
        table.records.append(
            {"method": label, "seconds": mean, "seconds_std": deviation, "paper_seconds": paper}
            | dict(zip(("input", "samples", "engine"), facts, strict=True))
            | {"sets": sets, "evaluations": count}
        )
    return table
