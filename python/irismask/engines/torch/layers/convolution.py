"""Convolution and Deconvolution."""

from dataclasses import dataclass

from torch import Tensor
from torch.nn import functional

from irismask.engines.checks import one_each, require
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
    def is_dense(self) -> bool:
        """Every output reads every channel of a square of adjacent pixels, at every position."""
        height, width = self.weight.shape[2:]
        plain = self.stride == self.dilation == (1, 1) and self.groups == 1
        return plain and height == width and self.pad[0] == self.pad[1] < width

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
    run, reach = _read(setup, transposed=False)
    batch, _, *size = setup.bottoms[0]
    sides = [(size[axis] + 2 * run.pad[axis] - reach[axis]) // run.stride[axis] + 1 for axis in (0, 1)]
    require(min(sides) > 0, f"its kernel is larger than its bottom, of shape {setup.bottoms[0]}.")
    return Operation(run, [(batch, len(run.weight), *sides)])


def deconvolution(setup: Setup) -> Operation:
    of, reach = _read(setup, transposed=True)
    batch, _, *size = setup.bottoms[0]
    sides = [(size[axis] - 1) * of.stride[axis] + reach[axis] - 2 * of.pad[axis] for axis in (0, 1)]
    require(min(sides) > 0, "its `pad` leaves nothing of its top.")
    return Operation(Deconvolution(of), [(batch, setup.layer.convolution_param.num_output, *sides)])


def _read(setup: Setup, *, transposed: bool) -> tuple[Convolution, list[int]]:
    """The settings with their blobs, and how many pixels the kernel spans along each axis."""
    settings = setup.layer.convolution_param
    inputs, outputs, groups = setup.image()[1], settings.num_output, settings.group
    kernel = one_each(settings.kernel_size, 2, "kernel_size", 0)
    stride = one_each(settings.stride, 2, "stride", 1)
    dilation = one_each(settings.dilation, 2, "dilation", 1)
    require(
        min(outputs, groups, *kernel, *stride, *dilation) > 0,
        "`num_output`, `kernel_size`, `stride`, `dilation` and `group` must be positive.",
    )
    require(inputs % groups == outputs % groups == 0, f"`group` must divide both {inputs} and {outputs} channels.")
    channels = (inputs, outputs // groups) if transposed else (outputs, inputs // groups)
    weight = setup.add_blob((*channels, *kernel), settings.weight_filler)
    bias = setup.add_blob((outputs,), settings.bias_filler) if settings.bias_term else None
    reach = [dilation[axis] * (kernel[axis] - 1) + 1 for axis in (0, 1)]
    return Convolution(weight, bias, stride, one_each(settings.pad, 2, "pad", 0), dilation, groups), reach
