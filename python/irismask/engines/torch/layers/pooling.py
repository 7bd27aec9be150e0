"""Pooling."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from irismask.engines.checks import require
from irismask.engines.torch.layers.operation import Operation, Setup


@dataclass(frozen=True)
class MaxPooling:
    """PyTorch numbers the winners, and breaks ties, as Caffe does."""

    kernel: int
    stride: int
    pad: int

    def __call__(self, x: Tensor) -> tuple[Tensor, Tensor]:
        values, indices = self.with_integer_indices(x)
        return values, indices.float()

    def with_integer_indices(self, x: Tensor) -> tuple[Tensor, Tensor]:
        return functional.max_pool2d_with_indices(x, [self.kernel], [self.stride], [self.pad], ceil_mode=True)


def pooling(setup: Setup) -> Operation:
    settings = setup.layer.pooling_param
    kernel, stride, pad = settings.kernel_size, settings.stride, settings.pad
    batch, channels, *size = setup.image()
    require(settings.pool != settings.STOCHASTIC, "the torch engine lacks the `pool` STOCHASTIC.")
    require(kernel and stride, "`kernel_size` and `stride` must be positive.")
    require(2 * pad <= kernel, "the torch engine lacks a `pad` of more than half the kernel.")
    top = (batch, channels, *(_pooled(side, kernel, stride, pad) for side in size))
    if settings.pool == settings.MAX:
        return Operation(MaxPooling(kernel, stride, pad), [top, top])
    require(len(setup.layer.top) == 1, "only MAX pooling has a second top.")

    def average(x: Tensor) -> Tensor:
        # CUDA's gradient is wrong for padded channels-last maps (PyTorch's issue 188344).
        x = x.clone(memory_format=torch.contiguous_format) if pad else x
        return functional.avg_pool2d(x, kernel, stride, pad, ceil_mode=True)

    return Operation(average, [top])


def _pooled(side: int, kernel: int, stride: int, pad: int) -> int:
    windows = math.ceil((side + 2 * pad - kernel) / stride) + 1
    require(windows > 0, f"its kernel is larger than its bottom's {side} pixels.")
    if (windows - 1) * stride < side + pad:
        return windows
    require(pad, "its `stride` puts the last window outside the bottom, where Caffe pools nothing.")
    return windows - 1
