"""A net as a graph in which every value is written once, so that in-place layers need no care."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor

from irismask.caffeio.caffe_pb2 import LayerParameter, ParamSpec
from irismask.caffeio.weights import Weights, check_weights
from irismask.engines.base import Shape
from irismask.engines.torch.layers.operation import Forward, Stream


@dataclass(frozen=True, eq=False)
class Value:
    name: str
    shape: Shape


@dataclass(eq=False)
class Node:
    layer: LayerParameter
    run: Forward
    inputs: list[Value]
    outputs: list[Value]
    """What `run` returns beyond these is dropped."""
    shares_weights: bool = False
    """Much of its time goes to reading its weights, and it treats each image of a batch alone."""

    @classmethod
    def derived(cls, kind: str, name: str, run: Forward, inputs: Sequence[Value], outputs: Sequence[Value]) -> Node:
        """A node that no prototxt holds."""
        return cls(LayerParameter(name=name, type=kind), run, list(inputs), list(outputs))


@dataclass
class Graph:
    nodes: list[Node] = field(default_factory=list)
    inputs: list[Value] = field(default_factory=list)
    streams: dict[Value, Stream] = field(default_factory=dict)
    blobs: dict[str, list[Tensor]] = field(default_factory=dict)
    multipliers: dict[Tensor, ParamSpec] = field(default_factory=dict)
    """Every blob, in the order of a solver state's history."""
    last_pass_only: list[Tensor] = field(default_factory=list)
    results: dict[Value, float] = field(default_factory=dict)
    """In training the losses with their weights; otherwise the last layer's first top."""

    def weights(self) -> Weights:
        return {name: [blob.detach().cpu().numpy().copy() for blob in blobs] for name, blobs in self.blobs.items()}

    def load(self, weights: Weights, *, partly: bool = False) -> None:
        """`partly` passes over the layers that either side lacks, as `caffe train -weights` does."""
        layers = self.blobs
        if partly:
            layers = {name: blobs for name, blobs in layers.items() if name in weights}
            weights = {name: weights[name] for name in layers}
        check_weights(weights, {name: [blob.shape for blob in blobs] for name, blobs in layers.items()})
        for name, blobs in layers.items():
            for blob, array in zip(blobs, weights[name], strict=True):
                blob.detach().copy_(torch.tensor(array))

    def producer(self, value: Value) -> Node | None:
        return next((node for node in self.nodes if value in node.outputs), None)

    def sole_reader(self, node: Node) -> Node | None:
        """The next node, if nothing else needs this one's first output."""
        readers = [other for other in self.nodes for value in other.inputs if value is node.outputs[0]]
        return readers[0] if len(readers) == 1 and node.outputs[0] not in self.results else None

    def fuse(self, chain: Sequence[Node], kind: str, run: Forward) -> Node:
        """Put one node in the place of a chain of sole readers."""
        fused = Node.derived(kind, chain[0].layer.name, run, chain[0].inputs, chain[-1].outputs)
        self.nodes = [fused if node is chain[-1] else node for node in self.nodes if node not in chain[:-1]]
        return fused
