"""Finding the results below some folders, and giving each its place and a label of its own."""

import os
import shlex
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from irismask import runs
from irismask.errors import IrisMaskError, UsageError
from irismask.evaluation.scoring import SUMMARY
from irismask.files import walk
from irismask.nets.recipes import FCN
from irismask.reproduction.report.results import Result, method_order, read_result

_Item = TypeVar("_Item")
_Key = TypeVar("_Key", bound=Hashable)

_PICTURE_FOLDERS = ("masks", "overlays", "probability", "uncertainty")
_JOINABLE = ("holdout", "5fold", "contest", "per_dataset")
_SETTINGS = {
    "size": "{}",
    "iterations": "{:,} iterations",
    "narrowing": "width 1/{}",
    "statistics": "{} statistics",
    "samples": "{} samples",
    "detector": "with a detector",
    "seed": "seed {}",
}


def grouped(items: Iterable[_Item], key: Callable[[_Item], _Key]) -> dict[_Key, list[_Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def find_results(folders: Sequence[Path]) -> tuple[list[Result], list[str]]:
    """The results, and a message for everything that had to be left out."""
    if missing := [folder for folder in folders if not folder.is_dir()]:
        raise UsageError(f"{missing[0]} is not a folder. Name runs, results, or folders that hold them.")
    found = {path.resolve(): path for folder in folders for path in _runs_and_results(folder)}
    scored = [path for path in found if (path / SUMMARY).is_file()]
    base = os.path.commonpath([path.parent for path in scored]) if scored else ""
    results, problems = [], []
    for path in scored:
        try:
            results.append(read_result(found[path], path.relative_to(base).as_posix()))
        except IrisMaskError as error:
            problems.append(str(error))
    evaluated = {*scored, *(result.run for result in results)}
    problems += (
        f"{shown} has no scores yet. Run: irismask evaluate {shlex.quote(str(shown))}"
        for path, shown in found.items()
        if path not in evaluated and not (path.name == runs.DETECTOR and path.parent in found)
    )
    if not results:
        nothing = f"There are no scores in {', '.join(map(str, folders))}. Make some with `irismask evaluate`."
        raise UsageError("\n".join(problems) or nothing)
    joined = [placed for result in results for placed in _placed(result, results, problems)]
    return told_apart(joined), problems


def told_apart(results: Iterable[Result]) -> list[Result]:
    """In the tables' order. Results for the same place get a variant: the settings that differ, or else their names."""

    def place(result: Result) -> Hashable:
        return result.protocol, result.dataset, result.method, result.summary["fold"], result.summary["trained_on"]

    labelled = []
    for rivals in grouped(results, place).values():
        variants = differing_settings(rivals)
        for result, variant in zip(rivals, variants, strict=True):
            name = result.name if variants.count(variant) > 1 else ""
            labelled.append(replace(result, variant=", ".join(filter(None, (variant, name)))))
    return sorted(labelled, key=lambda r: (r.dataset, method_order(r.method), r.summary["fold"] or 0, r.name))


def differing_settings(results: Sequence[Result]) -> list[str]:
    """For each result, its value of every setting in which they are not all alike."""
    keys = [key for key in _SETTINGS if len({result.summary[key] for result in results} - {None}) > 1]
    if all(result.method == FCN.name for result in results) and len({result.dataset for result in results}) > 1:
        keys = [key for key in keys if key != "size"]  # It takes each set's own.
    stated = ({key: result.summary[key] for key in keys} for result in results)
    return [
        ", ".join(
            _SETTINGS[key].format(value) for key, value in each.items() if value is not None and value is not False
        )
        for each in stated
    ]


def _placed(result: Result, results: list[Result], problems: list[str]) -> list[Result]:
    """A user's own masks join each of the papers' tables that has their images in their frame."""
    if not result.summary["own_masks"]:
        return [result]
    others = [other for other in results if not other.summary["own_masks"] and not other.scores_boxes]
    peers = {other.protocol: other for other in others if other.test_set == result.test_set}
    shared = ("protocol", "dataset", "fold", "partial", "ground_truth", "split", "by_subject")
    placed = [
        replace(result, summary=result.summary | {key: peer.summary[key] for key in shared})
        for protocol, peer in peers.items()
        if protocol in _JOINABLE
    ]
    frames = sorted(
        {other.summary["frame"] for other in others if other.dataset == result.dataset and other.protocol in _JOINABLE}
    )
    if not placed and (frames or (others and not peers)):
        problems.append(
            f"{result.name} joins none of the papers' tables, for want of their images or frame. Use their --split"
            + (f" and --size; they score {result.dataset} at {' or '.join(frames)}." if frames else ".")
        )
    return placed or [result]


def _runs_and_results(folder: Path) -> Iterator[Path]:
    for parent, subfolders, files in walk(folder):
        if SUMMARY in files or runs.RECORD in files:
            subfolders[:] = [name for name in subfolders if name not in _PICTURE_FOLDERS]
            yield Path(parent)
