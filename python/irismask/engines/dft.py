"""The matrices of convolution by the DFTs of overlapping tiles, in which every step is a real matrix product.

Columns are transformed at half-integer frequencies, so that a real tile of height T gives exactly T/2 complex
bands and no special cases. Each band is then transformed along its rows. A complex product takes three real ones
(Gauss), so each frequency is three real planes, and mixing the channels is one batched product for each band.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from irismask.engines.base import Shape

# What memory traffic costs, in multiply-adds, for each element of the tiles' planes and of the kernel's planes.
_TILE_TRAFFIC = 70
_KERNEL_TRAFFIC = 50
_LARGEST_TILE = 48


@dataclass(frozen=True)
class Basis[Matrix]:
    """One side of the transform: tiles of pixels to planes of frequencies. Its transposes lead back."""

    vertical: Matrix  # (tile height, window height)
    horizontal: Matrix  # (3 × tile width, 2 × window width)


@dataclass(frozen=True)
class Transform[Matrix]:
    inputs: Basis[Matrix]
    outputs: Basis[Matrix]
    kernel: Matrix  # (band, 3 × tile width, kernel²)
    step: tuple[int, int]


def cheapest_tile(inputs: int, output_shape: Shape, kernel: int) -> tuple[int, tuple[int, int]]:
    """The lowest cost in multiply-adds, and its tile. A rule and not a timing, so that results repeat."""
    batch, outputs, rows, columns = output_shape

    def cost(height: int, width: int) -> int:
        down, across = height - kernel + 1, width - kernel + 1
        tiles = batch * math.ceil(rows / down) * math.ceil(columns / across)
        planes = 3 * height * width // 2
        vertical = height * across * (height * inputs + down * outputs)
        horizontal = planes * 2 * (width * inputs + across * outputs)
        mixing = planes * (inputs * outputs + _TILE_TRAFFIC * (inputs + outputs))
        return tiles * (vertical + horizontal + mixing) + planes * inputs * outputs * (kernel**2 + _KERNEL_TRAFFIC)

    # From this size up, a tile overlaps its neighbours only.
    sides = range(2 * kernel, max(_LARGEST_TILE, 4 * kernel) + 1)
    return min((cost(height, width), (height, width)) for height in sides[::2] for width in sides)


def transform[Matrix](
    tile: tuple[int, int], kernel: int, convert: Callable[[NDArray[Any]], Matrix]
) -> Transform[Matrix]:
    """`convert` makes an engine's own matrix of one in float64."""
    height, width = tile
    step = (height - kernel + 1, width - kernel + 1)
    down, across = _waves(np.arange(height // 2) + 0.5, height), _waves(np.arange(width), width)

    def basis(window: tuple[int, int], planes: list[list[int]], gain: float) -> Basis[Matrix]:
        vertical = np.stack([down.real, down.imag], axis=1).reshape(height, -1)[:, : window[0]]
        horizontal = np.hstack([across[:, : window[1]], 1j * across[:, : window[1]]])
        return Basis(convert(gain * vertical), convert(_planes(horizontal, planes).reshape(3 * width, -1)))

    factors = [[1, 0], [0, 1], [1, 1]]
    taps = (down[:, None, :kernel, None] * across[None, :, None, :kernel]).conj()
    return Transform(
        inputs=basis(tile, factors, 1),
        outputs=basis(step, [[1, -1], [-1, -1], [0, 1]], 2 / (height * width)),
        kernel=convert(_planes(taps, factors).swapaxes(0, 1).reshape(height // 2, 3 * width, -1)),
        step=step,
    )


def _waves(frequencies: NDArray[Any], length: int) -> NDArray[Any]:
    return np.exp(-2j * math.pi / length * np.outer(frequencies, np.arange(length)))


def _planes(values: NDArray[Any], coefficients: list[list[int]]) -> NDArray[Any]:
    return np.stack([real * values.real + imaginary * values.imag for real, imaginary in coefficients])
