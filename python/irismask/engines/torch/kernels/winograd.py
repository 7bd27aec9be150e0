"""Convolution and deconvolution by Winograd's minimal filtering (Lavin and Gray), for small kernels.

Each tile becomes a few planes, in which mixing the channels is one batched product. The transforms are sparse matrices,
one along each axis, that also cut out the tiles and pad them. A stride's phases count as further channels, and a
deconvolution is the transpose of a convolution.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor

from irismask.engines.base import Shape
from irismask.engines.torch.kernels.sparse import SparseMatrix
from irismask.engines.torch.kernels.toom_cook import Matrix, Rule, rules

_CACHED_BYTES = 1 << 22
# In multiply-adds: transforming an element of the tiles' planes, and the calls of one pass.
_TILE_TRAFFIC, _CALLS = 75, 10_000_000


@dataclass(frozen=True)
class Plan:
    """A convolution reads a fine map and writes a coarse one, and a deconvolution does the reverse."""

    weight: Shape
    stride: int
    pad: int
    tile: tuple[int, ...]
    """Of the coarse map."""
    is_transposed: bool = False
    dtype: torch.dtype = torch.float32
    """Of the planes."""

    @property
    def taps(self) -> int:
        """Of each phase, along one axis."""
        return self.weight[2] // self.stride

    @property
    def channels(self) -> tuple[int, int]:
        """Of the fine and of the coarse planes."""
        return self.weight[1] * self.stride**2, self.weight[0]

    @property
    def rules(self) -> list[Rule]:
        """For each axis."""
        return [rules(self.taps, self.dtype)[side] for side in self.tile]

    @property
    def planes(self) -> int:
        return math.prod(len(rule.kernel) for rule in self.rules)

    @property
    def weights(self) -> int:
        """In all of the kernel's planes."""
        return self.planes * math.prod(self.channels)

    def grid(self, coarse: Shape) -> list[int]:
        return [math.ceil(length / side) for length, side in zip(coarse[2:], self.tile, strict=True)]

    def cost(self, coarse: Shape) -> int:
        """In multiply-adds, once the kernel's planes are at hand."""
        tiles = coarse[0] * math.prod(self.grid(coarse))
        return tiles * (self.weights + _TILE_TRAFFIC * self.planes * sum(self.channels)) + _CALLS

    def top(self, bottom: Shape) -> Shape:
        excess = self.weight[2] - 2 * self.pad
        if self.is_transposed:
            return bottom[0], self.weight[1], *((side - 1) * self.stride + excess for side in bottom[2:])
        return bottom[0], self.weight[0], *((side - excess) // self.stride + 1 for side in bottom[2:])


def tiles(kernel: int, stride: int, dtype: torch.dtype) -> Iterable[tuple[int, ...]]:
    taps, rest = divmod(kernel, stride)
    return product(rules(taps, dtype), repeat=2) if taps > 1 and not rest else ()


def kernel_planes(weight: Tensor, plan: Plan) -> Tensor:
    """As plane × input × output."""
    weight = weight.to(plan.dtype)
    rule = weight.new_tensor(np.kron(*(each.kernel for each in plan.rules)))
    taps = weight.view(*plan.weight[:2], *(plan.taps, plan.stride) * 2).permute(2, 4, 3, 5, 1, 0)
    with torch.autocast("cpu", enabled=False):
        planes = (rule @ taps.reshape(plan.taps**2, -1)).view(-1, *plan.channels)
    return planes.mT if plan.is_transposed else planes


def convolve(x: Tensor, planes: Tensor, bias: Tensor | None, plan: Plan) -> Tensor:
    """`planes` are the kernel's. The result is channels-last, and of the type of `x`."""
    with torch.autocast("cpu", enabled=False):
        result: Tensor = _Convolution.apply(x, planes, bias, plan)  # type: ignore[no-untyped-call]
    return result


class _Piece(NamedTuple):
    """As many rows of tiles as stay in the cache. A batch's images lie one below the other."""

    rows: slice
    vertical: SparseMatrix
    horizontal: SparseMatrix

    def to_planes(self, rows: Tensor, planes: Tensor) -> Tensor:
        """As plane × tile × channel, to be mixed by the kernel's `planes`."""
        strips = self.vertical @ rows[self.rows].to(planes.dtype)
        return (self.horizontal @ strips).view(len(planes), -1, planes.shape[1])

    def to_pixels(self, planes: Tensor) -> Tensor:
        return self.vertical.transposed @ (self.horizontal.transposed @ planes)


@lru_cache(128)
def _sides(plan: Plan, bottom: Shape) -> tuple[list[_Piece], list[_Piece]]:
    """The pieces of the input, and those of the output."""
    top = plan.top(bottom)
    grid = plan.grid(bottom if plan.is_transposed else top)
    return _pieces(plan, bottom, grid, not plan.is_transposed), _pieces(plan, top, grid, plan.is_transposed)


def _pieces(plan: Plan, shape: Shape, grid: list[int], is_fine: bool) -> list[_Piece]:
    (batch, _, *size), (stride, pad) = shape, (plan.stride, plan.pad) if is_fine else (1, 0)

    def along(axis: int) -> Matrix:
        """As plane × tile × phase × pixel."""
        side, count = plan.tile[axis], grid[axis]
        rule = plan.rules[axis].fine if is_fine else plan.rules[axis].coarse
        matrix = np.zeros((len(rule), count, stride, size[axis] + pad + len(rule) * stride))
        for tile, phase in product(range(count), range(stride)):
            matrix[:, tile, phase, tile * side * stride + phase :: stride][:, : rule.shape[1]] = rule
        return matrix[..., pad : pad + size[axis]]

    def repeated(matrix: Matrix, times: int, order: NDArray[Any]) -> Any:
        once = sparse.csr_array(matrix.reshape(-1, matrix.shape[-1]))
        return sparse.kron(sparse.eye(times), once, "csr")[order.ravel()]

    down, across = along(0), along(1)

    @cache
    def horizontal(rows: int) -> SparseMatrix:
        strips = len(down) * rows * stride
        places = np.arange(strips * across[..., 0].size).reshape(len(down), rows, stride, *across.shape[:3])
        return SparseMatrix(repeated(across, strips, places.transpose(0, 3, 1, 4, 2, 5)), plan.dtype)

    # The kernel's planes are read again for each piece, so a piece should be no smaller than they are.
    tiles_at_once = max(_CACHED_BYTES / plan.dtype.itemsize, 2 * plan.weights) / (plan.planes * max(plan.channels))
    rows = batch * grid[0]
    places = (
        np.arange(batch * down[..., 0].size).reshape(batch, *down.shape[:3]).swapaxes(0, 1).reshape(-1, rows, stride)
    )
    parts = np.array_split(places, min(math.ceil(rows * grid[1] / tiles_at_once), rows), axis=1)
    verticals = [repeated(down, batch, part) for part in parts]
    starts = [*(each.indices.min() for each in verticals), batch * size[0]]
    pieces = []
    for part, vertical, start, following in zip(parts, verticals, starts, starts[1:], strict=False):
        # A stride can leave an image's last rows unread, and their gradient must still be written.
        covered = slice(start, max(vertical.indices.max() + 1, following))
        pieces.append(_Piece(covered, SparseMatrix(vertical[:, covered], plan.dtype), horizontal(part.shape[1])))
    return pieces


def _as_rows(x: Tensor) -> Tensor:
    return x.permute(0, 2, 3, 1).contiguous().flatten(0, 1)


def _joined(
    pieces: Sequence[_Piece], planes: Iterable[Tensor], shape: Shape, dtype: torch.dtype, bias: Tensor | None = None
) -> Tensor:
    """The map, added up where its pieces overlap."""
    batch, channels, height, width = shape
    rows, written = torch.empty(batch * height, width, channels, dtype=dtype), 0
    for piece, each in zip(pieces, planes, strict=True):
        values, target = piece.to_pixels(each).view(-1, width, channels), rows[piece.rows]
        shared, written = written - piece.rows.start, piece.rows.stop
        target[:shared] += values[:shared]
        if bias is None:
            target[shared:] = values[shared:]
        else:
            torch.add(values[shared:], bias.to(values.dtype), out=target[shared:])
    return rows.view(batch, height, width, channels).permute(0, 3, 1, 2)


class _Convolution(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, kernel: Tensor, bias: Tensor | None, plan: Plan) -> Tensor:
        (sources, targets), rows, kept = _sides(plan, x.shape), _as_rows(x), []

        def mixed(piece: _Piece) -> Tensor:
            planes = piece.to_planes(rows, kernel)
            if ctx.needs_input_grad[1]:
                kept.append(planes)
            return torch.bmm(planes, kernel)

        result = _joined(targets, map(mixed, sources), plan.top(x.shape), x.dtype, bias)
        ctx.save_for_backward(kernel, *kept)
        ctx.plan, ctx.shape = plan, x.shape
        return result

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        kernel, *kept = ctx.saved_tensors
        (targets, sources), rows = _sides(ctx.plan, ctx.shape), _as_rows(gradient)
        kernel_gradient = None

        def mixed(number: int) -> Tensor:
            nonlocal kernel_gradient
            planes = sources[number].to_planes(rows, kernel.mT)
            if kept:
                term = torch.bmm(kept[number].mT, planes)
                kernel_gradient = term if kernel_gradient is None else kernel_gradient.float().add_(term)
            return torch.bmm(planes, kernel.mT)

        x_gradient = _joined(targets, map(mixed, range(len(sources))), ctx.shape, gradient.dtype)
        return x_gradient, kernel_gradient, rows.sum(0).float().sum(0) if ctx.needs_input_grad[2] else None, None
