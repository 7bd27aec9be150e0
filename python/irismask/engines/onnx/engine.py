"""The onnx engine's entry points."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from irismask.caffeio.weights import Weights
from irismask.engines import ONNX_ONLY_PREDICTS
from irismask.engines.base import Device, Floats, Net, TrainingJob
from irismask.engines.checks import check_input
from irismask.engines.onnx import runtime
from irismask.engines.onnx.graph import OnnxGraph
from irismask.engines.onnx.translation import translate
from irismask.errors import IrisMaskError, UsageError


class OnnxEngine:
    name = "onnx"

    @property
    def device(self) -> Device:
        return Device(threads=runtime.thread_count())

    def describe(self) -> str:
        return f"ONNX Runtime {runtime.VERSION}, {self.device}"

    def train(self, job: TrainingJob) -> None:
        raise UsageError(ONNX_ONLY_PREDICTS)

    def open(self, deploy: Path, weights: Weights) -> OnnxNet:
        return OnnxNet(translate(deploy, weights, may_tile=True))


class _Stage:
    def __init__(self, graph: OnnxGraph) -> None:
        self.inputs, self._outputs = ([x.name for x in each] for each in (graph.inputs, graph.outputs))
        self._large_weights = graph.large_weights()
        self._session = runtime.Session(graph.model(self._large_weights).SerializeToString())

    def run(self, values: Mapping[str, Floats]) -> dict[str, Floats]:
        outputs = self._session.run({name: values[name] for name in self.inputs} | self._large_weights)
        return dict(zip(self._outputs, outputs, strict=True))


class OnnxNet(Net):
    passes_may_overlap = True

    def __init__(self, graph: OnnxGraph) -> None:
        self._stages = [_Stage(stage) for stage in graph.stages()]
        # Caffe's inputs hold zeros until they are set.
        self._inputs = {x.name: np.zeros(x.shape, np.float32) for x in graph.inputs}
        self._shared: dict[str, Floats] = {}

    def forward(self, inputs: Mapping[str, Floats]) -> Floats:
        if not self._stages:
            raise IrisMaskError("This net is closed. Open it again.")
        *prefix, last = self._stages
        # New dictionaries for each pass, so that threads which give every input can share the net.
        self._inputs = values = self._inputs | {name: self._checked(name, array) for name, array in inputs.items()}
        for stage in prefix:
            # Monte Carlo samples leave the image out, and share all that comes before their first mask.
            if stage.inputs[0] in inputs or not (shared := self._shared):
                self._shared = {}
                self._shared = shared = stage.run(values)
            values = values | shared
        (output,) = last.run(values).values()
        return output

    def weights(self) -> Weights:
        raise UsageError(ONNX_ONLY_PREDICTS)

    def close(self) -> None:
        self._stages, self._shared = [], {}

    def _checked(self, name: str, array: Floats) -> Floats:
        """A copy, since the caller may change the array before a pass that leaves it out."""
        check_input(name, array, self._inputs)
        return array.astype(np.float32, order="C")
