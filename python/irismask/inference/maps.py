"""A net's maps of a part of an image, and the irises that they may show."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from irismask.data.frames import Box, Size
from irismask.maps import Map

Plane = NDArray[np.float32]

_NEIGHBOURS = np.ones((3, 3), np.uint8)
_SMOOTHING = 0.6
"""In cells. Without it, an edge would show the cells' grid."""


def expected_f1(probabilities: NDArray[np.floating]) -> float:
    """The F1 of what lies above one half, if the probabilities are true. This is what `confidence` means."""
    chosen = cv2.threshold(probabilities, 0.5, 0, cv2.THRESH_TOZERO)[1]
    return 2 * cv2.sumElems(chosen)[0] / max(cv2.countNonZero(chosen) + cv2.sumElems(probabilities)[0], 1)


@dataclass(frozen=True)
class Candidate:
    """The box around what may be an iris, in the image's pixels, counted from the corner."""

    left: float
    top: float
    right: float
    bottom: float
    evidence: float
    peak: float

    @property
    def centre(self) -> complex:
        return complex(self.left + self.right, self.top + self.bottom) / 2

    @property
    def diameter(self) -> float:
        return max(self.right - self.left, self.bottom - self.top)

    @cached_property
    def surroundings(self) -> Box:
        margin = 0.2 * self.diameter
        left, top = int(self.left - margin), int(self.top - margin)
        return Box(left, top, int(self.right + margin) + 1 - left, int(self.bottom + margin) + 1 - top)

    def overlaps(self, other: Candidate) -> bool:
        return abs(self.centre - other.centre) < 0.4 * (self.diameter + other.diameter)

    def joined(self, other: Candidate) -> Candidate:
        starts = min(self.left, other.left), min(self.top, other.top)
        ends = max(self.right, other.right), max(self.bottom, other.bottom)
        return Candidate(*starts, *ends, self.evidence + other.evidence, max(self.peak, other.peak))


@dataclass(frozen=True)
class Maps:
    cells: Plane
    """Maps × rows × columns of probabilities. A net that draws only the iris has one map."""
    origin: tuple[float, float]
    """The first cell's corner, in the image's pixels."""
    cell: tuple[float, float]
    """A cell's width and height, likewise."""

    @property
    def has_shapes(self) -> bool:
        return len(self.cells) == len(Map)

    @property
    def iris(self) -> Plane:
        return np.asarray(self.cells[-1])

    @cached_property
    def visible(self) -> Plane:
        """The iris with its pupil, which does not depend on where the one ends and the other starts."""
        return np.minimum(self.iris + self.cells[Map.VISIBLE_PUPIL], np.float32(1)) if self.has_shapes else self.iris

    def candidates(self, threshold: float, *, with_limbus: bool = True) -> list[Candidate]:
        """The likeliest first."""
        visible = self.visible
        found = visible > threshold
        if not found.any():
            return []
        if self.has_shapes and with_limbus:
            found |= self.cells[Map.LIMBUS] > 0.5
        grown = cv2.copyMakeBorder(found.view(np.uint8), 1, 1, 1, 1, cv2.BORDER_CONSTANT)
        outlines = cv2.findContours(cv2.dilate(grown, _NEIGHBOURS), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        boxes = (Box(left, top, width - 2, height - 2) for left, top, width, height in map(cv2.boundingRect, outlines))
        ranked = sorted((self._candidate(box, visible) for box in boxes), key=lambda each: -each.evidence)
        ranked = [each for each in ranked if each.peak > threshold]
        return ranked if self.has_shapes else _with_halves_joined(ranked)

    def within(self, box: Box) -> Maps:
        """The cells that a box of the image touches."""

        def span(axis: int) -> list[int]:
            edges, last = (box[axis], box[axis] + box[axis + 2]), self.cells.shape[2 - axis] - 1
            return [int(min(max((edge - self.origin[axis]) / self.cell[axis], 0), last)) for edge in edges]

        (left, right), (top, bottom) = span(0), span(1)
        origin = (self.origin[0] + left * self.cell[0], self.origin[1] + top * self.cell[1])
        return Maps(self.cells[:, top : bottom + 1, left : right + 1], origin, self.cell)

    def moved(self, right: int, down: int) -> Maps:
        return replace(self, origin=(self.origin[0] + right, self.origin[1] + down))

    def in_pixels(self, plane: Plane, box: Box) -> Plane:
        """A plane of cells at the image's resolution, within a box. Beyond the cells it stays as at their edge."""
        right, down = (self.origin[axis] - box[axis] + self.cell[axis] / 2 - 0.5 for axis in (0, 1))
        matrix = np.array([(self.cell[0], 0, right), (0, self.cell[1], down)])
        smooth = cv2.GaussianBlur(plane, (3, 3), _SMOOTHING)
        return np.asarray(cv2.warpAffine(smooth, matrix, box[2:], borderMode=cv2.BORDER_REPLICATE), np.float32)

    def to_image(self, points: NDArray[np.floating]) -> NDArray[np.float64]:
        """From the cells' coordinates to the pixels'. Both count from the first one's centre."""
        return np.asarray((points + 0.5) * self.cell + self.origin - 0.5, np.float64)

    @property
    def box(self) -> Box:
        """What the cells cover of the image, or beyond it."""
        (width, height), (across, down) = Size.of(self.iris), self.cell
        return Box(
            round(self.origin[0]), round(self.origin[1]), max(round(width * across), 1), max(round(height * down), 1)
        )

    def _candidate(self, cells: Box, visible: Plane) -> Candidate:
        (x, y), (width, height), inside = self.origin, self.cell, visible[cells.window]
        left, top = x + cells.left * width, y + cells.top * height
        edges = left, top, left + cells.width * width, top + cells.height * height
        return Candidate(*edges, float(np.square(inside).sum()), float(inside.max()))


def _with_halves_joined(ranked: list[Candidate]) -> list[Candidate]:
    """Without a map of the limbus, an iris that the lids cut in two is two candidates."""
    joined: list[Candidate] = []
    for each in ranked:
        for place, other in enumerate(joined):
            # Two equal halves lie a pupil apart, which is more than their own size.
            likeness = each.evidence / other.evidence
            if likeness > 0.1 and abs(other.centre - each.centre) < (1.3 + 1.5 * likeness) * other.diameter:
                joined[place] = other.joined(each)
                break
        else:
            joined.append(each)
    return joined
