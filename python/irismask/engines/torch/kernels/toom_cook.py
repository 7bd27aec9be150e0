"""Toom and Cook's product of polynomials, transposed, which gives Winograd's transforms along one axis."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

Matrix = NDArray[np.floating[Any]]

_POINTS: dict[torch.dtype, list[tuple[complex, ...]]] = {
    torch.float32: [(0, 1, -1, 0.5, -2, -0.5, 2)[:count] for count in range(2, 8)],
    torch.bfloat16: [(0, 1, -1), (0, 1, -1, 1j, -1j)],
}
"""Where the polynomials may be evaluated, beside infinity. More points would round too much.

In bfloat16, these round 2 to 3 times as much as a direct convolution. A fourth real point would make that 7 times.
"""


class Rule(NamedTuple):
    """To the planes, from a tile's pixels and from a kernel's taps."""

    fine: Matrix
    coarse: Matrix
    kernel: Matrix


@cache
def rules(taps: int, dtype: torch.dtype) -> dict[int, Rule]:
    """By the side of the coarse tile."""
    sides = {len(points) + 2 - taps: points for points in _POINTS[dtype]}
    return {side: _rule(side, taps, points) for side, points in sides.items() if side > 1}


def _rule(side: int, taps: int, points: tuple[complex, ...]) -> Rule:
    coarse, kernel = _evaluation(side, points), _evaluation(taps, points)
    products = np.einsum("ps,pt->stp", coarse, kernel).reshape(side * taps, -1)
    degrees = np.eye(side + taps - 1)[np.add.outer(range(side), range(taps)).ravel()]
    return Rule(np.linalg.lstsq(products, degrees)[0].round(10), coarse, kernel)


def _evaluation(terms: int, points: tuple[complex, ...]) -> Matrix:
    rows = []
    for point, powers in zip(points, np.vander(points, terms, increasing=True), strict=True):
        if point.imag == 0:
            rows.append(powers.real)
        elif point.imag > 0:
            # Gauss's three real products make a complex one, and its conjugate's with it.
            rows += [powers.real, powers.imag, powers.real + powers.imag]
    return np.vstack([*rows, np.eye(terms)[-1]])
