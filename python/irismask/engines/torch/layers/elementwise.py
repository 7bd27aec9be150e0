"""Layers that treat each element alone."""

from functools import reduce

import torch
from torch import Tensor
from torch.nn import functional

from irismask.engines import shapes
from irismask.engines.base import Shape
from irismask.engines.checks import require
from irismask.engines.torch.layers.operation import Forward, Operation, Setup


def eltwise(setup: Setup) -> Operation:
    settings, coefficients = setup.layer.eltwise_param, shapes.eltwise_coefficients(setup)

    def total(*terms: Tensor) -> Tensor:
        result = terms[0] if coefficients[0] == 1 else terms[0] * coefficients[0]
        for term, coefficient in zip(terms[1:], coefficients[1:], strict=True):
            result = result.add(term, alpha=coefficient)
        return result

    def product(*factors: Tensor) -> Tensor:
        return reduce(torch.mul, factors)

    def largest(first: Tensor, second: Tensor, *others: Tensor) -> Tensor:
        # In a tie Caffe gives the gradient to the second bottom, and after that to the earlier one.
        return reduce(lambda best, x: torch.where(x > best, x, best), (first, *others), second)

    runs: dict[int, Forward] = {settings.SUM: total, settings.PROD: product, settings.MAX: largest}
    return Operation(runs[settings.operation], setup.bottoms[:1])


def power(setup: Setup) -> Operation:
    settings = setup.layer.power_param

    def run(x: Tensor) -> Tensor:
        base = x * settings.scale + settings.shift
        return base if settings.power == 1 else base.pow(settings.power)

    return Operation(run, setup.bottoms)


def abs_val(setup: Setup) -> Operation:
    return Operation(torch.abs, setup.bottoms)


def threshold(setup: Setup) -> Operation:
    return Operation(lambda x: (x > setup.layer.threshold_param.threshold).to(x.dtype), setup.bottoms)


def relu(setup: Setup) -> Operation:
    slope = setup.layer.relu_param.negative_slope
    return Operation((lambda x: functional.leaky_relu(x, slope)) if slope else torch.relu, setup.bottoms)


def sigmoid(setup: Setup) -> Operation:
    return Operation(lambda x: x.float().sigmoid(), setup.bottoms)


def bnll(setup: Setup) -> Operation:
    return Operation(lambda x: functional.softplus(x.float()), setup.bottoms)


def tanh(setup: Setup) -> Operation:
    return Operation(lambda x: x.float().tanh(), setup.bottoms)


def dropout(setup: Setup) -> Operation:
    ratio = setup.layer.dropout_param.dropout_ratio
    require(0 <= ratio < 1, "`dropout_ratio` must be at least 0 and below 1.")
    if not setup.training:
        return Operation(lambda x: x, setup.bottoms)

    def survivors(shape: Shape, random: torch.Generator) -> Tensor:
        return torch.rand(shape, generator=random) >= ratio

    return Operation(lambda x, kept: x * kept / (1 - ratio), setup.bottoms, [setup.noise(setup.bottoms[0], survivors)])
