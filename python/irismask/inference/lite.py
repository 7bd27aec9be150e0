"""`lite` as a segmenter."""

import numpy as np
from numpy.typing import NDArray

from irismask.inference.crops import Cropper
from irismask.inference.nets import NetSegmenter
from irismask.inference.result import Result
from irismask.inference.search import find_eyes


class LiteSegmenter(NetSegmenter):
    def segment(self, image: NDArray[np.uint8]) -> Result:
        maps_drawn = set()

        def predict(blob: NDArray[np.uint8]) -> NDArray[np.float32]:
            maps = self._forward(blob)[0]
            maps_drawn.add(len(maps))
            return np.asarray(maps, np.float32)

        eyes = find_eyes(Cropper(predict, self._deployment.size, image))
        return Result.of_drawn(image, eyes, has_shapes=maps_drawn != {1})

    def mismatch(self, image: NDArray[np.uint8]) -> str:
        """Whatever its dataset, `lite` also trains on rendered eyes of both spectra."""
        return ""
