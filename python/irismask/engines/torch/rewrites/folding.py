"""At inference, the linear layers after a convolution become part of its weights."""

from dataclasses import replace

import torch
from torch import Tensor

from irismask.engines.torch.graph import Graph, Node
from irismask.engines.torch.layers.convolution import Convolution
from irismask.engines.torch.layers.normalisation import BatchNorm
from irismask.engines.torch.rewrites.batch_norm import channel_scale


def fold_linear_layers(graph: Graph) -> None:
    for node in list(graph.nodes):
        while node in graph.nodes and isinstance(node.run, Convolution) and (reader := graph.sole_reader(node)):
            folded = _fold(node.run, reader)
            if folded is None:
                break
            node = graph.fuse([node, reader], "Convolution", folded)


def _fold(first: Convolution, reader: Node) -> Convolution | None:
    weight, then = first.weight, reader.run
    bias = weight.new_zeros(len(weight)) if first.bias is None else first.bias

    def scaled(factor: Tensor, shift: Tensor) -> Convolution:
        return replace(first, weight=weight * factor.view(-1, 1, 1, 1), bias=bias * factor + shift)

    if isinstance(then, BatchNorm) and then.uses_stored:
        mean, variance = then.stored()
        factor = (variance + then.eps).rsqrt()
        return scaled(factor, -mean * factor)
    if scale := channel_scale(reader):
        return scaled(*scale)
    if isinstance(then, Convolution) and then.is_pointwise and first.groups == 1 and len(then.weight) <= len(weight):
        # In float64, which no device rounds to fewer bits.
        mixing = then.weight.flatten(1).double()
        mixed_bias = (mixing @ bias.double()).float() + (0 if then.bias is None else then.bias)
        return replace(first, weight=torch.tensordot(mixing, weight.double(), 1).float(), bias=mixed_bias)
    return None
