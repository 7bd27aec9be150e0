"""From an array to its mask, for the models that need no training: `lite` and the conventional methods."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

from benchmarks.ccnet import ccnet_shaped
from benchmarks.timing import in_new_process, median_seconds
from irismask.classical import METHODS
from irismask.data.frames import Size, resize_image
from irismask.data.rendered import render_eye
from irismask.inference.models import load

LITE_HEADER = ["Image", "lite", "CC-Net's shape", "× CC-Net"]
METHODS_HEADER = ["Method, on one core", "320×280", "640×480", "Ratio (the pixels': 3.4)"]
_SMALL, _LARGE, _PHOTO = Size(320, 280), Size(640, 480), Size(4000, 3000)


def lite_rows() -> Iterator[list[str]]:
    cases = (
        ("close-up", _SMALL, 1.3),
        ("small iris, two passes", _SMALL, 0.4),
        ("small iris", _LARGE, 0.4),
        ("small iris", _PHOTO, 0.4),
    )
    for title, size, zoom in cases:
        ours, theirs = (in_new_process(_time_model, name, size, zoom) for name in ("lite", "ccnet"))
        yield [f"{size}, {title}", _milliseconds(ours), _milliseconds(theirs), f"{theirs / ours:.1f}"]


def method_rows() -> Iterator[list[str]]:
    for name in METHODS:
        small, large = (in_new_process(_time_model, name, size, 1, threads=1) for size in (_SMALL, _LARGE))
        yield [name, _milliseconds(small), _milliseconds(large), f"{large / small:.1f}"]


def _time_model(name: str, size: Size, zoom: float) -> float:
    images = [_eye(seed, size, zoom) for seed in range(2 if size == _PHOTO else 12)]
    with TemporaryDirectory() as folder:
        return median_seconds(ccnet_shaped(Path(folder)) if name == "ccnet" else load(name), images, least_seconds=1.5)


def _eye(seed: int, size: Size, zoom: float) -> NDArray[np.uint8]:
    """A rendered eye, cropped or padded."""
    image = render_eye(seed, _SMALL).image
    rows, columns = (round(side * (1 / zoom - 1) / 2) for side in image.shape)
    framed = (
        np.pad(image, ((rows, rows), (columns, columns)), "edge") if rows >= 0 else image[-rows:rows, -columns:columns]
    )
    return resize_image(framed, size)


def _milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:.1f} ms"
