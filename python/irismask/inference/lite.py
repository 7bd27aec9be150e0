"""`lite` as a segmenter."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from irismask.data.frames import Size
from irismask.inference.crops import Cropper, glance_size
from irismask.inference.drawn import DrawnEye
from irismask.inference.nets import NetSegmenter
from irismask.inference.result import Result
from irismask.inference.search import find_eyes, follow_eyes
from irismask.inference.sharing import SharedNet, image_input
from irismask.runs import DEPLOY_NET
from irismask.runs.folder import Checkpoint


class LiteSegmenter(NetSegmenter):
    def _open(self, checkpoint: Checkpoint) -> SharedNet:
        self._glancing_net = SharedNet(
            self.engine, self.run.folder / DEPLOY_NET, checkpoint, glance_size(self._deployment.size)
        )
        return super()._open(checkpoint)

    def close(self) -> None:
        self._glancing_net.close()
        super().close()

    def segment(self, image: NDArray[np.uint8]) -> Result:
        return self._search(image, find_eyes)

    def follow(self, image: NDArray[np.uint8], last: Result) -> Result:
        return self._search(image, lambda cropper: follow_eyes(cropper, last.drawn or ()))

    def _search(self, image: NDArray[np.uint8], search: Callable[[Cropper], list[DrawnEye]]) -> Result:
        maps_drawn = set()

        def predict(blob: NDArray[np.uint8]) -> NDArray[np.float32]:
            net = self._net if Size.of(blob[0]) == self._deployment.size else self._glancing_net
            maps = net.forward(image_input(blob))[0]
            maps_drawn.add(len(maps))
            return np.asarray(maps, np.float32)

        eyes = search(Cropper(predict, self._deployment.size, image))
        return Result.of_drawn(image, eyes, has_shapes=maps_drawn != {1})

    def mismatch(self, image: NDArray[np.uint8]) -> str:
        """Whatever its dataset, `lite` also trains on rendered eyes of both spectra."""
        return ""
