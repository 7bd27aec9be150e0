"""A net of CC-Net's shape, to time `lite` against. Its weights are random, which does not change its speed.

The shape is that of the U-Net in Fang and Czajka's open-source iris recogniser (IJCB 2020). Batch norm is left out, as
ONNX Runtime folds it into the convolutions.
"""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from irismask.caffeio.prototxt import to_text
from irismask.caffeio.weights import Weights
from irismask.data.frames import Size, resize_image
from irismask.engines import load_engine
from irismask.nets.builder import IMAGE_INPUT, Blob, NetBuilder

_SIZE = Size(320, 240)
_CHANNELS = (4, 8, 16, 32, 64)


def ccnet_shaped(folder: Path) -> Callable[[NDArray[np.uint8]], object]:
    """From a grey image to a mask of its size, in the onnx engine."""
    net, random = NetBuilder("ccnet", training=False), np.random.default_rng(0)
    weights: Weights = {}

    def filled(x: Blob, shape: tuple[int, ...]) -> Blob:
        weights[x.name] = [random.standard_normal(shape, np.float32) / np.float32(shape[1] * shape[2])]
        return x

    def pair(name: str, x: Blob, channels: int) -> Blob:
        for number in (1, 2):
            y = net.conv(f"{name}_{number}", x, channels=channels, kernel=3, bias=None)
            x = net.relu(f"{y.name}_relu", filled(y, (channels, x.channels, 3, 3)))
        return x

    skips = [pair("down0", net.input(Blob(IMAGE_INPUT, 1, _SIZE.height, _SIZE.width)), _CHANNELS[0])]
    for level, channels in enumerate(_CHANNELS[1:], start=1):
        skips.append(pair(f"down{level}", net.pool(f"pool{level}", skips[-1]), channels))
    x = skips.pop()
    for level, skip in enumerate(reversed(skips)):
        y = net.deconv(f"enlarge{level}", x, channels=skip.channels, kernel=2, stride=2, filler={})
        y = net.relu(f"{y.name}_relu", filled(y, (x.channels, skip.channels, 2, 2)))
        x = pair(f"up{level}", net.concat(f"joined{level}", y, skip), skip.channels)
    filled(net.conv("score", x, channels=2, kernel=1, bias=None), (2, x.channels, 1, 1))
    (folder / "ccnet.prototxt").write_text(to_text(net.message))
    opened = load_engine("onnx").open(folder / "ccnet.prototxt", weights)

    def segment(image: NDArray[np.uint8]) -> object:
        scores = opened.forward({IMAGE_INPUT: resize_image(image, _SIZE)[None, None].astype(np.float32)})[0]
        return cv2.resize(scores[1] - scores[0], Size.of(image)) > 0

    return segment
