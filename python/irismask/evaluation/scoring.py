"""Scoring masks, whichever method made them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path, PurePath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from irismask.data.frames import Size, resize_mask
from irismask.data.manifests import relative_name
from irismask.data.masks import read_prediction
from irismask.errors import IrisMaskError, UsageError
from irismask.evaluation.predictions import Match, match_predictions
from irismask.files import write_bytes, write_csv
from irismask.metrics import Confusion, summarise
from irismask.parallel import Processes, ordered_map, spare_cores

Summary = dict[str, Any]
SUMMARY, SCORES = "summary.json", "scores.csv"
_MARK = ".irismask-scores"
_LEAST_FOR_A_PROCESS, _MASKS_IN_A_CALL = 1500, 100


def compare(predicted: NDArray[np.bool_], truth: NDArray[np.bool_], frame: Size | None) -> Confusion:
    """Count agreement at the masks' own size, or in a protocol's fixed frame."""
    if frame:
        predicted, truth = resize_mask(predicted, frame), resize_mask(truth, frame)
    return Confusion.between(predicted, truth)


def summarise_scores(confusions: Iterable[Confusion], frame: Size | None) -> Summary:
    return {
        **summarise(list(confusions)),
        "frame": str(frame or "each image's own size"),
        "nice2_definition": "mean of the false positive rate and the false negative rate",
    }


def claim_folder(folder: Path) -> Path:
    """An evaluation replaces only an earlier one."""
    if any(folder.glob("[!.]*")) and not (folder / _MARK).exists():
        raise UsageError(f"{folder} holds other files, which could be overwritten. Name a new folder with --out.")
    write_bytes(folder / _MARK, b"")
    return folder


def file_columns(mask: PurePath | None, truth: Path, iris_value: int | None, root: Path) -> Summary:
    """What a report needs to draw an image's errors: its mask's name in masks/, and its truth's from `root`."""
    return {"mask": mask and mask.as_posix(), "truth": relative_name(truth, root).as_posix(), "iris_value": iris_value}


def write_scores(path: Path, confusions: Mapping[str, Confusion], more: Mapping[str, Summary] | None = None) -> None:
    """`more` holds further columns for each image."""
    rows = [
        {"image": name, **each.scores(), **asdict(each), **(more[name] if more else {})}
        for name, each in confusions.items()
    ]
    write_csv(path, list(rows[0]), rows)


def score_masks(
    predicted: Path, truth: Path, *, split: Path | None, iris_value: int | None, frame: Size | None
) -> tuple[Summary, dict[Match, Confusion]]:
    """Score a folder of masks. A truth without a prediction is scored against an empty mask."""
    matches = match_predictions(predicted, truth, split)
    confusions = dict(zip(matches, _score_all(partial(_score, iris_value, frame), matches), strict=True))
    summary = summarise_scores(confusions.values(), frame)
    summary["missing_predictions"] = sum(match.predicted is None for match in matches)
    summary["split"] = f"the test images of {split.name}" if split else "every true mask"
    return summary, confusions


def _score(iris_value: int | None, frame: Size | None, match: Match) -> Confusion:
    true_mask = match.read_truth(iris_value)
    mask = read_prediction(match.predicted) if match.predicted else np.zeros_like(true_mask)
    if mask.shape != true_mask.shape and frame is None:
        raise IrisMaskError(
            f"{match.predicted} is {Size.of(mask)}, but its truth {match.truth} is {Size.of(true_mask)}. "
            "Write masks at the image's size, or score both in one frame with --size."
        )
    return compare(mask, true_mask, frame)


def _score_all(score: Callable[[Match], Confusion], matches: Sequence[Match]) -> list[Confusion]:
    """Half of the work on a small mask holds the interpreter's lock, so many masks are worth processes."""
    count = min(spare_cores(), len(matches) // _LEAST_FOR_A_PROCESS)
    return list(ordered_map(score, matches, Processes(count, batch=_MASKS_IN_A_CALL) if count > 1 else None))
