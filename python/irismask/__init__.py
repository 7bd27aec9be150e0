"""Iris segmentation with Caffe nets.

result = irismask.segment("eye.png")
run = irismask.train("basic", "casia4i", engine="torch")
summary = irismask.evaluate(run).summary
"""

from collections.abc import Iterable, Iterator
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from irismask.errors import IrisMaskError, IrisMaskWarning, TrainingInterrupted

if TYPE_CHECKING:
    from irismask.evaluation.request import evaluate as evaluate
    from irismask.evaluation.scoring import score as score
    from irismask.evaluation.summary import Evaluation as Evaluation
    from irismask.inference.models import load as load
    from irismask.inference.result import Result as Result
    from irismask.inference.segmenter import ImageSource
    from irismask.inference.segmenter import Segmenter as Segmenter
    from irismask.matching.api import match as match
    from irismask.matching.summary import Matching as Matching
    from irismask.outputs.batch import SegmentedFile as SegmentedFile
    from irismask.outputs.batch import segment_files as segment_files
    from irismask.outputs.recordings import SegmentedRecording as SegmentedRecording
    from irismask.recognition.codes import Template as Template
    from irismask.recognition.distances import compare as compare
    from irismask.training.api import TrainingResult as TrainingResult
    from irismask.training.api import finetune as finetune
    from irismask.training.api import train as train
    from irismask.training.listener import TrainingListener as TrainingListener

__version__ = "0.3.0"

# Imported on first use, so that the command line starts without numpy and OpenCV.
_HOMES = {
    "evaluate": "evaluation.request",
    "score": "evaluation.scoring",
    "Evaluation": "evaluation.summary",
    "match": "matching.api",
    "Matching": "matching.summary",
    "compare": "recognition.distances",
    "Template": "recognition.codes",
    "load": "inference.models",
    "Result": "inference.result",
    "Segmenter": "inference.segmenter",
    "segment_files": "outputs.batch",
    "SegmentedFile": "outputs.batch",
    "SegmentedRecording": "outputs.recordings",
    "finetune": "training.api",
    "train": "training.api",
    "TrainingListener": "training.listener",
    "TrainingResult": "training.api",
}
__all__ = ["IrisMaskError", "IrisMaskWarning", "TrainingInterrupted", "segment", "segment_each"]
__all__ += _HOMES


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'irismask' has no attribute {name!r}")
    return getattr(import_module(f"irismask.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})


def segment(image: ImageSource) -> Result:
    """Segment an image file, its bytes, a Pillow picture or an array with the default model."""
    return _default_segmenter()(image)


def segment_each(sources: ImageSource | Iterable[ImageSource]) -> Iterator[Result]:
    """Yield the default model's result for each frame of a recording, picture below a folder, or of many images."""
    return _default_segmenter().each(sources)


@cache
def _default_segmenter() -> Segmenter:
    from irismask.inference.models import load

    return load()
