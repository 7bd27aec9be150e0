"""How `lite` finds an iris: it looks at the whole frame, and again closely if the iris was small in it."""

import numpy as np
from numpy.typing import NDArray

from irismask.data.frames import Size
from irismask.inference.looks import Look, Patch, Plane, Predict
from irismask.inference.montecarlo import IRIS_CLASS
from irismask.inference.nets import NetSegmenter
from irismask.inference.result import Result

# An iris's diameter, as a share of the net's shorter side.
_LARGE_ENOUGH, _CLOSE_UP, _WELL_FRAMED = 0.5, 0.6, (0.42, 0.8)
_SMALLEST_SHARE = 0.1
"""A faint patch is often only a part of its iris, so no step closer assumes a smaller one."""
_FAINT = 0.1
"""A patch of this probability in the whole frame earns a closer look."""
_MOST_CANDIDATES, _MOST_CLOSE_UPS = 3, 2
_SURE, _BEYOND_DOUBT = 0.7, 0.94
"""The F1 that the net must expect of itself for an iris to count, and for one answer to be enough."""


class ZoomingSegmenter(NetSegmenter):
    def segment(self, image: NDArray[np.uint8]) -> Result:
        probability = find_iris(lambda blob: self._forward(blob)[0, IRIS_CLASS], self._deployment.size, image)
        return Result(image, probability > 0.5, probability)

    def mismatch(self, image: NDArray[np.uint8]) -> str:
        """Whatever its dataset, `lite` also trains on rendered eyes of both spectra."""
        return ""


def find_iris(predict: Predict, size: Size, image: NDArray[np.uint8]) -> Plane:
    """The probability of one iris, at the image's size. It is all 0 if the net is sure of none."""
    own = Size.of(image)
    probability = np.zeros(image.shape[:2], np.float32)
    whole = Look(predict, size, image, complex(*own) / 2, max(own.width / size.width, own.height / size.height))
    for candidate in whole.patches(_FAINT)[:_MOST_CANDIDATES]:
        found = _close_up(predict, size, image, whole, candidate)
        if found is None:
            continue
        look, patch = found
        if look.confidence(patch) < _BEYOND_DOUBT:
            look.add_mirror_image()
        if look.confidence(patch) >= _SURE:
            look.paste(patch, probability)
            break
    return probability


def _close_up(
    predict: Predict, size: Size, image: NDArray[np.uint8], look: Look, patch: Patch
) -> tuple[Look, Patch] | None:
    if patch.diameter >= _LARGE_ENOUGH * look.side:
        return look, patch
    for _ in range(_MOST_CLOSE_UPS):
        diameter = max(patch.diameter, _SMALLEST_SHARE * look.side)
        look = Look(predict, size, image, patch.centre, diameter / (_CLOSE_UP * min(size)))
        if not (patches := look.patches(0.5)):
            return None
        patch = patches[0]
        if _WELL_FRAMED[0] <= patch.diameter / look.side <= _WELL_FRAMED[1]:
            break
    return look, patch
