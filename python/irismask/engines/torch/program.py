"""Running a graph's nodes."""

from collections.abc import Container, Sequence

from torch import Tensor

from irismask.engines.torch.graph import Node, Value
from irismask.errors import IrisMaskError


def run_nodes(nodes: Sequence[Node], values: dict[Value, Tensor], keep: Container[Value]) -> None:
    """Add the nodes' outputs to `values`, and drop each value after its last use unless it is in `keep`."""
    last_use = {value: node for node in nodes for value in (*node.inputs, *node.outputs)}
    for node in nodes:
        values.update(zip(node.outputs, _run(node, values), strict=False))
        for value in (*node.inputs, *node.outputs):
            if last_use[value] is node and value not in keep:
                values.pop(value, None)


def _run(node: Node, values: dict[Value, Tensor]) -> Sequence[Tensor]:
    try:
        result = node.run(*(values[value] for value in node.inputs))
    except RuntimeError as error:
        raise IrisMaskError(f"Layer {node.layer.name} ({node.layer.type}) failed: {error}") from error
    return [result] if isinstance(result, Tensor) else result
