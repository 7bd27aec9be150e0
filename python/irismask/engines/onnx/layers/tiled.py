"""Convolution by the DFTs of tiles, in standard operators. ONNX Runtime itself only convolves directly."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from irismask.engines import dft
from irismask.engines.base import Floats, Shape
from irismask.engines.onnx.graph import OnnxGraph, Tensor

_LEAST_GAIN, _SMALLEST_KERNEL = 1.5, 5
"""The maps are copied more often than the cost rule counts, and leave ONNX Runtime's blocked layout."""
_MOST_TILES = 64
"""In a strip of the map, whose planes should stay in the cache."""


def worthwhile_tile(weight: Shape, top: Shape) -> tuple[int, int] | None:
    _, inputs, kernel, _ = weight
    if kernel < _SMALLEST_KERNEL:
        return None
    cost, tile = dft.cheapest_tile(inputs, top, kernel)
    return tile if cost * _LEAST_GAIN < math.prod(top) * inputs * kernel**2 else None


def convolve(graph: OnnxGraph, x: Tensor, blobs: list[Floats], pad: int, top: Shape, tile: tuple[int, int]) -> Tensor:
    """For one image, a square kernel and stride 1."""
    weight, *bias = blobs
    outputs, inputs, kernel, _ = weight.shape
    transform = dft.transform(tile, kernel, lambda matrix: matrix.astype(np.float32))
    taps = weight.transpose(2, 3, 1, 0).reshape(kernel**2, -1)
    spectra = graph.floats((transform.kernel.reshape(-1, kernel**2) @ taps).reshape(-1, inputs, outputs))
    (down, across), bands = transform.step, len(transform.kernel)
    tops, lefts = np.arange(0, top[2], down), np.arange(0, top[3], across)
    # One more pixel, of zeros, stands for all the padding.
    pixels = _joined(graph, _transposed(graph, graph.reshape(x, inputs, -1)), graph.floats(np.zeros((1, inputs))))

    def product(left: Tensor, right: Tensor) -> Tensor:
        return graph.shaped([(*right.shape[:-2], left.shape[-2], right.shape[-1])], "MatMul", left, right)[0]

    def times(matrix: Floats, planes: Tensor, *batch: int) -> Tensor:
        return product(graph.floats(matrix), graph.reshape(planes, *batch, matrix.shape[1], -1))

    def strip(its_tops: NDArray[Any]) -> Tensor:
        tiles = len(its_tops) * len(lefts)
        planes = times(transform.inputs.vertical, _rows(graph, pixels, _read(x, tile, its_tops - pad, lefts - pad)))
        planes = times(transform.inputs.horizontal, planes, bands)
        planes = product(graph.reshape(planes, -1, tiles, inputs), spectra)
        planes = times(transform.outputs.horizontal.T, planes, bands)
        found = graph.reshape(times(transform.outputs.vertical.T, planes), -1, outputs)
        places = np.arange(down * across * tiles).reshape(down, across, -1, len(lefts)).transpose(2, 0, 3, 1)
        return _rows(graph, found, places.reshape(-1, len(lefts) * across)[: top[2] - its_tops[0], : top[3]])

    strips = np.array_split(tops, min(math.ceil(len(tops) * len(lefts) / _MOST_TILES), len(tops)))
    result = graph.reshape(_transposed(graph, _joined(graph, *map(strip, strips))), *top)
    return graph.apply("Add", result, graph.floats(bias[0][:, None, None])) if bias else result


def _read(x: Tensor, tile: Shape, tops: NDArray[Any], lefts: NDArray[Any]) -> NDArray[Any]:
    """The numbers of the tiles' pixels, as row in the tile × column in the tile × row of tiles × column of tiles."""
    height, width = x.shape[2:]
    rows = np.add.outer(np.arange(tile[0]), tops)[:, None, :, None]
    columns = np.add.outer(np.arange(tile[1]), lefts)[None, :, None, :]
    is_inside = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
    return np.asarray(np.where(is_inside, rows * width + columns, height * width))


def _joined(graph: OnnxGraph, *parts: Tensor) -> Tensor:
    return graph.shaped([(sum(part.shape[0] for part in parts), parts[0].shape[1])], "Concat", *parts, axis=0)[0]


def _rows(graph: OnnxGraph, matrix: Tensor, numbers: NDArray[Any]) -> Tensor:
    return graph.shaped([(numbers.size, matrix.shape[1])], "Gather", matrix, graph.integers(numbers.ravel()))[0]


def _transposed(graph: OnnxGraph, matrix: Tensor) -> Tensor:
    return graph.shaped([matrix.shape[::-1]], "Transpose", matrix, perm=[1, 0])[0]
