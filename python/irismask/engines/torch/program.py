"""Running a graph's nodes."""

from collections.abc import Collection, Container, Sequence

import torch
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


def run_together(nodes: Sequence[Node], passes: Sequence[dict[Value, Tensor]], keep: Collection[Value]) -> None:
    """Run several passes, which make one batch only for the nodes that share their weights.

    Elsewhere each runs alone, so its maps stay in the cache and a batch norm sees only its own image.
    """
    start = 0
    for end in [*(place for place, node in enumerate(nodes) if node.shares_weights), len(nodes)]:
        needed = {*keep, *(value for node in nodes[end:] for value in node.inputs)}
        for values in passes:
            run_nodes(nodes[start:end], values, needed)
        for node in nodes[end : (start := end + 1)]:
            (bottom,), (top,) = node.inputs, node.outputs
            (batch,) = _run(node, {bottom: torch.cat([values[bottom] for values in passes])})
            for values, part in zip(passes, batch.chunk(len(passes)), strict=True):
                values[top] = part


def _run(node: Node, values: dict[Value, Tensor]) -> Sequence[Tensor]:
    try:
        result = node.run(*(values[value] for value in node.inputs))
    except RuntimeError as error:
        raise IrisMaskError(f"Layer {node.layer.name} ({node.layer.type}) failed: {error}") from error
    return [result] if isinstance(result, Tensor) else result
