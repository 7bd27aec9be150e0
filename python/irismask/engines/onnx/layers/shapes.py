"""Layers that move elements without changing them."""

import numpy as np

from irismask.engines import shapes
from irismask.engines.onnx.graph import ABSENT, Tensor
from irismask.engines.onnx.layers.step import Step

ENLARGE = "Reshape and Tile"
"""The type of the layer that stands for a whole enlargement."""


def input_(step: Step) -> list[Tensor]:
    return list(
        map(step.graph.input, step.layer.top, shapes.declared(step, step.layer.input_param.shape), strict=False)
    )


def slice_(step: Step) -> list[Tensor]:
    axis, tops = shapes.sliced(step)
    return step.graph.shaped(tops, "Split", step.x, step.graph.integers([top[axis] for top in tops]), axis=axis)


def concat(step: Step) -> list[Tensor]:
    axis, top = shapes.concatenated(step)
    return step.graph.shaped([top], "Concat", *step.inputs, axis=axis)


def reshape(step: Step) -> list[Tensor]:
    return [step.graph.reshape(step.x, *shapes.reshaped(step))]


def tile(step: Step) -> list[Tensor]:
    _, top = shapes.tiled(step)
    return step.graph.shaped([top], "Tile", step.x, step.graph.integers(np.floor_divide(top, step.x.shape)))


def enlarge(step: Step) -> list[Tensor]:
    batch, channels, *size = step.image()
    top = (batch, channels, *(side * step.layer.tile_param.tiles for side in size))
    # ONNX Runtime enlarges in its blocked layout only with these modes.
    modes = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
    return step.graph.shaped([top], "Resize", step.x, ABSENT, ABSENT, step.graph.integers(top), **modes)


def crop(step: Step) -> list[Tensor]:
    graph, (starts, top) = step.graph, shapes.cropped(step)
    # ONNX Runtime would keep a Slice that cuts nothing, and leave its blocked layout for it.
    if top == step.x.shape:
        return [step.x]
    return graph.shaped([top], "Slice", step.x, graph.integers(starts), graph.integers(np.add(starts, top)))


def split(step: Step) -> list[Tensor]:
    return [step.x] * len(step.layer.top)
