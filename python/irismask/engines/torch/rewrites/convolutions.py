"""Each convolution in its fastest form, on channels-last maps."""

import math
from collections.abc import Callable
from functools import partial
from operator import itemgetter

import torch
from torch import Tensor

from irismask.engines.base import Shape
from irismask.engines.dft import cheapest_tile
from irismask.engines.torch.deploy import BATCH_SIZE
from irismask.engines.torch.graph import Graph, Node
from irismask.engines.torch.kernels import dft, narrow, single_channel, wide, winograd
from irismask.engines.torch.layers.convolution import Convolution, Deconvolution
from irismask.engines.torch.layers.normalisation import LocalResponseNorm

_COLOURS = 3
_VECTOR_LANES = 16
_MANY_WEIGHTS = 1 << 20
_MOST_PLANE_WEIGHTS = {True: 1 << 25, False: 1 << 27}
"""In training, and in predicting, which holds no gradient of them. The latter takes in the FCN's 7×7 layer."""
# In multiply-adds: fetching a weight from memory, and making one of Winograd's.
_READING, _TRANSFORMING = 15, 40
# How many times as fast they are in bfloat16.
_MIXED_DIRECT, _MIXED_DFT, _MIXED_WINOGRAD = 2, 1.5, 1.8

_Map = Callable[[Tensor], Tensor]


def choose_convolutions(graph: Graph, *, training: bool, on_cpu: bool, mixed: bool) -> None:
    for node in list(graph.nodes):
        run = node.run
        if not isinstance(run, Convolution | Deconvolution):
            continue
        of = run.of if isinstance(run, Deconvolution) else run
        # The smaller of its two maps, where there is a stride.
        coarse = (node.outputs if run is of else node.inputs)[0].shape
        node.run = chosen = _cheapest(run, of, coarse, training, mixed) if on_cpu else _direct(run, of)
        node.shares_weights = on_cpu and _is_wide(of, coarse)
        if on_cpu and run is of and node.inputs[0].shape[1] == _COLOURS and of.is_dense:
            _fold_grey(graph, node, of, chosen)


def _is_wide(of: Convolution, coarse: Shape) -> bool:
    pixels = coarse[0] * math.prod(coarse[2:])
    is_plain = of.groups == 1 and of.dilation == (1, 1)
    return is_plain and of.weight.numel() >= _MANY_WEIGHTS and pixels * 2 <= len(of.weight)


def _cheapest(run: _Map, of: Convolution, coarse: Shape, training: bool, mixed: bool) -> _Map:
    """By counting multiply-adds and not by timing, so that results repeat."""
    outputs, inputs, kernel, _ = of.weight.shape
    is_transposed, is_wide = run is not of, _is_wide(of, coarse)
    is_dense = of.is_dense and kernel > 1 and not is_transposed
    if is_dense and outputs * kernel <= _VECTOR_LANES:
        return lambda x: narrow.convolve(_channels_last(x), of.weight, of.bias, of.pad[0])
    reading = _READING / (BATCH_SIZE if is_wide and not training else 1)
    cost = of.weight.numel() * (math.prod(coarse) / outputs + reading)
    forms: list[tuple[float, Callable[[], _Map]]]
    if is_wide:
        forms = [(cost, lambda: partial(wide.deconvolve if is_transposed else wide.convolve, of=of))]
    else:
        idle_lanes = max(_VECTOR_LANES / inputs, 1) if is_transposed else 1
        forms = [(cost * idle_lanes / _MIXED_DIRECT**mixed, partial(_direct, run, of))]
    if is_dense:
        cost, tile = cheapest_tile(inputs, coarse, kernel)
        forms.append((cost / _MIXED_DFT**mixed, partial(_by_dft, of, tile)))
    for plan in _winograd_plans(of, is_transposed, mixed):
        if plan.weights <= _MOST_PLANE_WEIGHTS[training]:
            cost = plan.cost(coarse) + plan.weights * (reading + _TRANSFORMING * training)
            speed = _MIXED_WINOGRAD if plan.dtype == torch.bfloat16 else 1
            forms.append((cost / speed, partial(_by_winograd, of, plan, training)))
    return min(forms, key=itemgetter(0))[1]()


def _winograd_plans(of: Convolution, is_transposed: bool, mixed: bool) -> list[winograd.Plan]:
    # With a stride, planes in bfloat16 save too little to beat a direct convolution.
    dtypes = [torch.float32, torch.bfloat16] if mixed and of.is_dense else [torch.float32]
    return [
        winograd.Plan(of.weight.shape, of.stride[0], of.pad[0], sides, is_transposed, dtype)
        for dtype in dtypes
        for sides in winograd.tiles(of.weight.shape[2], of.stride[0], dtype)
        if of.is_square
    ]


def _by_dft(of: Convolution, tile: tuple[int, int]) -> _Map:
    of.weight.data = _taps_first(of.weight.data)
    return lambda x: dft.convolve(x, of.weight, of.bias, of.pad[0], tile)


def _by_winograd(of: Convolution, plan: winograd.Plan, training: bool) -> _Map:
    if not training:
        return partial(winograd.convolve, planes=winograd.kernel_planes(of.weight, plan), bias=of.bias, plan=plan)
    of.weight.data = _taps_first(of.weight.data)
    return lambda x: winograd.convolve(x, winograd.kernel_planes(of.weight, plan), of.bias, plan)


def _taps_first(weight: Tensor) -> Tensor:
    """The same weights, stored in the order in which the transforms read them."""
    return weight.permute(2, 3, 1, 0).contiguous().permute(3, 2, 0, 1)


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
