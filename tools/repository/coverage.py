"""Which rows of the papers' accuracy tables some results reproduce, and how fully."""

from collections.abc import Sequence
from enum import IntEnum

from irismask.data.catalogue import family
from irismask.data.splits import FOLDS
from irismask.evaluation.protocols import PROTOCOLS
from irismask.evaluation.published import TITLES, Figure, published_figures
from irismask.nets.recipes import FIRST_PAPER
from irismask.reproduction.markdown import markdown_table
from irismask.reproduction.report.entries import MEAN_OF_SETS, POOLS, papers_sets
from irismask.reproduction.report.finding import grouped
from irismask.reproduction.report.results import Reported

_SUMMING_ROWS = {MEAN_OF_SETS: "the means", "nir": "NIR", "vis": "VIS", "all": "All"}
_REPEATED_TABLE = "12"


class Coverage(IntEnum):
    FULL, REDUCED, NOT_RUN, NO_DATA = range(4)


def coverage_of(row: Figure, results: Sequence[Reported]) -> Coverage:
    """A row that sums up others is only as well covered as the worst of them."""
    if row.dataset in _SUMMING_ROWS:
        return max(coverage_of(row._replace(dataset=name), results) for name in _sets_behind(row))
    if all(family(each.dataset) != family(row.dataset) for each in results):
        return Coverage.NO_DATA
    place = row.protocol, row.method, row.dataset
    found = [each for each in results if (each.protocol.name, each.method, each.dataset) == place]
    whole = {each.summary.fold for each in found if not _falls_short(each)}
    if len(whole) >= (FOLDS if PROTOCOLS[row.protocol].split_method == "fold" else 1):
        return Coverage.FULL
    return Coverage.REDUCED if found else Coverage.NOT_RUN


def coverage_table(results: Sequence[Reported]) -> str:
    rows = [each for each in published_figures() if each.metric == "f1" and each.table != _REPEATED_TABLE]
    lines = []
    for (paper, number), printed in grouped(rows, lambda row: (row.paper, row.table)).items():
        covered = grouped(printed, lambda row: coverage_of(row, results))
        title = f"{'Jalilian and Uhl' if paper == FIRST_PAPER else 'Bezerra et al.'}, Table {number}"
        lines.append([title, *(_listed(covered.get(coverage, []), printed) for coverage in Coverage)])
    header = [
        "Rows of",
        "In full",
        "At a reduced budget, or on a partial copy",
        "Not run",
        "Not at all, for want of data",
    ]
    return markdown_table(header, lines)


def _falls_short(result: Reported) -> bool:
    summary = result.summary
    return summary.partial or not summary.finished or summary.reduced


def _sets_behind(row: Figure) -> list[str]:
    if row.dataset in (MEAN_OF_SETS, "all"):
        return papers_sets(PROTOCOLS[row.protocol])
    # The paper prints each spectrum's row below its sets.
    printed = list(dict.fromkeys(each.dataset for each in published_figures() if each.protocol == row.protocol))
    above = printed[: printed.index(row.dataset)]
    return above[max((place + 1 for place, name in enumerate(above) if name in POOLS), default=0) :]


def _listed(rows: Sequence[Figure], table: Sequence[Figure]) -> str:
    """Their number and their sets, with the methods wherever those are not all of a set's."""
    names = []
    for dataset, some in grouped(rows, lambda row: row.dataset).items():
        is_whole = len(some) == sum(row.dataset == dataset for row in table)
        methods = "" if is_whole else f" ({', '.join(TITLES[row.method] for row in some)})"
        names.append(_SUMMING_ROWS.get(dataset, dataset) + methods)
    return f"{len(rows)}: {', '.join(names)}" if rows else ""
