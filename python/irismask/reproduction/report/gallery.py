"""Pictures of eyes with each method's errors, drawn from the masks and the dataset."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from irismask.data.datasets import Sample
from irismask.data.frames import Size, resize_mask
from irismask.data.images import encode, read_image
from irismask.data.masks import read_prediction
from irismask.errors import IrisMaskError
from irismask.outputs.pictures import MASKS, UNCERTAINTY, error_overlay
from irismask.reproduction.report.results import Reported

_LONGEST_SIDE = 240
_BRIGHTEST_DEVIATION = 0.25


@dataclass(frozen=True)
class Picture:
    jpeg: bytes
    title: str
    detail: str


@dataclass(frozen=True)
class Strip:
    title: str
    pictures: Sequence[Picture]


def gallery(results: Sequence[Reported], problems: list[str]) -> list[Strip]:
    """For results on the same images: a typical image under every method, then each one's best and worst."""
    scores = np.mean([each.values["f1"] for each in results], axis=0)
    typical = int(np.argsort(scores, kind="stable")[len(scores) // 2])
    across, strips = [], []
    for result in results:
        try:
            across.append(_errors(result, typical, results, result.label))
            strips.append(Strip(result.label, list(_extremes(result, results))))
        except IrisMaskError as error:
            problems.append(f"No pictures for {result.name}: {error}")
    title = f"One image under every method: {results[0].per_image[typical].image}, of median difficulty"
    return [Strip(title, across)] * (len(across) > 1) + strips


def _read_sample(results: Sequence[Reported], index: int) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
    """Any of the results may know where an image lies, since they all have the same."""
    for result in results:
        row, root = result.per_image[index], result.summary.data_root
        if root and row.truth and (root / row.image).is_file():
            return Sample(root / row.image, root / row.truth, None, row.iris_value).read()
    place = results[0].summary.data_root or "a known place"
    raise IrisMaskError(f"its images are not in {place}. Evaluate it again, with --data if they have moved.")


def _extremes(result: Reported, peers: Sequence[Reported]) -> Iterator[Picture]:
    order = np.argsort(result.values["f1"], kind="stable")
    for rank, index in {"Best": int(order[-1]), "Median": int(order[len(order) // 2]), "Worst": int(order[0])}.items():
        row = result.per_image[index]
        yield _errors(result, index, peers, rank, row.image)
        if (path := Path(result.folder or "", UNCERTAINTY, row.mask or "")).is_file():
            # The file holds twice the standard deviation.
            levels = cv2.convertScaleAbs(read_image(path), alpha=0.5 / _BRIGHTEST_DEVIATION)
            colours = cv2.cvtColor(cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO), cv2.COLOR_BGR2RGB)
            yield Picture(_thumbnail(np.asarray(colours, np.uint8)), "Its uncertainty", "")


def _errors(result: Reported, index: int, peers: Sequence[Reported], title: str, detail: str = "") -> Picture:
    (image, truth), row = _read_sample([result, *peers], index), result.per_image[index]
    mask = read_prediction(Path(result.folder or "", MASKS, row.mask)) if row.mask else np.zeros_like(truth)
    errors = error_overlay(image, resize_mask(mask, Size.of(truth)), truth)
    return Picture(_thumbnail(errors), f"{title}: F1 {row.scores['f1']:.4f}", detail)


def _thumbnail(picture: NDArray[np.uint8]) -> bytes:
    scale = min(1, _LONGEST_SIDE / max(picture.shape[:2]))
    size = [max(1, round(side * scale)) for side in Size.of(picture)]
    return encode(np.asarray(cv2.resize(picture, size, interpolation=cv2.INTER_AREA), np.uint8), ".jpg")
