"""Walking back through a pattern of layers."""

from irismask.engines.torch.building import STOP_GRADIENT
from irismask.engines.torch.graph import Graph, Node, Value


class MismatchError(Exception):
    pass


def made_by(graph: Graph, value: Value, kind: str, *, may_stop: bool = False) -> Node:
    node = graph.producer(value)
    if node and may_stop and node.layer.type == STOP_GRADIENT:
        node = graph.producer(node.inputs[0])
    if node is None or node.layer.type != kind:
        raise MismatchError
    return node


def expect(condition: bool) -> None:
    if not condition:
        raise MismatchError
