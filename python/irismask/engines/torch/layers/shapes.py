"""Layers that move elements without changing them."""

import math
from itertools import pairwise

import torch
from torch import Tensor

from irismask.engines.checks import one_each, require
from irismask.engines.torch.layers.operation import Operation, Setup, with_side


def slice_(setup: Setup) -> Operation:
    settings, shape, tops = setup.layer.slice_param, setup.bottoms[0], len(setup.layer.top)
    axis = setup.axis(settings.axis)
    if settings.slice_point:
        sides = [end - start for start, end in pairwise([0, *settings.slice_point, shape[axis]])]
    else:
        sides = [shape[axis] // tops] * tops
    require(
        len(sides) == tops and min(sides) > 0 and sum(sides) == shape[axis],
        f"axis {axis} of shape {shape} cannot be cut into {tops} tops. Check `slice_point`.",
    )
    return Operation(lambda x: x.split(sides, axis), [with_side(shape, axis, side) for side in sides])


def concat(setup: Setup) -> Operation:
    axis = setup.axis(setup.layer.concat_param.axis)
    require(
        len({(len(shape), with_side(shape, axis, 0)) for shape in setup.bottoms}) == 1,
        f"its bottoms may differ only along axis {axis}, but have shapes {setup.bottoms}.",
    )
    top = with_side(setup.bottoms[0], axis, sum(shape[axis] for shape in setup.bottoms))
    return Operation(lambda *parts: torch.cat(parts, axis), [top])


def reshape(setup: Setup) -> Operation:
    settings, shape = setup.layer.reshape_param, setup.bottoms[0]
    start = settings.axis if settings.axis >= 0 else len(shape) + settings.axis + 1
    end = len(shape) if settings.num_axes == -1 else start + settings.num_axes
    misfit = f"its bottom, of shape {shape}, cannot take the shape {list(settings.shape.dim)} at axis {settings.axis}."
    require(0 <= start <= end <= len(shape) and 0 not in settings.shape.dim[len(shape) - start :], misfit)
    sides = [*shape[:start], *(side or shape[start + at] for at, side in enumerate(settings.shape.dim)), *shape[end:]]
    if -1 in sides:
        sides[sides.index(-1)] = math.prod(shape) // -math.prod(sides)
    require(math.prod(sides) == math.prod(shape) and all(side > 0 for side in sides), misfit)
    return Operation(lambda x: x.reshape(sides), [tuple(sides)])


def tile(setup: Setup) -> Operation:
    settings, shape = setup.layer.tile_param, setup.bottoms[0]
    axis = setup.axis(settings.axis)
    require(settings.tiles > 0, "`tiles` must be positive.")
    top = with_side(shape, axis, shape[axis] * settings.tiles)
    return Operation(lambda x: torch.cat([x] * settings.tiles, axis), [top])


def crop(setup: Setup) -> Operation:
    settings, (shape, like) = setup.layer.crop_param, setup.bottoms
    axis = setup.axis(settings.axis)
    offsets = (0,) * axis + one_each(settings.offset, len(shape) - axis, "offset", 0)
    top = shape[:axis] + like[axis:]
    misfit = f"shape {like} cannot be cut from shape {shape} at offsets {offsets}."
    require(len(shape) == len(like), misfit)
    require(all(offset + side <= whole for offset, side, whole in zip(offsets, top, shape, strict=True)), misfit)

    def run(x: Tensor, like: Tensor) -> Tensor:
        # The sides are read afresh, since a feed may change its size.
        sides = (*x.shape[:axis], *like.shape[axis:])
        return x[tuple(slice(offset, offset + side) for offset, side in zip(offsets, sides, strict=True))]

    return Operation(run, [top])


def split(setup: Setup) -> Operation:
    tops = len(setup.layer.top)
    return Operation(lambda x: [x] * tops, setup.bottoms * tops)


def silence(_setup: Setup) -> Operation:
    return Operation(lambda *_bottoms: [], [])
