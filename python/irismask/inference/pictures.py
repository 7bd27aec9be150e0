"""Results as 8-bit pictures."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from irismask.data.images import write_png
from irismask.inference.result import Result

MASKS, PROBABILITY, UNCERTAINTY = "masks", "probability", "uncertainty"
_FALSE_POSITIVE, _FALSE_NEGATIVE, _AGREED = (0, 255, 0), (255, 0, 0), (90, 150, 255)


def write_result(folder: Path, name: Path, result: Result, *, maps: bool) -> None:
    write_png(folder / MASKS / name, _to_bytes(result.mask))
    if maps:
        write_png(folder / PROBABILITY / name, _to_bytes(result.probability))
    if maps and result.uncertainty is not None:
        # A probability's standard deviation is at most one half.
        write_png(folder / UNCERTAINTY / name, _to_bytes(2 * np.sqrt(result.uncertainty)))


def error_overlay(
    image: NDArray[np.uint8], predicted: NDArray[np.bool_], truth: NDArray[np.bool_]
) -> NDArray[np.uint8]:
    """The image in RGB, with false positives green, false negatives red, and the agreed iris tinted blue."""
    picture = np.dstack([image] * 3) if image.ndim == 2 else image.copy()
    agreed = predicted & truth
    picture[agreed] = 0.75 * picture[agreed] + 0.25 * np.array(_AGREED)
    picture[predicted & ~truth] = _FALSE_POSITIVE
    picture[truth & ~predicted] = _FALSE_NEGATIVE
    return picture


def _to_bytes(fractions: NDArray[np.bool_] | NDArray[np.float32]) -> NDArray[np.uint8]:
    return np.asarray(np.rint(fractions * np.float32(255)), np.uint8)
