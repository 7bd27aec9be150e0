"""A picture that views are cut from, with its labels and the place of its iris."""

import math
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from irismask.data.frames import Box, Size, cut_out
from irismask.data.labels.labels import Labels
from irismask.geometry.boundaries import find_boundaries
from irismask.geometry.lids import find_lids
from irismask.maps import Map

Picture = NDArray[Any]  # uint8, which OpenCV's stubs lose track of

_LONGEST_SIDE = 800
_MOST_LABELS_ACROSS = 110
"""An iris is seldom wider than this in a record's labels, so finer ones are not kept."""
_PUPILS_ACROSS = 4


@dataclass(frozen=True)
class Scene:
    """Coordinates count from the corner of the image's first pixel."""

    image: Picture
    labels: Labels
    """Of a part of the image. Beyond it they stay as they are at its edge."""
    origin: tuple[float, float]
    cell: float
    """Where the labels start, and how many of the image's pixels one of theirs is wide."""
    centre: tuple[float, float]
    diameter: float
    """A picture without an iris has a likely centre and diameter, so that it is framed as an eye would be."""
    is_whole: bool = False
    """Whether the iris and the visible pupil are labelled everywhere, so that they can be painted over."""
    upper_lid: NDArray[np.float32] | None = None
    """The y of its edge in each column, where the labels tell."""

    @classmethod
    def of(cls, image: Picture, labels: Labels | None = None, *, with_lid: bool = False) -> Scene:
        size = Size.of(image)
        if labels is None:
            centre = (size.width / 2, size.height / 2)
            return cls(image, Labels.without_eye(Size(1, 1)), (0, 0), 1, centre, min(size) / 3)
        is_whole = bool(labels.weights[..., Map.IRIS].all() and labels.weights[..., Map.VISIBLE_PUPIL].all())
        centre, diameter = _place(labels)
        lid = _upper_lid(labels) if with_lid and is_whole else None
        step = math.ceil(diameter / _MOST_LABELS_ACROSS)
        box = _varying_part(labels, step)
        kept = Labels(shrink_planes(_padded(labels.planes, box), step))
        scale = min(1, _LONGEST_SIDE / max(size))
        if scale < 1:
            image = limit_size(image)
            columns = (np.arange(image.shape[1]) / scale).astype(int).clip(0, size.width - 1)
            lid = None if lid is None else np.asarray(lid[columns] * scale, np.float32)
        origin, centre = (box.left * scale, box.top * scale), (centre[0] * scale, centre[1] * scale)
        return cls(image, kept, origin, step * scale, centre, diameter * scale, is_whole, lid)

    def nbytes(self) -> int:
        return int(self.image.nbytes + self.labels.planes.nbytes)


def limit_size(picture: Picture) -> Picture:
    scale = _LONGEST_SIDE / max(picture.shape[:2])
    return cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA) if scale < 1 else picture


def shrink_planes(planes: Picture, step: int) -> Picture:
    """Average squares of `step`×`step`. OpenCV shrinks more than four channels only by a whole factor."""
    height, width = (side // step for side in planes.shape[:2])
    whole = np.ascontiguousarray(planes[: height * step, : width * step])
    return cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA) if step > 1 else whole


def _place(labels: Labels) -> tuple[tuple[float, float], float]:
    size = Size.of(labels.planes)
    left, top, width, height = cv2.boundingRect(labels.region(Map.LIMBUS).astype(np.uint8))
    if not width:
        return (size.width / 2, size.height / 2), min(size) / (3 if labels.weights.all() else 1.7)
    diameter: float = max(width, height)
    if not labels.region(Map.IRIS).any():  # Only the pupil is labelled.
        across = max(cv2.boundingRect(labels.region(Map.VISIBLE_PUPIL).astype(np.uint8))[2:])
        diameter = max(diameter, min(_PUPILS_ACROSS * across, 0.65 * min(size)))
    return (left + width / 2, top + height / 2), diameter


def _upper_lid(labels: Labels) -> NDArray[np.float32] | None:
    columns, opening = np.arange(labels.planes.shape[1]), labels.region(Map.OPENING)
    if labels.weights[..., Map.OPENING].all() and opening.any():
        is_open = opening.any(axis=0)
        return np.asarray(np.interp(columns, columns[is_open], opening.argmax(axis=0)[is_open]), np.float32)
    boundaries = find_boundaries(labels.region(Map.IRIS))
    lid = find_lids(boundaries).upper if boundaries else None
    if boundaries is None or lid is None or len(lid.coefficients) < 3 or lid.coefficients[0] < 0:
        return None
    x, y, radius = boundaries.limbus.circle
    return np.asarray(np.minimum(lid.y(columns.clip(x - 1.5 * radius, x + 1.5 * radius)) + 0.5, y + radius), np.float32)


def _varying_part(labels: Labels, step: int) -> Box:
    """With a margin of the labels that surround it, in whole steps."""
    differs = np.zeros(labels.planes.shape[:2], bool)
    for plane in labels.planes.transpose(2, 0, 1):
        differs |= plane != plane[0, 0]
    left, top, width, height = cv2.boundingRect(differs.view(np.uint8))
    margin = 8 * step
    return Box(left - margin, top - margin, *(-(-(side + 2 * margin) // step) * step for side in (width, height)))


def _padded(planes: Picture, box: Box) -> Picture:
    inside = box.within(Size.of(planes))
    before = (inside.top - box.top, inside.left - box.left)
    after = (box.height - inside.height - before[0], box.width - inside.width - before[1])
    part = cut_out(planes, inside)
    return cv2.copyMakeBorder(part, before[0], after[0], before[1], after[1], cv2.BORDER_REPLICATE)
