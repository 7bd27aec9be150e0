"""A trained net as a function from an image to its iris mask."""

import os
import weakref
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from irismask.data.frames import Size, to_blob
from irismask.data.images import as_image, read_image
from irismask.engines.base import Blob, Engine
from irismask.errors import UsageError
from irismask.inference.deploy import DeployInputs
from irismask.inference.montecarlo import DEFAULT_SAMPLES, IRIS_CLASS, sample_iris
from irismask.nets.builder import IMAGE_INPUT
from irismask.runs import DEPLOY_NET, Run

ImageSource = str | os.PathLike[str] | NDArray[Any]


@dataclass(frozen=True)
class Result:
    """Every array has the input's height and width."""

    mask: NDArray[np.bool_]
    probability: Blob
    uncertainty: Blob | None
    """The variance of the probability over Monte Carlo samples. None for a net without dropout."""

    @property
    def status(self) -> Literal["ok", "no_iris"]:
        return "ok" if self.mask.any() else "no_iris"


class Segmenter:
    def __init__(
        self, run: Run, engine: Engine, *, snapshot: Path | None = None, samples: int = DEFAULT_SAMPLES, seed: int = 0
    ) -> None:
        if samples < 1 or seed < 0:
            raise UsageError(f"samples must be 1 or more and seed 0 or more, not {samples} and {seed}.")
        self.run, self.engine, self._seed = run, engine, seed
        _, self.iteration, weights = run.checkpoint(snapshot)
        self._inputs = DeployInputs.read(run.folder / DEPLOY_NET)
        self.samples = samples if self._inputs.dropout_shapes else None
        self._net = engine.open(run.folder / DEPLOY_NET, weights)
        self.close = weakref.finalize(self, self._net.close)

    def __call__(self, source: ImageSource) -> Result:
        """Segment an image file, or an array: H×W grey or H×W×3 RGB."""
        image = read_image(Path(source)) if isinstance(source, str | os.PathLike) else as_image(source)
        inputs = {IMAGE_INPUT: to_blob(image, self._inputs.size)[None].astype(np.float32)}
        size, uncertainty = Size.of(image), None
        if self.samples:
            probability, variance = sample_iris(
                self._net, inputs, self._inputs.dropout_shapes, self.samples, self._seed
            )
            uncertainty = _resize(variance, size)
        else:
            probability = self._net.forward(inputs)[0, IRIS_CLASS]
        probability = _resize(probability, size)
        return Result(probability > 0.5, probability, uncertainty)

    def __enter__(self) -> "Segmenter":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _resize(plane: Blob, size: Size) -> Blob:
    return np.asarray(cv2.resize(plane, size, interpolation=cv2.INTER_LINEAR), np.float32)
