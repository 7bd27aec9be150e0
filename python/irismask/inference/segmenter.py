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
from irismask.errors import IrisMaskError, UsageError
from irismask.files import digest
from irismask.inference.defaults import DEFAULT_SAMPLES
from irismask.inference.deploy import Deployment
from irismask.inference.montecarlo import IRIS_CLASS, sample_iris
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
        self._weights_path, self.iteration, weights = run.checkpoint(snapshot)
        self._deployment = Deployment.of(run)
        self.samples = samples if self._deployment.dropouts else None
        self._net = engine.open(run.folder / DEPLOY_NET, weights)
        self.close = weakref.finalize(self, self._net.close)

    @property
    def identity(self) -> str:
        """A digest of what decides the masks. The engine does not."""
        files = self._weights_path.read_bytes() + (self.run.folder / DEPLOY_NET).read_bytes()
        return digest(files + repr((self.samples, self._seed)).encode())

    def __call__(self, source: ImageSource) -> Result:
        """Segment an image file, or an array: H×W grey or H×W×3 RGB."""
        if not self.close.alive:
            raise IrisMaskError("This segmenter is closed. Use it inside its `with` block, or load it again.")
        image = read_image(Path(source)) if isinstance(source, str | os.PathLike) else as_image(source)
        inputs = {IMAGE_INPUT: to_blob(image, self._deployment.size)[None].astype(np.float32)}
        size, uncertainty = Size.of(image), None
        if self.samples:
            probability, variance = sample_iris(self._net, inputs, self._deployment.dropouts, self.samples, self._seed)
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
