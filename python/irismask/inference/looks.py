"""One look of `lite` at a part of an image, and the patches of iris that it shows."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from irismask.data.frames import Box, Size, fill_outside, resize_image, to_blob

Plane = NDArray[np.float32]
Predict = Callable[[NDArray[np.uint8]], Plane]
"""From a blob of the net's size to the probability of iris, in cells of any size."""

_NEIGHBOURS = np.ones((3, 3), np.uint8)
_SMOOTHING = 0.6
"""In cells. Without it, the edge would show the cells' grid."""


@dataclass(frozen=True)
class Patch:
    """Its edges are in the image's pixels, counted from the corner."""

    left: float
    top: float
    right: float
    bottom: float
    evidence: float

    @property
    def centre(self) -> complex:
        return complex(self.left + self.right, self.top + self.bottom) / 2

    @property
    def diameter(self) -> float:
        return max(self.right - self.left, self.bottom - self.top)

    def joined(self, other: "Patch") -> "Patch":
        starts = min(self.left, other.left), min(self.top, other.top)
        return Patch(
            *starts, max(self.right, other.right), max(self.bottom, other.bottom), self.evidence + other.evidence
        )


class Look:
    def __init__(self, predict: Predict, size: Size, image: NDArray[np.uint8], centre: complex, scale: float) -> None:
        """`scale` is the image's pixels for each of the net's. Beyond the image, the net sees its mean colour."""
        own = Size.of(image)
        left, width, net_left, net_width = _span(centre.real, scale, size.width, own.width)
        top, height, net_top, net_height = _span(centre.imag, scale, size.height, own.height)
        self._seen = Box(left, top, width, height)
        self.side = min(size) * scale
        """The shorter side of the net's input, in the image's pixels."""

        canvas = np.empty((size.height, size.width, *image.shape[2:]), np.uint8)
        inside, placed = np.zeros(canvas.shape[:2], np.uint8), Box(net_left, net_top, net_width, net_height).window
        canvas[placed], inside[placed] = _shrink(image[self._seen.window], Size(net_width, net_height)), 255
        self._predict, self._blob = predict, to_blob(fill_outside(canvas, inside), size)
        self._cells = predict(self._blob)
        pixels_in_cell = np.array(size) / Size.of(self._cells)
        stretch = np.array([width / net_width, height / net_height])
        self._cell = pixels_in_cell * stretch
        self._origin = np.array([left, top]) - np.array([net_left, net_top]) * stretch

    def add_mirror_image(self) -> None:
        """Average with the net's answer for the mirrored input. A look-alike seldom fools it in the same way twice."""
        self._cells = (self._cells + self._predict(self._blob[:, :, ::-1])[:, ::-1]) / np.float32(2)

    def patches(self, threshold: float) -> list[Patch]:
        """The likeliest first. The halves of an iris that the lids cut in two are one patch."""
        found = cv2.dilate((self._cells > threshold).view(np.uint8), _NEIGHBOURS)
        boxes = map(cv2.boundingRect, cv2.findContours(found, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0])
        patches: list[Patch] = []
        for patch in sorted((self._patch(Box(*box)) for box in boxes), key=lambda patch: -patch.evidence):
            for place, other in enumerate(patches):
                # Two equal halves lie a pupil apart, which is more than their own size.
                likeness = patch.evidence / other.evidence
                if likeness > 0.1 and abs(other.centre - patch.centre) < (1.3 + 1.5 * likeness) * other.diameter:
                    patches[place] = other.joined(patch)
                    break
            else:
                patches.append(patch)
        return patches

    def confidence(self, patch: Patch) -> float:
        """The F1 that the net itself expects around the patch, if its probabilities are true."""
        cells = self._cells[self._around(patch).window]
        chosen = cells[cells > 0.5]
        return 2 * float(chosen.sum()) / max(chosen.size + float(cells.sum()), 1)

    def paste(self, patch: Patch, probability: Plane) -> None:
        """Write the probabilities around the patch into a plane of the image's size."""
        cells, box = np.zeros_like(self._cells), self._around(patch)
        cells[box.window] = self._cells[box.window]
        shift = self._origin - self._seen[:2] + self._cell / 2 - 0.5
        matrix = np.column_stack([np.diag(self._cell), shift])
        smooth = cv2.GaussianBlur(cells, (3, 3), _SMOOTHING)
        probability[self._seen.window] = cv2.warpAffine(smooth, matrix, self._seen[2:], borderMode=cv2.BORDER_REPLICATE)

    def _patch(self, dilated: Box) -> Patch:
        start, end = np.array(dilated[:2]) + 1, np.add(dilated[:2], dilated[2:]) - 1
        edges = (self._origin + self._cell * np.array([start, np.maximum(end, start + 1)])).ravel().tolist()
        return Patch(edges[0], edges[1], edges[2], edges[3], float(np.square(self._cells[dilated.window]).sum()))

    def _around(self, patch: Patch) -> Box:
        margin = 0.2 * patch.diameter
        edges = np.array([(patch.left - margin, patch.top - margin), (patch.right + margin, patch.bottom + margin)])
        (left, top), (right, bottom) = np.maximum((edges - self._origin) / self._cell, 0).astype(int).tolist()
        return Box(left, top, right - left + 1, bottom - top + 1)


def _shrink(image: NDArray[np.uint8], size: Size) -> NDArray[np.uint8]:
    """OpenCV halves many times faster than it shrinks by other factors. Odd last rows are too thin to matter."""
    while image.shape[0] >= 8 * size.height and image.shape[1] >= 8 * size.width:
        half = Size(*(side // 2 for side in Size.of(image)))
        image = resize_image(image[: 2 * half.height, : 2 * half.width], half)
    return resize_image(image, size)


def _span(centre: float, scale: float, net_side: int, image_side: int) -> tuple[int, int, int, int]:
    """Along one axis, the start and the length of what is seen: in the image, and in the net's input."""
    origin = centre - net_side * scale / 2
    start = min(max(round(origin), 0), image_side - 1)
    length = max(min(round(origin + net_side * scale), image_side) - start, 1)
    net_length = min(max(round(length / scale), 1), net_side)
    return start, length, min(max(round((start - origin) / scale), 0), net_side - net_length), net_length
