"""Iris segmentation with Caffe nets.

result = irismask.segment("eye.png")
segmenter = irismask.load("runs/basic-casia4i", engine="torch")
"""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from irismask.errors import IrisMaskError

if TYPE_CHECKING:
    from irismask.inference.models import load
    from irismask.inference.result import Result
    from irismask.inference.segmenter import ImageSource, Segmenter

__all__ = ["IrisMaskError", "Result", "Segmenter", "load", "segment"]

# Imported on first use, so that the command line starts without numpy and OpenCV.
_HOMES = {"load": "models", "Result": "result", "Segmenter": "segmenter"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'irismask' has no attribute {name!r}")
    return getattr(import_module(f"irismask.inference.{_HOMES[name]}"), name)


def segment(image: "ImageSource") -> "Result":
    """Segment an image file or array with the default model."""
    return _default_segmenter()(image)


@cache
def _default_segmenter() -> "Segmenter":
    from irismask.inference.models import load

    return load()
