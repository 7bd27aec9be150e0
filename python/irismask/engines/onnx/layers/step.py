"""What a layer's translation is given. The layer's name is put before its errors."""

from dataclasses import dataclass

from irismask.caffeio.caffe_pb2 import TRAIN, LayerParameter
from irismask.caffeio.weights import Weights, check_weights
from irismask.engines.base import Floats, Shape
from irismask.engines.checks import axis_of, require
from irismask.engines.onnx.graph import Attribute, OnnxGraph, Tensor


@dataclass
class Step:
    layer: LayerParameter
    bottoms: list[Tensor]
    graph: OnnxGraph
    weights: Weights
    blob_shapes: tuple[Shape, ...] = ()

    @property
    def x(self) -> Tensor:
        return self.bottoms[0]

    @property
    def image(self) -> Tensor:
        require(len(self.x.shape) == 4, f"its bottom must have four axes, but has shape {self.x.shape}.")
        return self.x

    @property
    def training(self) -> bool:
        return self.layer.HasField("phase") and self.layer.phase == TRAIN

    def axis(self, axis: int) -> int:
        return axis_of(self.x.shape, axis)

    def blobs(self, *shapes: Shape) -> list[Floats]:
        """The layer's weights, which must have these shapes."""
        name, self.blob_shapes = self.layer.name, shapes
        found = self.weights.get(name, [])
        check_weights({name: found}, {name: shapes})
        return found

    def infer(self, operator: str, *inputs: Tensor, outputs: int = 1, **attributes: Attribute) -> list[Tensor]:
        """Add a node that may change the shape."""
        tops = self.graph.infer(operator, *inputs, outputs=outputs, **attributes)
        whole = all(isinstance(side, int) and side > 0 for top in tops for side in top.shape)
        require(whole, f"its settings leave nothing of its bottom, of shape {self.x.shape}.")
        return tops
