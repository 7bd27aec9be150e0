"""Each convolution in its fastest form, on channels-last maps."""

import math
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor

from irismask.engines.base import Shape
from irismask.engines.torch.graph import Graph, Node
from irismask.engines.torch.kernels import dft, narrow, single_channel, wide
from irismask.engines.torch.layers.convolution import Convolution, Deconvolution
from irismask.engines.torch.layers.normalisation import LocalResponseNorm

_COLOURS = 3
_VECTOR_LANES = 16
_MANY_WEIGHTS = 1 << 20

_Map = Callable[[Tensor], Tensor]


def choose_convolutions(graph: Graph, *, on_cpu: bool, cpu_kernels: bool) -> None:
    for node in list(graph.nodes):
        run = node.run
        if isinstance(run, Deconvolution):
            is_wide = on_cpu and _is_wide(run.of, node.inputs[0].shape)
            node.run = partial(wide.deconvolve, of=run.of) if is_wide else _direct(run, run.of)
        elif isinstance(run, Convolution) and on_cpu and _is_wide(run, node.outputs[0].shape):
            node.run = partial(wide.convolve, of=run)
        elif isinstance(run, Convolution):
            node.run = chosen = _cheapest(run, node.outputs[0].shape) if cpu_kernels else _direct(run, run)
            if cpu_kernels and node.inputs[0].shape[1] == _COLOURS and run.is_dense:
                _fold_grey(graph, node, run, chosen)


def _is_wide(of: Convolution, smaller_map: Shape) -> bool:
    pixels = smaller_map[0] * math.prod(smaller_map[2:])
    is_plain = of.groups == 1 and of.dilation == (1, 1)
    return is_plain and of.weight.numel() >= _MANY_WEIGHTS and pixels * 4 <= len(of.weight)


def _cheapest(of: Convolution, top: Shape) -> _Map:
    outputs, inputs, kernel, _ = of.weight.shape
    if not of.is_dense or kernel == 1:
        return _direct(of, of)
    if outputs * kernel <= _VECTOR_LANES:
        return lambda x: narrow.convolve(_channels_last(x), of.weight, of.bias, of.pad[0])
    cost, tile = dft.cheapest_tile(inputs, top, kernel)
    if cost >= math.prod(top) * inputs * kernel**2:
        return _direct(of, of)
    of.weight.data = dft.laid_out(of.weight.data)
    return lambda x: dft.convolve(x, of.weight, of.bias, of.pad[0], tile)


def _direct(run: _Map, of: Convolution) -> _Map:
    of.weight.data = _channels_last(of.weight.data)
    return lambda x: run(_channels_last(x))


def _channels_last(x: Tensor) -> Tensor:
    # Not `contiguous`, which leaves a one-channel map's strides to be read as channels-first.
    _, channels, _, width = x.shape
    if x.stride()[1:] == (1, width * channels, channels):
        return x
    return x.clone(memory_format=torch.channels_last)


def _fold_grey(graph: Graph, node: Node, convolution: Convolution, in_colour: _Map) -> None:
    before = graph.producer(node.inputs[0])
    # Equal channels stay equal only under an LRN whose window covers them all from each of them.
    if (
        before
        and isinstance(before.run, LocalResponseNorm)
        and before.run.size // 2 >= _COLOURS - 1
        and graph.sole_reader(before) is node
    ):
        graph.fuse([before, node], "GreyConvolution", partial(_convolve_grey, before.run, convolution, in_colour))
    else:
        graph.fuse([node], "GreyConvolution", partial(_convolve_grey, None, convolution, in_colour))


def _convolve_grey(lrn: LocalResponseNorm | None, of: Convolution, in_colour: _Map, x: Tensor) -> Tensor:
    """Three equal channels are one channel under the sum of their kernels. Each image is looked at."""
    grey = x[:, :1]
    if x.requires_grad or not torch.equal(x, grey.expand_as(x)):
        return in_colour(lrn(x) if lrn else x)
    if lrn:
        grey = lrn.divide(grey, _COLOURS * grey.square())
    return single_channel.convolve(grey, of.weight.sum(1, keepdim=True), of.bias, of.pad[0])
