"""An iris mask without the lashes, the deep shadow and the reflections that lie over the iris."""

import math
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from irismask.data.frames import Box, Size, resize_image
from irismask.data.lash_input import IRIS_SHARE, USABLE, to_lash_blob
from irismask.engines import first_installed, load_engine
from irismask.engines.base import Engine, Floats
from irismask.geometry.shapes import Ellipse
from irismask.inference.sharing import SharedNet, image_input
from irismask.nets.recipes import LASHES
from irismask.runs import DEPLOY_NET
from irismask.runs.deploy import Deployment
from irismask.runs.folder import Run

BUNDLED_LASHES = Path(__file__).parents[1] / "models" / LASHES.name
LEAST_PROBABILITY = 0.6
"""Of a usable pixel. It gives the best F1 of the hidden pixels on drawn lashes."""


class LashNet:
    """A run of the `lashes` net. Threads and forked processes may share it."""

    def __init__(self, run: Run, engine: Engine, snapshot: Path | None = None) -> None:
        self.size = Deployment.of(run).size
        self._net = SharedNet(engine, run.folder / DEPLOY_NET, run.checkpoint(snapshot))

    def usable_mask(self, image: NDArray[np.uint8], mask: NDArray[np.bool_], limbus: Ellipse) -> NDArray[np.bool_]:
        usable = mask.copy(order="K")
        scale = IRIS_SHARE * min(self.size) / (2 * max(limbus.major, 1))
        width, height = (math.ceil(side / scale) for side in self.size)
        crop = Box(round(limbus.x + 0.5 - width / 2), round(limbus.y + 0.5 - height / 2), width, height)
        seen = crop.within(Size.of(mask))
        if min(seen.width, seen.height) < 1 or not mask[seen.window].any():
            return usable
        left, right = _margins(seen.left - crop.left, seen.width, width, self.size.width)
        top, bottom = _margins(seen.top - crop.top, seen.height, height, self.size.height)
        inner = Box(left, top, self.size.width - left - right, self.size.height - top - bottom)

        def framed(plane: NDArray[np.uint8], border: int) -> NDArray[np.uint8]:
            resized = resize_image(plane, Size(inner.width, inner.height))
            return np.asarray(cv2.copyMakeBorder(resized, top, bottom, left, right, border), np.uint8)

        blob = to_lash_blob(
            framed(image[seen.window], cv2.BORDER_REPLICATE),
            framed(mask[seen.window] * np.uint8(255), cv2.BORDER_CONSTANT),
        )
        levels = np.asarray(255 * self.probability(blob)[inner.window], np.uint8)
        usable[seen.window] &= resize_image(levels, Size(seen.width, seen.height)) > 255 * LEAST_PROBABILITY
        return usable

    def probability(self, blob: NDArray[np.uint8]) -> Floats:
        """That each pixel of a blob from `to_lash_blob` is usable. It means nothing outside the mask."""
        return np.asarray(self._net.forward(image_input(blob))[0, USABLE])

    def close(self) -> None:
        self._net.close()


def _margins(start: int, length: int, crop_side: int, net_side: int) -> tuple[int, int]:
    """Along one axis of the net's input, how much lies before and after the image."""
    before = min(round(start * net_side / crop_side), net_side - 1)
    return before, net_side - max(round((start + length) * net_side / crop_side), before + 1)


@cache
def _bundled_net() -> LashNet:
    return LashNet(Run.open(BUNDLED_LASHES), load_engine(first_installed(*LASHES.engines) or "caffe"))


def usable_mask(
    image: NDArray[np.uint8], mask: NDArray[np.bool_], limbus: Ellipse, *, is_sideways: bool = False
) -> NDArray[np.bool_]:
    """The part of one eye's mask in which the iris itself shows, by the bundled lash net.

    `image` is H×W grey or H×W×3 RGB. Only a square around the limbus is judged, and the rest of the mask is kept.
    """
    # The net learned mostly from upright eyes, and misses more of the lashes that come from the side.
    if is_sideways:
        transposed = Ellipse(limbus.y, limbus.x, limbus.major, limbus.minor, math.pi / 2 - limbus.angle)
        return np.ascontiguousarray(usable_mask(image.swapaxes(0, 1), mask.T, transposed).T)
    return _bundled_net().usable_mask(image, mask, limbus)
