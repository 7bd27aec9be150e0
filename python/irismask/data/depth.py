"""From a sensor's or an array's numbers to 8 bits. A few stray pixels never decide the scale."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from irismask.errors import IrisMaskError

FRACTIONS = 0
"""The depth of floats from 0 to 1."""
_SENSOR_DEPTHS = (8, 10, 12, 14, 16)
_PIXELS_FOR_EACH_STRAY, _LEAST_STRAYS = 2000, 3


def depth_of(pixels: NDArray[Any], source: str) -> int:
    """The bits in use. Cameras store 10, 12 or 14 in 16, which would be dark if taken for 16."""
    strays = min(max(pixels.size // _PIXELS_FOR_EACH_STRAY, _LEAST_STRAYS), pixels.size // 20)

    def holds(low: float, high: float) -> bool:
        return bool(pixels.size - np.count_nonzero((pixels > low) & (pixels < high)) <= strays)

    if pixels.dtype.kind in "bf" and holds(-0.5, 1.5):  # Resampling overshoots 0 and 1 a little.
        return FRACTIONS
    for depth in _SENSOR_DEPTHS:
        if holds(-0.5, (1 << depth) - 0.5):
            return depth
    raise IrisMaskError(
        f"{source} holds values from {pixels.min():g} to {pixels.max():g}. Scale them to 0–1, 0–255 or 0–65535."
    )


def to_eight_bits(pixels: NDArray[Any], depth: int) -> NDArray[np.uint8]:
    if pixels.dtype.kind in "bf":
        pixels = np.rint(np.nan_to_num(pixels * np.float32(255 if depth == FRACTIONS else 1)))
    depth = depth or 8
    whole = np.clip(pixels, 0, min((1 << depth) - 1, pixels.max())).astype(np.uint16)
    return np.asarray(whole >> (depth - 8), np.uint8)
