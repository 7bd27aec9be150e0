"""`irismask.score`: scoring masks, whichever method made them."""

import os
from dataclasses import astuple
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from irismask.data.catalogue import KNOWN_SETS, ground_truth_of
from irismask.data.checks import warn_if_filled
from irismask.data.datasets import dataset_name
from irismask.data.decoding import MAX_PIXELS
from irismask.data.frames import Size, resize_mask
from irismask.data.masks import iris_level, read_prediction
from irismask.data.selection import Selection
from irismask.errors import IrisMaskError, UsageError
from irismask.evaluation.formats import SCORE_COLUMNS, SCORES, SUMMARY, write_scores
from irismask.evaluation.predictions import MaskPair, match_predictions
from irismask.evaluation.summary import Conditions, Evaluation, ImageScore, Summary
from irismask.metrics import Confusion
from irismask.parallel import ordered_map, spare_cores
from irismask.parallel.processes import Processes

PathLike = str | os.PathLike[str]
_LEAST_FOR_A_PROCESS, _MASKS_IN_A_CALL = 1500, 100
_SURELY_UPRIGHT = 0.9
"""The F1 above which an image is not opened for its EXIF tag."""


def score(
    predicted: PathLike,
    truth: PathLike,
    *,
    split: PathLike | None = None,
    test_images: bool = False,
    iris_value: int | str | None = None,
    size: str | tuple[int, int] | None = None,
    per_image: PathLike | None = None,
    out: PathLike | None = None,
    name: str | None = None,
) -> Evaluation:
    """Score masks against the truth. The arguments are the options of `irismask score`.

    `predicted` is a mask or a folder of them, and `truth` is that, a dataset's folder or a manifest. A truth without a
    prediction is scored against an empty mask. `test_images` scores only those that `evaluate` takes from that set.
    `size` is the frame to score in, as "480x360" or (480, 360). Nothing is
    written but the CSV file `per_image`, and the folder `out`, which a report shows under `name`.
    """
    predicted, truth = Path(predicted).expanduser(), Path(truth).expanduser()
    split, per_image, out = as_path(split), as_path(per_image), as_path(out)
    frame = as_frame(size)
    if split and test_images:
        raise UsageError("Give --split or --test-images, not both.")
    if name is not None and not out:
        raise UsageError("--name names a result that is kept. Say where with --out.")
    if per_image:
        _require_replaceable(per_image, out)
    # The masks of a set are often given as its folder masks/.
    place = truth.absolute().parent if truth.name.lower() == "masks" else truth.absolute()
    dataset = dataset_name(str(place))
    usual_value = KNOWN_SETS[dataset].iris_value if dataset in KNOWN_SETS and place.is_dir() else None
    usual = Selection(dataset=str(place), iris_value=iris_value).load() if test_images else None
    conditions = Conditions(
        net=((out or predicted).resolve().name if name is None else name).strip(),
        own_masks=True,
        departures=["The user's own masks. irismask does not know what their method was trained on."],
        dataset=dataset,
        ground_truth=ground_truth_of(dataset),
        split=usual.rule if usual else f"the test images of {split.name}" if split else "every true mask",
        all_images=not (split or usual),
        by_subject=bool(usual and usual.by_subject),
        partial=bool(usual and usual.dataset.partial),
        frame=frame,
    )
    if out:
        from irismask.evaluation import own_masks  # Scoring alone starts faster without it.

        own_masks.check_result(out, conditions.net, (predicted, truth))
    matches = match_predictions(predicted, truth, usual or split)
    iris_value = usual_value if iris_value is None else iris_level(iris_value, (match.truth for match in matches))
    # Half of the work on a small mask holds the interpreter's lock, so many masks are worth processes.
    count = min(spare_cores(), len(matches) // _LEAST_FOR_A_PROCESS)
    workers = Processes(count, batch=_MASKS_IN_A_CALL) if count > 1 else None
    scores = list(ordered_map(partial(_score, iris_value, frame), matches, workers))
    summary = Summary.of(conditions, scores, missing_predictions=sum(not match.predicted for match in matches))
    if usual_value is not None and summary.empty_truths == summary.images:
        raise IrisMaskError(f"No mask in {truth} holds the value {iris_value}. Name the iris's with --iris-value.")
    tp, fp, fn, tn = np.sum([astuple(each.confusion) for each in scores], axis=0)
    # No model, however poor, is white just where the truth is black.
    if fp > 4 * tn and fn > 4 * tp:
        raise IrisMaskError(f"The masks in {predicted} look inverted. Save predictions with a white iris on black.")
    warn_if_filled((match.read_truth(iris_value) for match in matches[:: len(matches) // 8 + 1]), truth)
    evaluation = Evaluation(summary, scores)
    if out:
        evaluation = own_masks.keep_masks(
            evaluation, matches, out, place=place, split=usual or split, iris_value=iris_value
        )
    if per_image:
        write_scores(per_image, scores, with_sources=False)
    return evaluation


def as_path(given: PathLike | None) -> Path | None:
    return None if given is None else Path(given).expanduser()


def as_frame(size: str | tuple[int, int] | None) -> Size | None:
    frame = None if size is None else Size.parse(size if isinstance(size, str) else "x".join(map(str, size)))
    if frame and frame.width * frame.height > MAX_PIXELS:
        raise UsageError(f"{frame} is more than {MAX_PIXELS:,} pixels. Give a smaller --size, such as 480x360.")
    return frame


def compare(predicted: NDArray[np.bool_], truth: NDArray[np.bool_], frame: Size | None) -> Confusion:
    """Count agreement at the masks' own size, or in a protocol's fixed frame."""
    if frame:
        predicted, truth = resize_mask(predicted, frame), resize_mask(truth, frame)
    return Confusion.between(predicted, truth)


def _require_replaceable(table: Path, out: Path | None) -> None:
    """Only an earlier such table is, and not a part of a kept result."""
    start, is_of_result = b"", (table.parent / SUMMARY).exists() or (out and out.resolve() == table.resolve().parent)
    if table.is_file():
        with table.open("rb") as file:
            start = file.readline(1000)
    is_other = start.rstrip() != ",".join(SCORE_COLUMNS).encode() if start else table.is_dir()
    if is_other or (is_of_result and table.name in (SCORES, SUMMARY)):
        raise UsageError(f"{table} is not an earlier table of --per-image, and would be lost. Name a new file.")


def _score(iris_value: int | None, frame: Size | None, match: MaskPair) -> ImageScore:
    true_mask = match.read_truth(iris_value)
    mask = read_prediction(match.predicted) if match.predicted else np.zeros_like(true_mask)
    if mask.shape != true_mask.shape and frame is None:
        match.require_upright(true_mask)
        raise IrisMaskError(
            f"{match.predicted} is {Size.of(mask)}, but its truth {match.truth} is {Size.of(true_mask)}. "
            "Write masks at the image's size, or score both in one frame with --size."
        )
    confusion = compare(mask, true_mask, frame)
    if match.segmented and mask.shape == true_mask.shape and confusion.scores()["f1"] < _SURELY_UPRIGHT:
        match.require_upright(true_mask)
    return ImageScore(match.name, confusion)
