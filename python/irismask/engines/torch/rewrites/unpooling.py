"""SegNet's unpooling, which a prototxt spells out in stock layers, as one scatter."""

import math
from dataclasses import dataclass

from torch import Tensor

from irismask.caffeio.caffe_pb2 import EltwiseParameter
from irismask.engines.torch.building import STOP_GRADIENT
from irismask.engines.torch.graph import Graph, Node, Value
from irismask.engines.torch.layers.operation import Shape
from irismask.engines.torch.layers.pooling import MaxPooling

HALVING = MaxPooling(kernel=2, stride=2, pad=0)
_NUMBERING = MaxPooling(kernel=1, stride=1, pad=0)


class _MismatchError(Exception):
    pass


@dataclass(frozen=True)
class IntegerHalving:
    """A 2×2 pooling whose indices stay integers."""

    def __call__(self, x: Tensor) -> tuple[Tensor, Tensor]:
        return HALVING.with_integer_indices(x)


@dataclass(frozen=True)
class _Unpooling:
    size: Shape

    def __call__(self, values: Tensor, indices: Tensor) -> Tensor:
        # Not `max_unpool2d`, whose gradient leaves channels-last order and is several times slower for it.
        batch, channels = values.shape[:2]
        values, indices = (x.permute(0, 2, 3, 1).flatten(1, 2) for x in (values, indices))
        pixels = values.new_zeros(batch, math.prod(self.size), channels).scatter_(1, indices, values)
        return pixels.view(batch, *self.size, channels).permute(0, 3, 1, 2)


def fuse_unpooling(graph: Graph) -> None:
    """The layers that it replaces stay in the graph, for any other reader."""
    for node in list(graph.nodes):
        try:
            values, pooling = _match(graph, node)
        except _MismatchError:
            continue
        run = _Unpooling(node.outputs[0].shape[2:])
        inputs = [values, _integer_indices(graph, pooling)]
        graph.nodes[graph.nodes.index(node)] = Node.derived("Unpooling", node.layer.name, run, inputs, node.outputs)


def _integer_indices(graph: Graph, pooling: Node) -> Value:
    if pooling.run == HALVING:
        floats = pooling.outputs[1]
        pooling.run, pooling.outputs[1] = IntegerHalving(), Value(floats.name, floats.shape)
        cast = Node.derived("Float", pooling.layer.name, Tensor.float, pooling.outputs[1:], [floats])
        graph.nodes.insert(graph.nodes.index(pooling) + 1, cast)
    return pooling.outputs[1]


def _match(graph: Graph, product: Node) -> tuple[Value, Node]:
    """Match enlarge(values) × max(0, 1 − |enlarge(indices) − grid|). Return the values, and the indices' pooling."""
    _expect(product.layer.eltwise_param.operation == EltwiseParameter.PROD and len(product.inputs) == 2)
    values = _before_enlarging(graph, product.inputs[0])
    match = _made_by(graph, product.inputs[1], "ReLU", may_stop=True)
    closeness = _made_by(graph, match.inputs[0], "Power")
    distance = _made_by(graph, closeness.inputs[0], "ReLU")
    difference = _made_by(graph, distance.inputs[0], "Eltwise")
    line = closeness.layer.power_param
    _expect(match.layer.relu_param.negative_slope == 0 and (line.power, line.scale, line.shift) == (1, -1, 1))
    _expect(distance.layer.relu_param.negative_slope == -1 and list(difference.layer.eltwise_param.coeff) == [1, -1])
    indices = _before_enlarging(graph, difference.inputs[0])
    pooling, numbering = _indices_of(graph, indices), _indices_of(graph, difference.inputs[1])
    _expect(pooling.run in (HALVING, IntegerHalving()) and numbering.run == _NUMBERING)
    _expect(values.shape == indices.shape and pooling.inputs[0].shape == product.outputs[0].shape)
    return values, pooling


def _before_enlarging(graph: Graph, value: Value) -> Value:
    """Match the layers that repeat each element 2×2, by the shapes that they give."""
    crop = _made_by(graph, value, "Crop")
    planes = _made_by(graph, crop.inputs[0], "Reshape")
    rows = _made_by(graph, planes.inputs[0], "Tile")
    columns = _made_by(graph, rows.inputs[0], "Tile")
    axis = _made_by(graph, columns.inputs[0], "Reshape")
    source = axis.inputs[0]
    _expect(len(source.shape) == 4 and not any(crop.layer.crop_param.offset))
    batch, channels, height, width = source.shape
    _expect(
        [node.outputs[0].shape for node in (axis, columns, rows, planes)]
        == [(batch, channels, *sides) for sides in _enlarging_sides(height, width)]
    )
    return source


def _enlarging_sides(height: int, width: int) -> list[Shape]:
    return [(height, width, 1), (height, width, 2), (height, 2 * width, 2), (2 * height, 2 * width)]


def _indices_of(graph: Graph, value: Value) -> Node:
    node = graph.producer(value)
    if node and node.layer.type == "Float":
        value = node.inputs[0]
    pooling = _made_by(graph, value, "Pooling")
    _expect(pooling.outputs[1:] == [value])
    return pooling


def _made_by(graph: Graph, value: Value, kind: str, *, may_stop: bool = False) -> Node:
    node = graph.producer(value)
    if node and may_stop and node.layer.type == STOP_GRADIENT:
        node = graph.producer(node.inputs[0])
    if node is None or node.layer.type != kind:
        raise _MismatchError
    return node


def _expect(condition: bool) -> None:
    if not condition:
        raise _MismatchError
