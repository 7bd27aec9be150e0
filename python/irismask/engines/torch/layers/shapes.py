"""Layers that move elements without changing them."""

import torch
from torch import Tensor

from irismask.engines import shapes
from irismask.engines.torch.layers.operation import Operation, Setup


def slice_(setup: Setup) -> Operation:
    axis, tops = shapes.sliced(setup)
    return Operation(lambda x: x.split([top[axis] for top in tops], axis), tops)


def concat(setup: Setup) -> Operation:
    axis, top = shapes.concatenated(setup)
    return Operation(lambda *parts: torch.cat(parts, axis), [top])


def reshape(setup: Setup) -> Operation:
    top = shapes.reshaped(setup)
    return Operation(lambda x: x.reshape(top), [top])


def tile(setup: Setup) -> Operation:
    axis, top = shapes.tiled(setup)
    return Operation(lambda x: torch.cat([x] * setup.layer.tile_param.tiles, axis), [top])


def crop(setup: Setup) -> Operation:
    axis, (offsets, top) = setup.axis(setup.layer.crop_param.axis), shapes.cropped(setup)

    def run(x: Tensor, like: Tensor) -> Tensor:
        # The sides are read afresh, since a feed may change its size.
        sides = (*x.shape[:axis], *like.shape[axis:])
        return x[tuple(slice(offset, offset + side) for offset, side in zip(offsets, sides, strict=True))]

    return Operation(run, [top])


def split(setup: Setup) -> Operation:
    tops = len(setup.layer.top)
    return Operation(lambda x, *_silenced: [x] * tops, setup.bottoms[:1] * tops)
