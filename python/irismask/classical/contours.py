"""Boundaries as one radius for each direction: unwrapping, edge filters, path search and smoothing.

In an unwrapped image rows go outwards and columns go round, anticlockwise from 3 o'clock.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from irismask.classical.frame import Iris
from irismask.classical.regions import Mask, Pixels
from irismask.geometry.fitting import fit_circle
from irismask.geometry.polar import sample_polar
from irismask.geometry.shapes import Circle, Points, full_turn

_FRACTION_BITS = 4


class Contour(NamedTuple):
    centre: tuple[float, float]
    radii: Pixels
    angles: Pixels

    @property
    def points(self) -> Points:
        x, y = self.centre
        return np.column_stack([x + self.radii * np.cos(self.angles), y - self.radii * np.sin(self.angles)])

    @property
    def circle(self) -> Circle:
        return fit_circle(self.points) or Circle(*self.centre, float(self.radii.mean()))

    def interior(self, shape: tuple[int, ...]) -> Mask:
        # Filling takes in the pixels under the outline, which adds half a pixel all round.
        outline = self._replace(radii=self.radii - 0.5).points
        canvas = np.zeros(shape[:2], np.uint8)
        cv2.fillPoly(canvas, [np.rint(outline * 2**_FRACTION_BITS).astype(np.int32)], (1,), shift=_FRACTION_BITS)
        return canvas.view(np.bool_)


class Rays(NamedTuple):
    """A polar grid."""

    centre: tuple[float, float]
    radii: Pixels
    angles: Pixels

    @classmethod
    def to_farthest_corner(cls, centre: tuple[float, float], shape: tuple[int, ...], angles: int) -> Rays:
        """USIT's grid, which has the proportions of the image."""
        height, width = shape[:2]
        reach = math.hypot(max(centre[0], width - centre[0]), max(centre[1], height - centre[1]))
        rows = round(angles * max(min(height / width, width / height), 0.75))
        return cls(centre, np.arange(rows) * (reach / rows), full_turn(angles))

    def unwrap(self, image: Pixels) -> Pixels:
        return sample_polar(image, self.centre, self.radii, self.angles)

    def contour(self, rows: Pixels) -> Contour:
        """The contour through one row, whole or not, of each column."""
        return Contour(self.centre, np.interp(rows, np.arange(len(self.radii)), self.radii), self.angles)


def between(inner: Contour, outer: Contour, shape: tuple[int, ...]) -> Iris:
    return Iris(inner.circle, outer.circle, outer.interior(shape) & ~inner.interior(shape))


def in_sectors(angles: Pixels, *sectors: tuple[float, float]) -> Mask:
    """Which directions lie in any of the sectors, each given in degrees and anticlockwise."""
    return np.asarray(np.any([(np.degrees(angles) - start) % 360 <= end - start for start, end in sectors], axis=0))


def outward_gabor(unwrapped: Pixels, size: tuple[int, int], sigma: float, aspect: float, tilt: float = 0.0) -> Pixels:
    """The response to brightening outwards of an odd Gabor filter of wavelength 8π and `size` rows and columns."""
    row, column = (np.arange(length, dtype=np.float32) - length // 2 for length in size)
    margin = size[1] // 2
    wrapped = cv2.copyMakeBorder(unwrapped.astype(np.float32), 0, 0, margin, margin, cv2.BORDER_WRAP)

    def profile(across: Pixels) -> Pixels:
        return np.asarray(np.exp(-(across**2) / (2 * sigma**2)) * np.sin(across / 4))

    def envelope(along: Pixels) -> Pixels:
        return np.asarray(np.exp(-((aspect * along) ** 2) / (2 * sigma**2)))

    if tilt:
        cos, sin = math.cos(tilt), math.sin(tilt)
        kernel = profile(row[:, None] * cos + column * sin) * envelope(column * cos - row[:, None] * sin)
        response = cv2.filter2D(wrapped, -1, kernel, borderType=cv2.BORDER_REPLICATE)
    else:
        response = cv2.sepFilter2D(wrapped, -1, envelope(column), profile(row), borderType=cv2.BORDER_REPLICATE)
    return response[:, margin : margin + unwrapped.shape[1]]


def best_path(energy: Pixels, *, closed: bool) -> Pixels:
    """Viterbi: the row in each column of the path with the largest sum that moves by at most one row a column."""
    rows, columns = energy.shape
    totals = np.full((columns, rows + 2), -np.inf, np.float32)
    totals[:, 1:-1] = energy.T
    for before, here in zip(totals[:-1], totals[1:, 1:-1], strict=True):
        here += np.maximum(np.maximum(before[:-2], before[2:]), before[1:-1])
    path = [int(totals[-1].argmax())]
    for column in range(columns - 2, -1, -1):
        row, end = path[-1], path[0]
        if closed and abs(row - end) > column:  # Only heading straight back still closes the path.
            path.append(row + (1 if row < end else -1))
        else:
            path.append(row - 1 + int(totals[column, row - 1 : row + 2].argmax()))
    return np.asarray(np.array(path[::-1]) - 1)


def snap(energy: Pixels, rows: Pixels, reach: int) -> Pixels:
    """Move each column's row to the strongest response within reach, or the nearest of equally strong ones."""
    moves = np.array(sorted(range(-reach, reach + 1), key=abs))[:, None]
    candidates = np.clip(np.rint(rows).astype(np.intp) + moves, 0, len(energy) - 1)
    columns = np.arange(energy.shape[1])
    return np.asarray(candidates[energy[candidates, columns].argmax(axis=0), columns])


def keep_harmonics(rows: Pixels, count: int) -> Pixels:
    return np.asarray(np.fft.irfft(np.fft.rfft(rows)[: count + 1], len(rows)))


def energy_along(energy: Pixels, rows: Pixels) -> Pixels:
    """The mean response along a contour, or along each of several."""
    nearest = np.clip(np.rint(rows).astype(np.intp), 0, len(energy) - 1)
    return np.asarray(energy[nearest, np.arange(energy.shape[1])].mean(axis=-1))
