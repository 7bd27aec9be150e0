"""Caffe's rules for the shapes of a layer's tops, and for the settings that decide them."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from irismask.caffeio.caffe_pb2 import BlobShape
from irismask.engines.base import Shape
from irismask.engines.checks import require
from irismask.engines.layers import PlacedLayer


def declared(placed: PlacedLayer, shapes: Sequence[BlobShape]) -> list[Shape]:
    tops = len(placed.layer.top)
    require(len(shapes) in (1, tops), "give one `shape`, or one for each top.")
    require(all(side > 0 for shape in shapes for side in shape.dim), "each `dim` must be positive.")
    return [tuple(shapes[top % len(shapes)].dim) for top in range(tops)]


def sliced(placed: PlacedLayer) -> tuple[int, list[Shape]]:
    settings, shape, tops = placed.layer.slice_param, placed.bottoms[0], len(placed.layer.top)
    axis = placed.axis(settings.axis)
    if settings.slice_point:
        sides = [end - start for start, end in pairwise([0, *settings.slice_point, shape[axis]])]
    else:
        sides = [shape[axis] // tops] * tops
    require(
        len(sides) == tops and min(sides) > 0 and sum(sides) == shape[axis],
        f"axis {axis} of shape {shape} cannot be cut into {tops} tops. Check `slice_point`.",
    )
    return axis, [_with_side(shape, axis, side) for side in sides]


def concatenated(placed: PlacedLayer) -> tuple[int, Shape]:
    axis = placed.axis(placed.layer.concat_param.axis)
    require(
        len({(len(shape), _with_side(shape, axis, 0)) for shape in placed.bottoms}) == 1,
        f"its bottoms may differ only along axis {axis}, but have shapes {placed.bottoms}.",
    )
    return axis, _with_side(placed.bottoms[0], axis, sum(shape[axis] for shape in placed.bottoms))


def reshaped(placed: PlacedLayer) -> Shape:
    settings, shape = placed.layer.reshape_param, placed.bottoms[0]
    start = settings.axis if settings.axis >= 0 else len(shape) + settings.axis + 1
    end = len(shape) if settings.num_axes == -1 else start + settings.num_axes
    misfit = f"its bottom, of shape {shape}, cannot take the shape {list(settings.shape.dim)} at axis {settings.axis}."
    require(0 <= start <= end <= len(shape) and 0 not in settings.shape.dim[len(shape) - start :], misfit)
    sides = [*shape[:start], *(side or shape[start + at] for at, side in enumerate(settings.shape.dim)), *shape[end:]]
    if -1 in sides:
        sides[sides.index(-1)] = math.prod(shape) // -math.prod(sides)
    require(math.prod(sides) == math.prod(shape) and all(side > 0 for side in sides), misfit)
    return tuple(sides)


def tiled(placed: PlacedLayer) -> tuple[int, Shape]:
    settings, shape = placed.layer.tile_param, placed.bottoms[0]
    axis = placed.axis(settings.axis)
    require(settings.tiles > 0, "`tiles` must be positive.")
    return axis, _with_side(shape, axis, shape[axis] * settings.tiles)


def cropped(placed: PlacedLayer) -> tuple[Shape, Shape]:
    """The offset along each axis, and the top."""
    settings, (shape, like) = placed.layer.crop_param, placed.bottoms
    axis = placed.axis(settings.axis)
    offsets = (0,) * axis + _one_each(settings.offset, len(shape) - axis, "offset", 0)
    top = shape[:axis] + like[axis:]
    misfit = f"shape {like} cannot be cut from shape {shape} at offsets {offsets}."
    require(len(shape) == len(like), misfit)
    require(all(offset + side <= whole for offset, side, whole in zip(offsets, top, shape, strict=True)), misfit)
    return offsets, top


def eltwise_coefficients(placed: PlacedLayer) -> list[float]:
    settings = placed.layer.eltwise_param
    require(len(set(placed.bottoms)) == 1, f"its bottoms must have one shape, but have {placed.bottoms}.")
    require(
        not settings.coeff or (settings.operation == settings.SUM and len(settings.coeff) == len(placed.bottoms)),
        "`coeff` is for SUM only, once for each bottom.",
    )
    return list(settings.coeff) or [1.0] * len(placed.bottoms)


def scaled_axes(placed: PlacedLayer) -> tuple[int, Shape]:
    """The first axis that a Scale's factor covers, and the factor's shape."""
    settings, (shape, *given) = placed.layer.scale_param, placed.bottoms
    axis = placed.axis(settings.axis)
    axes = len(given[0]) if given else len(shape) - axis if settings.num_axes == -1 else settings.num_axes
    covered = shape[axis : axis + axes]
    require(len(covered) == axes and given in ([], [covered]), f"its scale does not fit shape {shape} at axis {axis}.")
    return axis, covered


class Kernel(NamedTuple):
    weight: Shape
    stride: Shape
    pad: Shape
    dilation: Shape
    top: Shape


def convolved(placed: PlacedLayer) -> Kernel:
    settings, (batch, inputs, *size) = placed.layer.convolution_param, placed.image()
    outputs, groups, pad = settings.num_output, settings.group, _one_each(settings.pad, 2, "pad", 0)
    kernel = _one_each(settings.kernel_size, 2, "kernel_size", 0)
    stride = _one_each(settings.stride, 2, "stride", 1)
    dilation = _one_each(settings.dilation, 2, "dilation", 1)
    require(
        min(outputs, groups, *kernel, *stride, *dilation) > 0,
        "`num_output`, `kernel_size`, `stride`, `dilation` and `group` must be positive.",
    )
    require(inputs % groups == outputs % groups == 0, f"`group` must divide both {inputs} and {outputs} channels.")
    excess = [dilation[axis] * (kernel[axis] - 1) + 1 - 2 * pad[axis] for axis in (0, 1)]
    if placed.layer.type == "Deconvolution":
        channels, sides = (inputs, outputs // groups), [(size[at] - 1) * stride[at] + excess[at] for at in (0, 1)]
        require(min(sides) > 0, "its `pad` leaves nothing of its top.")
    else:
        channels, sides = (outputs, inputs // groups), [(size[at] - excess[at]) // stride[at] + 1 for at in (0, 1)]
        require(min(sides) > 0, f"its kernel is larger than its bottom, of shape {placed.image()}.")
    return Kernel((*channels, *kernel), stride, pad, dilation, (batch, outputs, *sides))


def pooled(placed: PlacedLayer) -> Shape:
    settings, (batch, channels, *size) = placed.layer.pooling_param, placed.image()
    kernel, stride, pad = settings.kernel_size, settings.stride, settings.pad
    require(settings.pool != settings.STOCHASTIC, "this engine lacks the `pool` STOCHASTIC. Use the caffe engine.")
    require(stride and pad < kernel, "`stride` must be positive, and `kernel_size` larger than `pad`.")
    require(settings.pool == settings.MAX or len(placed.layer.top) == 1, "only MAX pooling has a second top.")
    return (batch, channels, *(_pooled(side, kernel, stride, pad) for side in size))


def _pooled(side: int, kernel: int, stride: int, pad: int) -> int:
    windows = math.ceil((side + 2 * pad - kernel) / stride) + 1
    require(windows > 0, f"its kernel is larger than its bottom's {side} pixels.")
    if (windows - 1) * stride < side + pad:
        return windows
    require(pad, "its `stride` puts the last window outside the bottom, where Caffe pools nothing.")
    return windows - 1


def _with_side(shape: Shape, axis: int, side: int) -> Shape:
    return (*shape[:axis], side, *shape[axis + 1 :])


def _one_each(values: Sequence[int], needed: int, name: str, default: int) -> tuple[int, ...]:
    """A repeated field that is given once for each axis, once for all, or not at all."""
    require(len(values) in (0, 1, needed), f"`{name}` is given {len(values)} times, for {needed} axes.")
    return tuple(values) if len(values) == needed else (values[0] if values else default,) * needed
