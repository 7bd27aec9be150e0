"""What all the painters draw with. A picture is C×H×W, so that an H×W field or a C×1×1 colour broadcasts over it."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from irismask.data.frames import Size

Field = NDArray[Any]  # float32, which numpy's stubs lose track of in arithmetic with Python's floats.
Colour = Field | float
"""A grey shade, or red, green and blue as 3×1×1. Each runs from 0 to 1."""

SUBPIXEL_BITS = 4


def rgb(values: ArrayLike) -> Field:
    return np.asarray(values, np.float32).reshape(-1, 1, 1)


def any_colour(rng: np.random.Generator, channels: int, darkest: float = 0.02, brightest: float = 0.95) -> Field:
    """Mostly muted, as the colours of things are."""
    tint = np.exp(rng.normal(0, rng.uniform(0, 0.6), channels))
    return rgb(rng.uniform(darkest, brightest) * tint / tint.max())


def side(rng: np.random.Generator) -> int:
    return 1 if rng.random() < 0.5 else -1


def grid(size: Size) -> tuple[Field, Field]:
    """x as a row and y as a column."""
    return np.arange(size.width, dtype=np.float32)[np.newaxis], np.arange(size.height, dtype=np.float32)[:, np.newaxis]


def bounds(region: NDArray[np.bool_]) -> tuple[slice, slice]:
    """The rows and the columns that hold the region."""
    left, top, width, height = cv2.boundingRect(region.view(np.uint8))
    return slice(top, top + height), slice(left, left + width)


def smooth_noise(rng: np.random.Generator, cells: Size, size: Size) -> Field:
    """Noise of about unit deviation, with this many independent values across and down."""
    coarse = rng.standard_normal((cells.height, cells.width), np.float32)
    return enlarge(coarse, size)


def fractal_noise(rng: np.random.Generator, size: Size, persistence: float = 1.0, finest: int = 2) -> Field:
    """Octaves down to `finest` pixels, each `persistence` times as strong as the last. 1 gives a 1/f spectrum."""
    noise = rng.standard_normal((3, 3), np.float32)
    strength = power = 1.0
    while 2 * noise.shape[1] * finest <= size.width:
        strength *= persistence
        power += strength**2
        noise = enlarge(noise, Size(2 * noise.shape[1], 2 * noise.shape[0]))
        noise += strength * rng.standard_normal(noise.shape, np.float32)
    return enlarge(noise / power**0.5, size)


def enlarge(field: Field, size: Size) -> Field:
    return np.asarray(cv2.resize(field, size, interpolation=cv2.INTER_CUBIC), np.float32)


def soften(field: Field, sigma: float) -> Field:
    return np.asarray(cv2.GaussianBlur(field, (0, 0), sigma), np.float32)


def bump(distance: Field, width: float | Field) -> Field:
    # Capped, because results too small for a normal float are slow to compute with.
    return np.asarray(np.exp(-np.minimum((distance / width) ** 2, 20)))


def fade(distance: Field, width: float) -> Field:
    return np.asarray(np.exp(np.maximum(np.abs(distance) / -width, -20)))


def step(depth: Field) -> Field:
    """1 where `depth` is positive and 0 elsewhere, with an edge one unit of depth wide."""
    return np.asarray(np.clip(depth + 0.5, 0, 1))


def mix(under: Colour, over: Colour, cover: Colour) -> Field:
    return np.asarray(under + (over - under) * cover, np.float32)


def blend(under: Colour, over: Colour, depth: Field) -> Field:
    """Lay `over` where `depth` is positive."""
    return mix(under, over, step(depth))


def fixed_point(points: Field) -> NDArray[np.int32]:
    """Complex points as OpenCV's drawing functions take them."""
    return np.asarray(np.rint(np.stack([points.real, points.imag], axis=-1) * 2**SUBPIXEL_BITS), np.int32)


def stroke(layer: NDArray[np.uint8], curves: Field, shade: float = 255, thickness: int = 1) -> None:
    """Draw each row of complex points as a line."""
    cv2.polylines(layer, list(fixed_point(curves)), False, (shade,), thickness, cv2.LINE_AA, SUBPIXEL_BITS)


def dot(layer: NDArray[np.uint8], centre: complex, radius: float, shade: float = 255) -> None:
    x, y, r = (round(value * 2**SUBPIXEL_BITS) for value in (centre.real, centre.imag, radius))
    cv2.circle(layer, (x, y), r, (shade,), cv2.FILLED, cv2.LINE_AA, SUBPIXEL_BITS)


def patch(layer: NDArray[np.uint8], outline: Field, shade: float = 255) -> None:
    cv2.fillPoly(layer, [fixed_point(outline)], (shade,), cv2.LINE_AA, SUBPIXEL_BITS)


def blank(size: Size) -> NDArray[np.uint8]:
    return np.zeros((size.height, size.width), np.uint8)


def coverage(layer: NDArray[np.uint8]) -> Field:
    return np.asarray(layer * np.float32(1 / 255))


def rounded_box(width: float, height: float, squareness: float, points: int = 48) -> Field:
    """A closed superellipse about 0 with these half axes. Squareness 2 gives an ellipse, and 8 nearly a rectangle."""
    turn = np.exp(1j * np.linspace(0, 2 * np.pi, points + 1))
    turn /= (np.abs(turn.real) ** squareness + np.abs(turn.imag) ** squareness) ** (1 / squareness)
    return np.asarray(width * turn.real + 1j * height * turn.imag)


def strands(rng: np.random.Generator, roots: Field, heading: Field | float, length: float, curl: float) -> Field:
    """A curve from each complex root. `heading` and `curl`, the turn at each of four joints, are in radians."""
    turns = rng.normal(0, curl, (len(roots), 4)).cumsum(axis=1) + np.reshape(heading, (-1, 1))
    steps = np.exp(1j * turns) * rng.uniform(0.15, 0.35, (len(roots), 1)) * length
    return np.asarray(np.column_stack([roots, steps]).cumsum(axis=1))


def to_image(picture: Field) -> NDArray[np.uint8]:
    """H×W for one channel, and H×W×3 for three."""
    planes = np.asarray(np.clip(picture, 0, 1) * 255, np.uint8)
    return np.asarray(planes[0] if len(planes) == 1 else cv2.merge(list(planes)), np.uint8)
