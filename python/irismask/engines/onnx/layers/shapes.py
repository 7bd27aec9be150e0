"""Layers that move elements without changing them."""

import math
from itertools import pairwise

from irismask.engines.checks import one_each, require
from irismask.engines.onnx.graph import ABSENT, Tensor
from irismask.engines.onnx.layers.step import Step

ENLARGE = "Reshape and Tile"
"""The type of the layer that stands for a whole enlargement."""


def input_(step: Step) -> list[Tensor]:
    shapes, tops = step.layer.input_param.shape, step.layer.top
    require(len(shapes) in (1, len(tops)), "give one `shape`, or one for each top.")
    require(all(side > 0 for shape in shapes for side in shape.dim), "each `dim` must be positive.")
    return [step.graph.input(top, tuple(shapes[at % len(shapes)].dim)) for at, top in enumerate(tops)]


def slice_(step: Step) -> list[Tensor]:
    settings, tops = step.layer.slice_param, len(step.layer.top)
    axis = step.axis(settings.axis)
    side = step.x.shape[axis]
    sides = [end - start for start, end in pairwise([0, *settings.slice_point, side])]
    sides = sides if settings.slice_point else [side // tops] * tops
    require(
        len(sides) == tops and sum(sides) == side,
        f"axis {axis} of shape {step.x.shape} cannot be cut into {tops} tops. Check `slice_point`.",
    )
    return step.infer("Split", step.x, step.graph.integers(sides), outputs=tops, axis=axis)


def concat(step: Step) -> list[Tensor]:
    return step.infer("Concat", *step.bottoms, axis=step.axis(step.layer.concat_param.axis))


def reshape(step: Step) -> list[Tensor]:
    settings, shape = step.layer.reshape_param, step.x.shape
    start = settings.axis if settings.axis >= 0 else len(shape) + settings.axis + 1
    end = len(shape) if settings.num_axes == -1 else start + settings.num_axes
    # 0 and -1 mean in ONNX what they mean in Caffe.
    tops = step.infer("Reshape", step.x, step.graph.integers([*shape[:start], *settings.shape.dim, *shape[end:]]))
    require(
        0 <= start <= end <= len(shape) and math.prod(tops[0].shape) == math.prod(shape),
        f"its bottom, of shape {shape}, cannot take the shape {list(settings.shape.dim)} at axis {settings.axis}.",
    )
    return tops


def tile(step: Step) -> list[Tensor]:
    repeats = [1] * len(step.x.shape)
    repeats[step.axis(step.layer.tile_param.axis)] = step.layer.tile_param.tiles
    return step.infer("Tile", step.x, step.graph.integers(repeats))


def enlarge(step: Step) -> list[Tensor]:
    batch, channels, *size = step.image.shape
    sizes = step.graph.integers([batch, channels, *(side * step.layer.tile_param.tiles for side in size)])
    # ONNX Runtime enlarges in its blocked layout only with these modes.
    return step.infer(
        "Resize", step.x, ABSENT, ABSENT, sizes, coordinate_transformation_mode="asymmetric", nearest_mode="floor"
    )


def crop(step: Step) -> list[Tensor]:
    settings, (x, like) = step.layer.crop_param, step.bottoms
    axis = step.axis(settings.axis)
    starts = (0,) * axis + one_each(settings.offset, len(x.shape) - axis, "offset", 0)
    shape = x.shape[:axis] + like.shape[axis:]
    # ONNX Runtime would keep a Slice that cuts nothing, and leave its blocked layout for it.
    if shape == x.shape and not any(starts):
        return [x]
    misfit = f"shape {like.shape} cannot be cut from shape {x.shape} at offsets {starts}."
    require(len(like.shape) == len(x.shape), misfit)
    ends = [start + side for start, side in zip(starts, shape, strict=True)]
    tops = step.infer("Slice", x, step.graph.integers(starts), step.graph.integers(ends))
    require(tops[0].shape == shape, misfit)
    return tops


def split(step: Step) -> list[Tensor]:
    return [step.x] * len(step.layer.top)
