"""A trained net as a function from an image to its iris mask."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from irismask.data.frames import Size, to_blob
from irismask.engines.base import Engine, Floats
from irismask.errors import UsageError
from irismask.files import digest
from irismask.inference.defaults import MOST_SAMPLES
from irismask.inference.montecarlo import IRIS_CLASS, check_ratios, dropout_masks, sample_iris
from irismask.inference.result import Result
from irismask.inference.segmenter import Segmenter
from irismask.inference.sharing import SharedNet, image_input
from irismask.nets.recipes import Recipe, find_recipe
from irismask.runs import DEPLOY_NET
from irismask.runs.deploy import Deployment
from irismask.runs.folder import Checkpoint, Run

_MOST_BYTES_FOR_WORKERS = 8_000_000
"""A larger net keeps the cores busy by itself."""


class NetSegmenter(Segmenter):
    """Resizes the image to the net's input, and the net's answer back."""

    def __init__(
        self, run: Run, engine: Engine, *, snapshot: Path | None = None, samples: int | None = None, seed: int = 0
    ) -> None:
        usual_samples = Recipe.samples if run.record.imported else find_recipe(run.record.settings.net).samples
        samples = usual_samples if samples is None else samples
        if not 1 <= samples <= MOST_SAMPLES or seed < 0:
            raise UsageError(f"samples must be 1 to {MOST_SAMPLES:,} and seed 0 or more, not {samples} and {seed}.")
        self.run, self.engine, self._seed = run, engine, seed
        self.weights_path, self.iteration, _ = checkpoint = run.checkpoint(snapshot)
        self._deployment = Deployment.of(run)
        check_ratios(self._deployment.dropouts, run.folder)
        self.samples = samples if self._deployment.dropouts else None
        self._has_uncertainty = max(samples, usual_samples) > 1
        self._is_bilinear = bool(run.record.imported and run.record.imported.bilinear)
        self.suits_workers = engine.name == "onnx" and self.weights_path.stat().st_size < _MOST_BYTES_FOR_WORKERS
        self._net = self._open(checkpoint)
        # Only where an image takes one pass, of the whole of it.
        if run.record.recipe.prediction == "resized" and not (self.samples and self._has_uncertainty):
            with self._net.held() as net:
                self.batch_size = net.batch_size

    def _open(self, checkpoint: Checkpoint) -> SharedNet:
        return SharedNet(self.engine, self.run.folder / DEPLOY_NET, checkpoint)

    @property
    def identity(self) -> str:
        files = b"".join(path.read_bytes() for path in self._net.files())
        # Only what departs from the usual is added, so that stored outputs keep their model.
        settings = (self.samples, self._seed, *self._deployment.edited_ratios, *["bilinear"] * self._is_bilinear)
        return digest(files + repr(settings).encode())

    def segment(self, image: NDArray[np.uint8]) -> Result:
        if not self.samples:
            return _result(image, self._forward(self._blob(image))[0, IRIS_CLASS])
        inputs = image_input(self._blob(image))
        with self._net.held() as net:
            probability, variance = sample_iris(net, inputs, self._deployment.dropouts, self.samples, self._seed)
        return _result(image, probability, variance if self._has_uncertainty else None)

    def segment_batch(self, images: Sequence[NDArray[np.uint8]]) -> Iterator[Result]:
        if self.batch_size == 1 or not images:
            return super().segment_batch(images)
        masks = dropout_masks(self._deployment.dropouts, self._seed, sample=0)
        with self._net.held() as net:
            outputs = net.forward_each([image_input(self._blob(image)) | masks for image in images])
        return (_result(image, output[0, IRIS_CLASS]) for image, output in zip(images, outputs, strict=True))

    def mismatch(self, image: NDArray[np.uint8]) -> str:
        is_other_spectrum = image.ndim == 3 and not (self.run.record.data.colour or self.run.record.imported)
        return "a colour image, but the model was trained on grey ones" if is_other_spectrum else ""

    def close(self) -> None:
        self._net.close()

    def _blob(self, image: NDArray[np.uint8]) -> NDArray[np.uint8]:
        # SegNet's forks shrink bilinearly too, and their nets learned from the aliasing.
        fitted = np.asarray(cv2.resize(image, self._deployment.size), np.uint8) if self._is_bilinear else image
        return to_blob(fitted, self._deployment.size)

    def _forward(self, blob: NDArray[np.uint8]) -> Floats:
        return self._net.forward(image_input(blob))


def _result(image: NDArray[np.uint8], probability: Floats, variance: Floats | None = None) -> Result:
    size = Size.of(image)
    probability = _resize(probability, size)
    return Result(image, probability > 0.5, probability, None if variance is None else _resize(variance, size))


def _resize(plane: Floats, size: Size) -> Floats:
    return np.asarray(cv2.resize(plane, size, interpolation=cv2.INTER_LINEAR), np.float32)
