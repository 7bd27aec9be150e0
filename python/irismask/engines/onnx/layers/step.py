"""What a layer's translation is given. The layer's name is put before its errors."""

from dataclasses import dataclass

from irismask.caffeio.weights import Weights, check_weights
from irismask.engines.base import Floats, Shape
from irismask.engines.layers import PlacedLayer
from irismask.engines.onnx.graph import OnnxGraph, Tensor


@dataclass
class Step(PlacedLayer):
    inputs: list[Tensor]
    graph: OnnxGraph
    weights: Weights
    may_tile: bool = False
    blob_shapes: tuple[Shape, ...] = ()

    @property
    def x(self) -> Tensor:
        return self.inputs[0]

    def blobs(self, *shapes: Shape) -> list[Floats]:
        """The layer's weights, which must have these shapes."""
        name, self.blob_shapes = self.layer.name, shapes
        found = self.weights.get(name, [])
        check_weights({name: found}, {name: shapes})
        return found
