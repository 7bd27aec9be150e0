"""Bezerra et al.'s region of interest: a detector finds the iris, and a segmenter sees only a square around it."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from irismask.data.frames import Box, Size, cut_out, to_blob
from irismask.files import digest
from irismask.inference.nets import NetSegmenter
from irismask.inference.result import Result
from irismask.inference.segmenter import Segmenter
from irismask.nets.python_layers.irismask_region import activate, decode

LEAST_CONFIDENCE, PADDING = 0.25, 0.1


def region_around(box: Box, size: Size) -> Box:
    """The smallest square with a power-of-two side that holds the padded box, moved to lie in the image if it can."""
    side = 2 ** math.ceil(math.log2(max(box.width, box.height) * (1 + 2 * PADDING)))

    def start(first: int, length: int, whole: int) -> int:
        return min(max(first + (length - side) // 2, min(whole - side, 0)), max(whole - side, 0))

    return Box(start(box.left, box.width, size.width), start(box.top, box.height, size.height), side, side)


class Detector(NetSegmenter):
    """As a model of its own, its mask is the box that it finds."""

    def detect(self, image: NDArray[np.uint8]) -> tuple[Box, float] | None:
        """The best box, cut to the image, and its confidence."""
        activated = activate(self._forward(to_blob(image, self._deployment.size)))[0]
        confidences = activated[:, 4].ravel()
        best = confidences.argmax()
        box = Box.from_shares(decode(activated).reshape(4, -1)[:, best], Size.of(image))
        return (box, float(confidences[best])) if box and confidences[best] >= LEAST_CONFIDENCE else None

    def region(self, image: NDArray[np.uint8]) -> Box | None:
        found = self.detect(image)
        return found and region_around(found[0], Size.of(image))

    def segment(self, image: NDArray[np.uint8]) -> Result:
        probability, found = np.zeros(image.shape[:2], np.float32), self.detect(image)
        if found:
            probability[found[0].window] = found[1]
        return Result(image, probability > 0, probability, region=found and region_around(found[0], Size.of(image)))


class RegionSegmenter(Segmenter):
    def __init__(self, detector: Detector, inner: Segmenter) -> None:
        self.detector, self.inner = detector, inner
        self._fills_overhang = isinstance(inner, NetSegmenter) and bool(inner.run.record.settings.detector)
        self.suits_workers = inner.suits_workers and detector.engine.name == "onnx"

    @property
    def identity(self) -> str:
        return digest(f"{self.detector.identity} {self.inner.identity}".encode())

    def segment(self, image: NDArray[np.uint8]) -> Result:
        region = self.detector.region(image)
        if region is None:
            return self.inner.segment(image)
        # Black beyond the image would pass for a pupil, except to a net that was trained with it.
        seen = region if self._fills_overhang else region.within(Size.of(image))
        found = self.inner.segment(cut_out(image, seen))

        def pasted(plane: NDArray[Any]) -> NDArray[Any]:
            return cut_out(plane, Box(-seen.left, -seen.top, *Size.of(image)))

        uncertainty = None if found.uncertainty is None else pasted(found.uncertainty)
        drawn = None if found.drawn is None else tuple(eye.moved(seen.left, seen.top) for eye in found.drawn)
        return Result(image, pasted(found.mask), pasted(found.probability), uncertainty, region, drawn)

    def mismatch(self, image: NDArray[np.uint8]) -> str:
        return self.inner.mismatch(image)

    def close(self) -> None:
        self.detector.close()
        self.inner.close()
