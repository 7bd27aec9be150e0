"""BatchNorm and Scale as one node, joined with their readers where that spares writing the normalised map."""

from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor

from irismask.engines.torch.graph import Graph, Node
from irismask.engines.torch.kernels.moments import moments
from irismask.engines.torch.layers.convolution import Convolution
from irismask.engines.torch.layers.normalisation import BatchNorm, Scale
from irismask.engines.torch.rewrites.unpooling import integer_halving


def fuse_batch_norms(graph: Graph, *, with_readers: bool) -> None:
    for node in list(graph.nodes):
        if isinstance(node.run, BatchNorm) and (reader := graph.sole_reader(node)) and (scale := channel_scale(reader)):
            norm = _ScaledNorm(node.run, *scale)
            fused = graph.fuse([node, reader], "BatchNorm", norm)
            if with_readers and not node.run.uses_stored:
                _join_readers(graph, fused, norm)


def channel_scale(node: Node) -> tuple[Tensor, Tensor] | None:
    """The factor and the shift, if the node is a Scale that has its own for each channel."""
    scale = node.run
    if isinstance(scale, Scale) and scale.factor is not None and scale.axis == scale.factor.ndim == 1:
        return scale.factor, torch.zeros_like(scale.factor) if scale.shift is None else scale.shift
    return None


@dataclass(frozen=True)
class _ScaledNorm:
    norm: BatchNorm
    factor: Tensor
    shift: Tensor

    def __call__(self, x: Tensor) -> Tensor:
        return self.norm(x, self.factor, self.shift)

    def mean_and_slope(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """The node's output would be (x − mean) × slope + shift."""
        mean, variance = moments(x)
        self.norm.gather(mean, variance)
        return mean, self.factor * (variance + self.norm.eps).rsqrt()


def _join_readers(graph: Graph, node: Node, norm: _ScaledNorm) -> None:
    reader = graph.sole_reader(node)
    if reader is None:
        return
    if isinstance(reader.run, Convolution) and reader.run.is_pointwise:
        graph.fuse([node, reader], "BatchNormConvolution", partial(_norm_then_pointwise, norm, reader.run))
    elif reader.layer.type == "ReLU" and reader.layer.relu_param.negative_slope == 0:
        pooling = graph.sole_reader(reader)
        if pooling and pooling.run == integer_halving:
            graph.fuse([node, reader, pooling], "BatchNormReLUPooling", partial(_norm_then_relu_pooling, norm))


def _norm_then_pointwise(norm: _ScaledNorm, convolution: Convolution, x: Tensor) -> Tensor:
    """The normalisation goes into the 1×1 convolution's weights, afresh for each image."""
    mean, slope = norm.mean_and_slope(x)
    weight, bias = convolution.weight.flatten(1), convolution.bias
    offset = weight @ (norm.shift - mean * slope) + (0 if bias is None else bias)
    return torch.nn.functional.linear(x.permute(0, 2, 3, 1), weight * slope, offset).permute(0, 3, 1, 2)


def _norm_then_relu_pooling(norm: _ScaledNorm, x: Tensor) -> tuple[Tensor, Tensor]:
    """Normalising and ReLU keep each window's order, so pooling can come first and leave them a quarter of the map."""
    factor = norm.factor.detach()[:, None, None]
    if not factor.all():
        return integer_halving(norm(x).relu())
    mean, slope = (part[:, None, None] for part in norm.mean_and_slope(x))
    if (factor < 0).any():
        sign = factor.sign()
        x, mean, slope = x * sign, mean * sign, slope * sign
    winners, indices = integer_halving(x)
    values = ((winners - mean) * slope).add_(norm.shift[:, None, None]).relu_()
    # Where ReLU would have made a whole window 0, its first element wins.
    height, width = x.shape[2:]
    firsts = torch.arange(0, height * width, 2 * width)[:, None] + torch.arange(0, width, 2)
    return values, torch.where(values > 0, indices, firsts)
