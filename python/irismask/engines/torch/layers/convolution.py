"""Convolution and Deconvolution."""

from dataclasses import dataclass

from torch import Tensor
from torch.nn import functional

from irismask.engines import shapes
from irismask.engines.torch.layers.operation import Operation, Setup


@dataclass(frozen=True)
class Convolution:
    weight: Tensor
    bias: Tensor | None
    stride: tuple[int, ...]
    pad: tuple[int, ...]
    dilation: tuple[int, ...]
    groups: int

    def __call__(self, x: Tensor) -> Tensor:
        return functional.conv2d(x, self.weight, self.bias, self.stride, self.pad, self.dilation, self.groups)

    @property
    def is_square(self) -> bool:
        """Every output reads every channel of a square of adjacent pixels, and both axes are treated alike."""
        height, width = self.weight.shape[2:]
        plain = self.dilation == (1, 1) and self.groups == 1 and self.stride[0] == self.stride[1]
        return plain and height == width and self.pad[0] == self.pad[1] < width

    @property
    def is_dense(self) -> bool:
        return self.is_square and self.stride[0] == 1

    @property
    def is_pointwise(self) -> bool:
        return self.is_dense and self.weight.shape[2] == 1


@dataclass(frozen=True)
class Deconvolution:
    of: Convolution
    """The convolution whose transpose it is."""

    def __call__(self, x: Tensor) -> Tensor:
        of = self.of
        return functional.conv_transpose2d(x, of.weight, of.bias, of.stride, of.pad, 0, of.groups, of.dilation)


def convolution(setup: Setup) -> Operation:
    settings, kernel = setup.layer.convolution_param, shapes.convolved(setup)
    weight = setup.add_blob(kernel.weight, settings.weight_filler)
    bias = setup.add_blob((settings.num_output,), settings.bias_filler) if settings.bias_term else None
    run = Convolution(weight, bias, kernel.stride, kernel.pad, kernel.dilation, settings.group)
    return Operation(Deconvolution(run) if setup.layer.type == "Deconvolution" else run, [kernel.top])
