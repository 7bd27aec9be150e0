"""A mask's edge as points that know which way they face."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from irismask.geometry.shapes import Points

Contour = NDArray[Any]

_MOST_CONTOURS = 16
_LEAST_AREA = 0.004  # Of the largest piece's. The narrowest pupils have about 0.01.
_POINTS_AROUND = 160


@dataclass(frozen=True)
class Outline:
    points: Points
    normals: Points
    """Unit vectors that point out of the mask."""
    bend: NDArray[np.float64]
    """The curvature, which is negative in a hollow of the mask."""
    contour: NDArray[np.intp]
    """The number of the contour that each point is from."""
    spacing: float
    """About how far apart neighbours are."""

    def __len__(self) -> int:
        return len(self.points)

    def where(self, chosen: NDArray[np.bool_]) -> Outline:
        return Outline(self.points[chosen], self.normals[chosen], self.bend[chosen], self.contour[chosen], self.spacing)

    def facing_away(self, x: float, y: float) -> NDArray[np.float64]:
        """The cosine between each normal and the direction from (x, y)."""
        across, down = self.points[:, 0] - x, self.points[:, 1] - y
        return np.asarray((across * self.normals[:, 0] + down * self.normals[:, 1]) / (np.hypot(across, down) + 1e-9))


def find_contours(mask: NDArray[np.bool_]) -> tuple[list[Contour], list[Contour]]:
    """The outlines of the mask's pieces and of its holes, largest first and without specks."""
    contours, _ = cv2.findContours(np.ascontiguousarray(mask).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    if not contours:
        return [], []
    # OpenCV goes round a piece anticlockwise on screen, which gives a negative area, and round a hole clockwise.
    areas = np.array([cv2.contourArea(contour, oriented=True) for contour in contours])
    sizes = np.abs(areas)
    largest = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes >= _LEAST_AREA * sizes.max())].tolist()
    pieces = [contours[i][:, 0] for i in largest if areas[i] <= 0]
    holes = [contours[i][:, 0] for i in largest if areas[i] > 0]
    return pieces[:_MOST_CONTOURS], holes[:_MOST_CONTOURS]


def trace(contours: list[Contour], shape: tuple[int, ...]) -> Outline:
    """Points along the contours, spaced to suit the first. The frame's edge is no edge of the iris, and is left out."""
    return trace_with_cut(contours, shape)[0]


def trace_with_cut(contours: list[Contour], shape: tuple[int, ...]) -> tuple[Outline, Outline]:
    """The iris's own edges, and the points at which the frame cuts it."""
    stride = max(1, len(contours[0]) // _POINTS_AROUND)
    reach = max(2, round(1.5 * stride))
    lengths = np.array([len(contour) for contour in contours])
    places = [np.arange(0, length, stride) for length in lengths]
    number = np.repeat(np.arange(len(contours)), [len(place) for place in places])
    place, length, start = np.concatenate(places), lengths[number], (np.cumsum(lengths) - lengths)[number]
    pixels = np.concatenate(contours)
    behind, here, ahead = pixels[start + (place + reach * np.array([[-1], [0], [1]])) % length].astype(np.float64)
    far_behind, far_ahead = pixels[start + (place + 3 * reach * np.array([[-1], [1]])) % length]
    along = ahead - behind
    step = np.hypot(along[:, 0], along[:, 1])
    x, y = here.T
    normals = along[:, ::-1] * (-1, 1) / np.maximum(step, 1)[:, None]
    bend = ((2 * here - far_behind - far_ahead) * normals).sum(axis=1) / (3 * reach) ** 2
    # Contours join the centres of the last pixels inside, which lie this far from the edge on average.
    depth = 0.5 * np.maximum(np.abs(normals[:, :1]), np.abs(normals[:, 1:]))
    outline = Outline(here + depth * normals, normals, bend, number, 1.1 * stride)
    in_frame = (x > 0) & (y > 0) & (x < shape[1] - 1) & (y < shape[0] - 1)
    return outline.where((step > 0) & in_frame), outline.where(~in_frame)
