"""`lite` as a segmenter."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from irismask.inference.crops import Cropper
from irismask.inference.drawn import DrawnEye
from irismask.inference.nets import NetSegmenter
from irismask.inference.result import Result
from irismask.inference.search import find_eyes, follow_eyes


class LiteSegmenter(NetSegmenter):
    def segment(self, image: NDArray[np.uint8]) -> Result:
        return self._search(image, find_eyes)

    def follow(self, image: NDArray[np.uint8], last: Result) -> Result:
        return self._search(image, lambda cropper: follow_eyes(cropper, last.drawn or ()))

    def _search(self, image: NDArray[np.uint8], search: Callable[[Cropper], list[DrawnEye]]) -> Result:
        maps_drawn = set()

        def predict(blob: NDArray[np.uint8]) -> NDArray[np.float32]:
            maps = self._forward(blob)[0]
            maps_drawn.add(len(maps))
            return np.asarray(maps, np.float32)

        eyes = search(Cropper(predict, self._deployment.size, image))
        return Result.of_drawn(image, eyes, has_shapes=maps_drawn != {1})

    def mismatch(self, image: NDArray[np.uint8]) -> str:
        """Whatever its dataset, `lite` also trains on rendered eyes of both spectra."""
        return ""
