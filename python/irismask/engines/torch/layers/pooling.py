"""Pooling."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from irismask.engines import shapes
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
    top = shapes.pooled(setup)
    require(2 * pad <= kernel, "the torch engine lacks a `pad` of more than half the kernel.")
    if settings.pool == settings.MAX:
        return Operation(MaxPooling(kernel, stride, pad), [top, top])

    def average(x: Tensor) -> Tensor:
        # CUDA's gradient is wrong for padded channels-last maps (PyTorch's issue 188344).
        x = x.clone(memory_format=torch.contiguous_format) if pad else x
        return functional.avg_pool2d(x, kernel, stride, pad, ceil_mode=True)

    return Operation(average, [top])
