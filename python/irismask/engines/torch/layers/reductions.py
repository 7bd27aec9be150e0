"""Layers that sum over an image."""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from irismask.caffeio.caffe_pb2 import ReductionParameter
from irismask.engines.torch.layers.operation import Operation, Setup

_TERMS: dict[int, Callable[[Tensor], Tensor]] = {
    ReductionParameter.ASUM: torch.abs,
    ReductionParameter.SUMSQ: torch.square,
}


def reduction(setup: Setup) -> Operation:
    settings, shape = setup.layer.reduction_param, setup.bottoms[0]
    axis = setup.axis(settings.axis)
    factor = settings.coeff / (math.prod(shape[axis:]) if settings.operation == settings.MEAN else 1)
    terms = _TERMS.get(settings.operation, lambda x: x)
    return Operation(lambda x: terms(x.float()).flatten(axis).sum(-1) * factor, [shape[:axis]])


def mvn(setup: Setup) -> Operation:
    settings = setup.layer.mvn_param
    axes = (1, 2, 3) if settings.across_channels else (2, 3)

    def run(x: Tensor) -> Tensor:
        centred = x - x.mean(axes, keepdim=True)
        variance = centred.square().mean(axes, keepdim=True)
        divisor = variance.detach().sqrt() + settings.eps
        # Caffe's gradient takes the divisor for the deviation itself, as if eps were 0.
        return centred / (divisor + (variance - variance.detach()) / (2 * divisor))

    return Operation(run, [setup.image()])
