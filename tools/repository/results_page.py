"""The score summaries in results/, and the regions of docs/results.md that are generated from them."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from irismask.errors import IrisMaskError, UsageError
from irismask.evaluation.formats import as_json, read_summary
from irismask.evaluation.protocols import HOLDOUT, PROTOCOLS
from irismask.files import write_json
from irismask.nets.recipes import FIRST_PAPER, SECOND_PAPER
from irismask.reproduction.markdown import markdown_list, markdown_table
from irismask.reproduction.report import conditions, entries
from irismask.reproduction.report.entries import TableRow
from irismask.reproduction.report.finding import find_results, told_apart
from irismask.reproduction.report.formats import MARKS, Table, score_cell
from irismask.reproduction.report.results import Reported, method_label
from repository.coverage import coverage_table

_REGION = re.compile(r"(<!-- generated: ([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)
_FOLDERS_OF_A_PATH = re.compile(r"(?<![\w/])(?:~|\.{1,2})?/(?:[^\s/][^/]*/)+")
_PLACES = ("data_root", "run")
_PAPERS = {"first-paper": FIRST_PAPER, "second-paper": SECOND_PAPER, "other": None}
_ENGINES = {"caffe": "Caffe", "torch": "PyTorch", "onnx": "ONNX", None: "numpy"}


def keep_summary(folder: Path, path: Path) -> None:
    """Keep the folder's result at `path`, with no path or image in it."""
    results = {result.folder: result for result in find_results([folder])[0]}
    if folder not in results and len(results) > 1:
        raise UsageError(f"{folder} holds {len(results)} results. Name one of them.")
    result = results.get(folder) or next(iter(results.values()))
    stored = as_json(result.summary)
    write_json(path, {key: _without_paths(value) for key, value in stored.items() if key not in _PLACES})


def _without_paths(value: object) -> object:
    if isinstance(value, list | tuple):
        return list(map(_without_paths, value))
    return _FOLDERS_OF_A_PATH.sub("", value) if isinstance(value, str) else value


def filled_page(page: str, folder: Path) -> str:
    shown = told_apart(Reported(read_summary(path), name=path.stem) for path in sorted(folder.glob("*.json")))
    regions = {name: _accuracy(shown, paper) for name, paper in _PAPERS.items()}
    regions |= {"detector": _detector(shown), "coverage": coverage_table(shown)}

    def fill(region: re.Match[str]) -> str:
        if region[2] not in regions:
            raise IrisMaskError(f"There is no generated region named {region[2]}. Give one of {', '.join(regions)}.")
        return region[1] + f"\n{regions[region[2]]}\n\n" * bool(regions[region[2]]) + region[3]

    return _REGION.sub(fill, page)


def _accuracy(results: Sequence[Reported], paper: str | None) -> str:
    parts = []
    for protocol in (each for each in PROTOCOLS.values() if each.paper == paper):
        found = [each for each in results if each.protocol == protocol and not each.summary.predicts_boxes]
        rows = entries.of_protocol(protocol, found)
        metrics = (protocol if paper else HOLDOUT).metrics
        parts.append(_table(f"**{protocol.title}.** {protocol.source}", rows, metrics))
    return "\n\n".join(filter(None, parts))


def _detector(results: Sequence[Reported]) -> str:
    rows = [entries.of_detector(each, each.variant) for each in results if each.summary.predicts_boxes]
    return _table("**The detector's boxes**, against the box around the true iris.", rows, {"iou": "Box IoU"})


def _table(heading: str, rows: Sequence[TableRow], metrics: Mapping[str, str]) -> str:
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
        label = method_label(row.method, "finalised" * (summary.statistics == "finalised"), row.mark)
        model = [_ENGINES[summary.engine_name], (summary.size or "").replace("x", "×")]
        images = f"{sum(member.summary.images for member in row.members):,}"
        notes = cited.cite([row.remark, *conditions.notes_of(row.members)]).text
        lines.append([row.dataset, label, *scores, images, *conditions.conditions_of(row.members), *model, notes])
    header = ["Set", "Method", *metrics.values(), "Images", *conditions.COLUMNS, "Engine", "Input", "Notes"]
    heading += " The paper's figures are in brackets." * any(row.published for row in rows)
    heading += "".join(note for mark, note in MARKS.items() if any(row.mark == mark for row in rows))
    notes = markdown_list(cited.notes)
    folded = f"<details><summary>Notes: splits, ground truth and departures</summary>\n\n{notes}\n\n</details>"
    return "\n\n".join((heading, markdown_table(header, lines), folded))
