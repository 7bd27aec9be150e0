"""Finding the results below some folders, and giving each its place and a label of its own."""

import shlex
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from irismask import runs
from irismask.errors import IrisMaskError, UsageError
from irismask.evaluation.folders import PICTURES
from irismask.evaluation.formats import OWN_SIZE, SUMMARY, read_evaluation
from irismask.files import common_folder, path_below, walk
from irismask.matching.summary import MATCHING, read_matching
from irismask.nets.recipes import RECIPES
from irismask.reproduction.report.results import Reported, ReportedMatching, joined, method_order

_ORIGINS = {"bundled": "bundled", "started_from": "fine-tuned from {}"}
"""Always stated, since they make another model of the same net."""
_SETTINGS = {
    "size": "{}",
    "iterations": "{:,} iterations",
    "narrowing": "width 1/{}",
    "statistics": "{} statistics",
    "samples": "{} samples",
    "detector": "with a detector",
    "seed": "seed {}",
}


def grouped[Item, Key: Hashable](items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def find_results(folders: Sequence[Path], *, may_be_none: bool = False) -> tuple[list[Reported], list[str]]:
    """The results, and a message for everything that had to be left out."""
    if missing := [folder for folder in folders if not folder.is_dir()]:
        raise UsageError(f"{missing[0]} is not a folder. Name runs, results, or folders that hold them.")
    found = {path.resolve(): path for folder in folders for path in _holding(folder, SUMMARY, runs.RECORD)}
    scored = [path for path in found if (path / SUMMARY).is_file()]
    base = common_folder([path.parent for path in scored]) if scored else None
    results, problems = [], []
    for path in scored:
        try:
            results.append(Reported(**vars(read_evaluation(found[path])), name=path_below(path, base).as_posix()))
        except IrisMaskError as error:
            problems.append(str(error))
    evaluated = {*scored, *(result.summary.run for result in results)}
    problems += (
        f"{shown} has no scores yet. Run: irismask evaluate {shlex.quote(str(shown))}"
        for path, shown in found.items()
        if path not in evaluated and not (path.name == runs.DETECTOR and path.parent in found)
    )
    if not results and not may_be_none:
        nothing = f"There are no scores in {', '.join(map(str, folders))}. Make some with `irismask evaluate`."
        raise UsageError("\n".join(problems) or nothing)
    return told_apart(placed for result in results for placed in _placed(result, results, problems)), problems


def find_matchings(folders: Sequence[Path]) -> tuple[list[ReportedMatching], list[str]]:
    """Those with error rates, and a message for each of the others."""
    found = {path.resolve(): path for folder in folders if folder.is_dir() for path in _holding(folder, MATCHING)}
    base = common_folder([path.parent for path in found]) if found else None
    matchings, problems = [], []
    for path, shown in found.items():
        try:
            if not (summary := read_matching(shown)).rates:
                raise IrisMaskError(f"{shown} has no error rates, as its eyes are unknown. Match with --pattern.")
            matchings.append(ReportedMatching(summary, path_below(path, base).as_posix()))
        except IrisMaskError as error:
            problems.append(str(error))
    return matchings, problems


def told_apart(results: Iterable[Reported]) -> list[Reported]:
    """In the tables' order. Results for the same place get a variant: the settings that differ, or else their names."""

    def place(result: Reported) -> Hashable:
        return result.protocol, result.dataset, result.method, result.summary.fold, result.summary.trained_on

    labelled = []
    for rivals in grouped(results, place).values():
        variants = differing_settings(rivals)
        for result, variant in zip(rivals, variants, strict=True):
            name = result.name if variants.count(variant) > 1 else ""
            labelled.append(replace(result, variant=joined(variant, name)))
    return sorted(labelled, key=lambda r: (r.dataset, method_order(r.method), r.summary.fold or 0, r.name))


def differing_settings(results: Sequence[Reported]) -> list[str]:
    """For each result, its value of every setting in which they are not all alike."""
    facts = [vars(result.summary) for result in results]
    shown = _ORIGINS | {key: text for key, text in _SETTINGS.items() if len({each[key] for each in facts} - {None}) > 1}
    recipe = RECIPES.get(results[0].method)
    if recipe and recipe.takes_own_size and len({result.dataset for result in results}) > 1:
        shown.pop("size", None)
    return [
        joined(
            *(text.format(each[key]) for key, text in shown.items() if each[key] is not None and each[key] is not False)
        )
        for each in facts
    ]


def _placed(result: Reported, results: list[Reported], problems: list[str]) -> list[Reported]:
    """A user's own masks join each of the papers' tables that has their images in their frame."""
    if not result.summary.own_masks:
        return [result]
    others = [other for other in results if not other.summary.own_masks and not other.summary.predicts_boxes]
    joinable = [other for other in others if other.protocol.trains_on == "each set"]
    peers = {other.protocol: vars(other.summary) for other in joinable if other.test_set == result.test_set}
    shared = ("protocol", "dataset", "fold", "partial", "ground_truth", "split", "all_images", "by_subject")
    frames = sorted({str(other.summary.frame or OWN_SIZE) for other in joinable if other.dataset == result.dataset})
    if not peers and (frames or (others and all(other.test_set != result.test_set for other in others))):
        problems.append(
            f"{result.name} joins none of the papers' tables, for want of their images or frame. Use their --split "
            "or --test-images"
            + (f", and --size; they score {result.dataset} at {' or '.join(frames)}." if frames else ".")
        )
    summaries = (replace(result.summary, **{key: peer[key] for key in shared}) for peer in peers.values())
    return [replace(result, summary=summary) for summary in summaries] or [result]


def _holding(folder: Path, *names: str) -> Iterator[Path]:
    for parent, subfolders, files in walk(folder):
        if SUMMARY in files or runs.RECORD in files:
            subfolders[:] = [name for name in subfolders if name not in PICTURES]
        if any(name in files for name in names):
            yield Path(parent)
