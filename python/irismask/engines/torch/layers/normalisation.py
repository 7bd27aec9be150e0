"""BatchNorm, Scale, LRN and Softmax."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from irismask.caffeio.caffe_pb2 import FillerParameter
from irismask.engines import shapes
from irismask.engines.checks import require
from irismask.engines.torch.layers.operation import Operation, Setup


@dataclass(frozen=True)
class BatchNorm:
    """Caffe stores decaying sums of the means and of the unbiased variances, and the sum of their weights."""

    means: Tensor
    variances: Tensor
    total: Tensor
    uses_stored: bool
    decay: float
    eps: float
    count: int
    """How many elements each channel has."""

    def __call__(self, x: Tensor, scale: Tensor | None = None, shift: Tensor | None = None) -> Tensor:
        if self.uses_stored:
            return functional.batch_norm(x, *self.stored(), scale, shift, eps=self.eps)
        mean, unbiased = torch.zeros_like(self.means), torch.zeros_like(self.means)
        # At momentum 1 the running statistics are this batch's. Unlike its wrapper, this takes a single element.
        result = torch.batch_norm(x, scale, shift, mean, unbiased, True, 1.0, self.eps, True)
        self._add(mean, unbiased if self.count > 1 else torch.zeros_like(mean))
        return result

    def stored(self) -> tuple[Tensor, Tensor]:
        factor = torch.where(self.total == 0, 0, 1 / self.total)
        return self.means * factor, self.variances * factor

    def gather(self, mean: Tensor, variance: Tensor) -> None:
        self._add(mean.detach(), variance.detach() * (self.count / max(self.count - 1, 1)))

    def _add(self, mean: Tensor, unbiased: Tensor) -> None:
        self.means.mul_(self.decay).add_(mean)
        self.variances.mul_(self.decay).add_(unbiased)
        self.total.mul_(self.decay).add_(1)


def batch_norm(setup: Setup) -> Operation:
    settings, shape = setup.layer.batch_norm_param, setup.bottoms[0]
    channels = shape[setup.axis(1)]
    means, variances, total = (
        setup.add_blob((side,), FillerParameter(), learned=False) for side in (channels, channels, 1)
    )
    uses_stored, count = setup.uses_stored_statistics, math.prod(shape) // channels
    run = BatchNorm(means, variances, total, uses_stored, settings.moving_average_fraction, settings.eps, count)
    return Operation(run, [shape])


@dataclass(frozen=True)
class Scale:
    factor: Tensor | None
    """None when the second bottom holds it."""
    shift: Tensor | None
    axis: int

    def __call__(self, x: Tensor, given: Tensor | None = None) -> Tensor:
        factor = self.factor if given is None else given
        assert factor is not None
        shape = (*factor.shape, *[1] * (x.ndim - self.axis - factor.ndim))
        scaled = x * factor.reshape(shape)
        return scaled if self.shift is None else scaled + self.shift.view(shape)


def scale(setup: Setup) -> Operation:
    settings, (shape, *given) = setup.layer.scale_param, setup.bottoms
    axis, covered = shapes.scaled_axes(setup)
    filler = settings.filler if settings.HasField("filler") else FillerParameter(value=1)
    factor = None if given else setup.add_blob(covered, filler)
    shift = setup.add_blob(covered, settings.bias_filler) if settings.bias_term else None
    # A flaw of Caffe 1.0 at batch 1, kept so that both engines train the same weights.
    overwrites = math.prod(shape[:axis]) == 1 and (math.prod(covered) > 1 or math.prod(shape) == 1)
    last_pass_only = [factor] if overwrites and factor is not None else []
    return Operation(Scale(factor, shift, axis), [shape], last_pass_only=last_pass_only)


@dataclass(frozen=True)
class LocalResponseNorm:
    size: int
    alpha: float
    beta: float
    k: float

    def __call__(self, x: Tensor) -> Tensor:
        squares = functional.pad(x.square(), (0, 0, 0, 0, self.size // 2, self.size // 2))
        return self.divide(x, squares.unfold(1, self.size, 1).sum(-1))

    def divide(self, x: Tensor, sum_of_squares: Tensor) -> Tensor:
        return x * (sum_of_squares * (self.alpha / self.size) + self.k).pow(-self.beta)


def lrn(setup: Setup) -> Operation:
    settings = setup.layer.lrn_param
    require(settings.local_size % 2, "`local_size` must be odd.")
    return Operation(LocalResponseNorm(settings.local_size, settings.alpha, settings.beta, settings.k), [setup.image()])


def softmax(setup: Setup) -> Operation:
    axis = setup.axis(setup.layer.softmax_param.axis)
    return Operation(lambda x: x.float().softmax(axis), setup.bottoms)
