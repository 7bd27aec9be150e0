"""The score summaries in results/, and the regions of docs/results.md that are generated from them."""

import re
from collections.abc import Sequence
from pathlib import Path

from irismask.errors import IrisMaskError, UsageError
from irismask.files import write_json
from irismask.reproduction.markdown import markdown_list, markdown_table
from irismask.reproduction.report import conditions, entries
from irismask.reproduction.report.entries import Entry
from irismask.reproduction.report.finding import find_results, told_apart
from irismask.reproduction.report.formats import SEEN_NOTE, Table, score_cell
from irismask.reproduction.report.results import Result, method_label, read_summary
from irismask.reproduction.report.score_tables import PROTOCOLS
from repository.coverage import coverage_table

_REGION = re.compile(r"(<!-- generated: ([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)
_FOLDERS_OF_A_PATH = re.compile(r"(?<![\w/])(?:~|\.{1,2})?/(?:[^\s/][^/]*/)+")
_PLACES = ("data_root", "run")
_REGIONS = {
    "first-paper": ("holdout", "5fold"),
    "second-paper": ("contest", "per_dataset", "suitability", "robustness"),
    "other": ("cross", "other"),
}


def keep_summary(folder: Path, path: Path) -> None:
    """Keep the folder's result at `path`, with no path or image in it."""
    results = {result.folder: result for result in find_results([folder])[0]}
    if folder not in results and len(results) > 1:
        raise UsageError(f"{folder} holds {len(results)} results. Name one of them.")
    result = results.get(folder) or next(iter(results.values()))
    write_json(path, {key: _without_paths(value) for key, value in result.summary.items() if key not in _PLACES})


def _without_paths(value: object) -> object:
    if isinstance(value, list):
        return list(map(_without_paths, value))
    return _FOLDERS_OF_A_PATH.sub("", value) if isinstance(value, str) else value


def filled_page(page: str, folder: Path) -> str:
    shown = told_apart(Result(path.stem, read_summary(path)) for path in sorted(folder.glob("*.json")))
    regions = {name: _accuracy(shown, protocols) for name, protocols in _REGIONS.items()}
    regions |= {"detector": _detector(shown), "coverage": coverage_table(shown)}

    def fill(region: re.Match[str]) -> str:
        if region[2] not in regions:
            raise IrisMaskError(f"There is no generated region named {region[2]}. Give one of {', '.join(regions)}.")
        return region[1] + f"\n{regions[region[2]]}\n\n" * bool(regions[region[2]]) + region[3]

    return _REGION.sub(fill, page)


def _accuracy(results: Sequence[Result], protocols: Sequence[str]) -> str:
    parts = []
    for protocol in protocols:
        found = [each for each in results if each.protocol == protocol and not each.scores_boxes]
        rows = entries.of_protocol(protocol, found)
        title, source, metrics = PROTOCOLS[protocol]
        if protocol in _REGIONS["other"]:
            metrics = PROTOCOLS["holdout"][2]
        parts.append(_table(f"**{title}.** {source}", rows, metrics))
    return "\n\n".join(filter(None, parts))


def _detector(results: Sequence[Result]) -> str:
    rows = [entries.of_detector(each, each.variant) for each in results if each.scores_boxes]
    return _table("**The detector's boxes**, against the box around the true iris.", rows, {"iou": "Box IoU"})


def _table(heading: str, rows: Sequence[Entry], metrics: dict[str, str]) -> str:
    if not rows:
        return ""
    cited, lines = Table("", "", "", []), []
    for row in entries.with_training_sets(rows):
        summary = row.members[0].summary
        scores = (
            str(score_cell(*row.estimate(metric)[:2]))
            + (f" ({row.published[metric][0]:.4f})" if metric in row.published else "")
            for metric in metrics
        )
        # The columns and the notes say what a variant would.
        label = method_label(row.method, "finalised" * (summary["statistics"] == "finalised"), seen="†" in row.label)
        model = [(summary["engine"] or "").split(" ")[0], (summary["size"] or "").replace("x", "×")]
        images = f"{sum(member.summary['images'] for member in row.members):,}"
        notes = cited.cite([row.remark, *conditions.notes_of(row.members)]).text
        lines.append([row.dataset, label, *scores, images, *conditions.conditions_of(row.members), *model, notes])
    header = ["Set", "Method", *metrics.values(), "Images", *conditions.COLUMNS, "Engine", "Input", "Notes"]
    heading += " The paper's figures are in brackets." * any(row.published for row in rows)
    heading += f" {SEEN_NOTE}" * any("†" in row.label for row in rows)
    notes = markdown_list(cited.notes)
    folded = f"<details><summary>Notes: splits, ground truth and departures</summary>\n\n{notes}\n\n</details>"
    return "\n\n".join((heading, markdown_table(header, lines), folded))
