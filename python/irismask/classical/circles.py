"""Searching for circles: over the whole image by ring filters, and near a guess by Daugman's operator."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

from irismask.classical.contours import in_sectors
from irismask.classical.frame import Span
from irismask.classical.regions import Pixels
from irismask.geometry.polar import sample
from irismask.geometry.shapes import Circle


class Match(NamedTuple):
    score: float
    circle: Circle


def best_anywhere(
    image: Pixels, radii: Span, least_radius: float, score: Callable[[Pixels, Pixels], Iterator[Pixels]]
) -> Circle:
    """The best circle, where `score(image, radii)` gives a map of scores over the centres for each radius.

    Each octave of radii is searched in an image shrunk until the smallest is `least_radius`, to keep filters small.
    """
    matches = []
    low = radii.low
    while low <= radii.high:
        scale = min(1.0, least_radius / low)
        small = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        small_radii = Span(low * scale, min(2 * low - 1e-3, radii.high) * scale).steps()
        for radius, scores in zip(small_radii, score(small, small_radii), strict=True):
            _, best, _, (x, y) = cv2.minMaxLoc(scores)
            circle = Circle((x + 0.5) / scale - 0.5, (y + 0.5) / scale - 0.5, float(radius) / scale)
            matches.append(Match(best, circle))
        low *= 2
    return max(matches).circle


def radial_mean(dx: Pixels, dy: Pixels, radius: float, sector: tuple[float, float] = (0, 360)) -> Pixels:
    """For each centre, the mean outward part of a vector field on a ring 2 px wide. `sector` is in degrees."""
    x, y, distance = _offsets(radius + 1)
    ring = np.clip(1.5 - np.abs(distance - radius), 0, 1) * in_sectors(np.arctan2(-y, x), sector)
    ring /= ring.sum() * np.maximum(distance, 1)
    return _correlate(dx, ring * x, cv2.BORDER_CONSTANT) + _correlate(dy, ring * y, cv2.BORDER_CONSTANT)


def disc_mean(image: Pixels, radius: float) -> Pixels:
    inside = (_offsets(radius)[2] <= radius).astype(np.float32)
    return _correlate(image, inside / inside.sum(), cv2.BORDER_REPLICATE)


def _offsets(radius: float) -> tuple[Pixels, Pixels, Pixels]:
    reach = np.arange(-round(radius), round(radius) + 1, dtype=np.float32)
    x, y = np.meshgrid(reach, reach)
    return x, y, np.hypot(x, y)


def _correlate(image: Pixels, kernel: Pixels, border: int) -> Pixels:
    return cv2.filter2D(image, cv2.CV_32F, kernel, borderType=border)


def centres_around(x: float, y: float, reach: float, step: float) -> tuple[Pixels, Pixels]:
    """The x and the y of the points of a grid that are within reach."""
    moves = np.arange(-math.floor(reach / step), math.floor(reach / step) + 1, dtype=np.float32) * step
    right, down = np.meshgrid(moves, moves)
    near = np.hypot(right, down) <= reach + 1e-3
    return x + right[near], y + down[near]


def daugman(
    image: Pixels, centre: tuple[float, float], reach: float, radii: Span, angles: Pixels, *, sigma: float, cap: float
) -> Match:
    """The circle near `centre` where the mean intensity over `angles` rises most steeply with the radius.

    The derivative is smoothed over `sigma` pixels. No ray counts for more than `cap` per pixel, so that a lash or a
    lid cannot outweigh a faint edge that runs all the way.
    """
    smooth = cv2.GaussianBlur(image.astype(np.float32), (0, 0), sigma)
    step = max(1.0, reach / 4)
    while True:
        x, y = centres_around(*centre, reach, step)
        spacing = max(1.0, min(step, sigma))
        r = Span(radii.low - spacing, radii.high + spacing).steps(spacing).astype(np.float32)[:, None]
        right, down = (r * np.cos(angles, dtype=np.float32)).ravel(), (-r * np.sin(angles, dtype=np.float32)).ravel()
        rings = sample(smooth, x[:, None] + right, y[:, None] + down).reshape(len(x), len(r), len(angles))
        rise = np.clip((rings[:, 2:] - rings[:, :-2]) / (2 * spacing), -cap, cap).mean(axis=2)
        best, ring = np.unravel_index(rise.argmax(), rise.shape)
        circle = Circle(float(x[best]), float(y[best]), float(r[ring + 1, 0]))
        if step == 1:
            return Match(float(rise.max()), circle)
        centre, reach, radii = circle[:2], step, radii.nearest(circle.r - 2 * step, circle.r + 2 * step)
        step = max(1.0, step / 3)
