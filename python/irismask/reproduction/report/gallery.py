"""Pictures of eyes with each method's errors, drawn from the masks and the dataset."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

import cv2
import numpy as np
from numpy.typing import NDArray

from irismask.data.datasets import Sample
from irismask.data.frames import Size, resize_mask
from irismask.data.images import encode, read_image
from irismask.data.masks import read_prediction
from irismask.errors import IrisMaskError
from irismask.outputs.pictures import MASKS, UNCERTAINTY, error_overlay
from irismask.reproduction.report.results import Result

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


def gallery(results: Sequence[Result], problems: list[str]) -> list[Strip]:
    """For results on the same images: a typical image under every method, then each one's best and worst."""
    scores = np.mean([each.values["f1"] for each in results], axis=0)
    typical = int(np.argsort(scores, kind="stable")[len(scores) // 2])
    across, strips = [], []
    for result in results:
        try:
            samples = _SampleFinder([result, *results])
            across.append(_errors(result, typical, samples.read(typical), result.label, ""))
            strips.append(Strip(result.label, list(_extremes(result, samples))))
        except IrisMaskError as error:
            problems.append(f"No pictures for {result.name}: {error}")
    title = f"One image under every method: {results[0].rows[typical]['image']}, of median difficulty"
    return [Strip(title, across)] * (len(across) > 1) + strips


@dataclass(frozen=True)
class _SampleFinder:
    """Any of the results may know where an image lies, since they all have the same."""

    results: Sequence[Result]

    def read(self, index: int) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
        for result in self.results:
            row, root = result.rows[index], result.summary.get("data_root")
            if root and row.get("truth") and (image := Path(root, row["image"])).is_file():
                value = int(row["iris_value"]) if row.get("iris_value") else None
                return Sample(image, Path(root, row["truth"]), None, value).read()
        place = self.results[0].summary.get("data_root") or "a known place"
        raise IrisMaskError(f"its images are not in {place}. Evaluate it again, with --data if they have moved.")


def _extremes(result: Result, samples: _SampleFinder) -> Iterator[Picture]:
    order = np.argsort(result.values["f1"], kind="stable")
    for rank, index in {"Best": int(order[-1]), "Median": int(order[len(order) // 2]), "Worst": int(order[0])}.items():
        name = result.rows[index]["image"]
        yield _errors(result, index, samples.read(index), rank, name)
        if (path := result.folder / UNCERTAINTY / _mask_name(result, index)).is_file():
            # The file holds twice the standard deviation.
            levels = cv2.convertScaleAbs(read_image(path), alpha=0.5 / _BRIGHTEST_DEVIATION)
            colours = cv2.cvtColor(cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO), cv2.COLOR_BGR2RGB)
            yield Picture(_thumbnail(np.asarray(colours, np.uint8)), "Its uncertainty", "")


def _errors(
    result: Result, index: int, sample: tuple[NDArray[np.uint8], NDArray[np.bool_]], title: str, detail: str
) -> Picture:
    (image, truth), row = sample, result.rows[index]
    path = result.folder / MASKS / _mask_name(result, index)
    mask = resize_mask(read_prediction(path), Size.of(truth)) if row.get("mask") != "" else np.zeros_like(truth)
    return Picture(_thumbnail(error_overlay(image, mask, truth)), f"{title}: F1 {float(row['f1']):.4f}", detail)


def _mask_name(result: Result, index: int) -> PurePath:
    row = result.rows[index]
    return PurePath(row["mask"]) if row.get("mask") else PurePath(row["image"]).with_suffix(".png")


def _thumbnail(picture: NDArray[np.uint8]) -> bytes:
    scale = min(1, _LONGEST_SIDE / max(picture.shape[:2]))
    size = [max(1, round(side * scale)) for side in Size.of(picture)]
    return encode(np.asarray(cv2.resize(picture, size, interpolation=cv2.INTER_AREA), np.uint8), ".jpg")
