"""SegNet's unpooling, which a prototxt spells out in stock layers, as one scatter."""

import math
from functools import partial

from torch import Tensor

from irismask.caffeio.caffe_pb2 import EltwiseParameter
from irismask.engines.base import Shape
from irismask.engines.torch.graph import Graph, Node, Value
from irismask.engines.torch.layers.pooling import MaxPooling
from irismask.engines.torch.rewrites.enlarging import before_enlarging
from irismask.engines.torch.rewrites.matching import MismatchError, expect, made_by

_HALVING = MaxPooling(kernel=2, stride=2, pad=0)
_NUMBERING = MaxPooling(kernel=1, stride=1, pad=0)
integer_halving = _HALVING.with_integer_indices


def _unpool(size: Shape, values: Tensor, indices: Tensor) -> Tensor:
    # Not `max_unpool2d`, whose gradient leaves channels-last order and is several times slower for it.
    batch, channels = values.shape[:2]
    values, indices = (x.permute(0, 2, 3, 1).flatten(1, 2) for x in (values, indices))
    pixels = values.new_zeros(batch, math.prod(size), channels).scatter_(1, indices, values)
    return pixels.view(batch, *size, channels).permute(0, 3, 1, 2)


def fuse_unpooling(graph: Graph) -> None:
    """The layers that it replaces stay in the graph, for any other reader."""
    for node in list(graph.nodes):
        try:
            values, pooling = _match(graph, node)
        except MismatchError:
            continue
        run = partial(_unpool, node.outputs[0].shape[2:])
        inputs = [values, _integer_indices(graph, pooling)]
        graph.nodes[graph.nodes.index(node)] = Node.derived("Unpooling", node.layer.name, run, inputs, node.outputs)


def _integer_indices(graph: Graph, pooling: Node) -> Value:
    if pooling.run == _HALVING:
        floats = pooling.outputs[1]
        pooling.run, pooling.outputs[1] = integer_halving, Value(floats.name, floats.shape)
        cast = Node.derived("Float", pooling.layer.name, Tensor.float, pooling.outputs[1:], [floats])
        graph.nodes.insert(graph.nodes.index(pooling) + 1, cast)
    return pooling.outputs[1]


def _match(graph: Graph, product: Node) -> tuple[Value, Node]:
    """Match enlarge(values) × max(0, 1 − |enlarge(indices) − grid|). Return the values, and the indices' pooling."""
    expect(product.layer.eltwise_param.operation == EltwiseParameter.PROD and len(product.inputs) == 2)
    values = before_enlarging(graph, product.inputs[0])
    match = made_by(graph, product.inputs[1], "ReLU", may_stop=True)
    closeness = made_by(graph, match.inputs[0], "Power")
    distance = made_by(graph, closeness.inputs[0], "ReLU")
    difference = made_by(graph, distance.inputs[0], "Eltwise")
    line = closeness.layer.power_param
    expect(match.layer.relu_param.negative_slope == 0 and (line.power, line.scale, line.shift) == (1, -1, 1))
    expect(distance.layer.relu_param.negative_slope == -1 and list(difference.layer.eltwise_param.coeff) == [1, -1])
    indices = before_enlarging(graph, difference.inputs[0])
    pooling, numbering = _indices_of(graph, indices), _indices_of(graph, difference.inputs[1])
    expect(pooling.run in (_HALVING, integer_halving) and numbering.run == _NUMBERING)
    expect(values.shape == indices.shape and pooling.inputs[0].shape == product.outputs[0].shape)
    return values, pooling


def _indices_of(graph: Graph, value: Value) -> Node:
    node = graph.producer(value)
    if node and node.layer.type == "Float":
        value = node.inputs[0]
    pooling = made_by(graph, value, "Pooling")
    expect(pooling.outputs[1:] == [value])
    return pooling
