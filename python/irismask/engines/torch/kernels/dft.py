"""Convolution by the DFTs of overlapping tiles, a band at a time, with both gradients."""

import math
from functools import cache
from typing import Any

import torch
from torch import Tensor

from irismask.engines import dft


def convolve(x: Tensor, weight: Tensor, bias: Tensor | None, pad: int, tile: tuple[int, int]) -> Tensor:
    """`conv2d` with a square kernel, stride 1 and less padding than the kernel's size. The result is channels-last."""
    if torch.is_autocast_enabled("cpu"):
        x, weight = x.bfloat16(), weight.bfloat16()
    result: Tensor = _Convolution.apply(x, weight, bias, pad, tile)  # type: ignore[no-untyped-call]
    return result


@cache
def _transform(tile: tuple[int, int], kernel: int, dtype: torch.dtype) -> dft.Transform[Tensor]:
    return dft.transform(tile, kernel, lambda matrix: torch.tensor(matrix, dtype=dtype).contiguous())


class _Tiling:
    """The tiles of one N×H×W×C map, and the map's half-transformed strips: one strip for each row of tiles."""

    def __init__(
        self, image: Tensor, basis: dft.Basis[Tensor], step: tuple[int, int], grid: tuple[int, int], pad: int
    ) -> None:
        self.image, self.basis, self.step, self.grid, self.pad = image, basis, step, grid, pad
        self.window = (basis.vertical.shape[1], basis.horizontal.shape[1] // 2)
        self.width = (grid[1] - 1) * step[1] + self.window[1]
        self.channels = image.shape[3]
        self.strips = image.new_empty(len(image) * grid[0], len(basis.vertical) // 2, 2, self.width, self.channels)

    def read(self) -> None:
        """Fill the strips from the map."""
        padded = self.image.new_zeros(self.window[0], self.width, self.channels)
        for number, strip in enumerate(self.strips):
            pixels, rows, columns = self._cover(number)
            padded[rows, columns] = pixels
            torch.mm(self.basis.vertical[:, rows].contiguous(), padded[rows].flatten(1), out=_as_matrix(strip))

    def write(self, bias: Tensor | None = None) -> None:
        """Fill the map from the strips, adding up where they overlap."""
        overlap = self.window[0] - self.step[0]
        for number, strip in enumerate(self.strips):
            pixels, rows, columns = self._cover(number)
            values = torch.mm(self.basis.vertical.T[rows].contiguous(), _as_matrix(strip))
            values = values.view(len(pixels), self.width, self.channels)[:, columns]
            shared = max(overlap - rows.start, 0) if number % self.grid[0] else 0
            pixels[:shared] += values[:shared]
            if bias is None:
                pixels[shared:] = values[shared:]
            else:
                torch.add(values[shared:], bias, out=pixels[shared:])

    def planes(self, band: int) -> Tensor:
        """One band of every tile, as plane × tile × channel."""
        windows = self._windows(band).reshape(2 * self.window[1], -1)
        return torch.mm(self.basis.horizontal, windows).view(len(self.basis.horizontal), -1, self.channels)

    def set_planes(self, band: int, planes: Tensor) -> None:
        windows, step = self._windows(band), self.step[1]
        values = torch.mm(self.basis.horizontal.T, planes.flatten(1)).view(windows.shape)
        windows[:, :step] = values[:, :step]
        if self.window[1] > step:
            windows[:, step:, :, -1] = 0
            windows[:, step:] += values[:, step:]

    def _windows(self, band: int) -> Tensor:
        """A view, as (real or imaginary) × column in the tile × strip × tile in the strip × channel."""
        return self.strips[:, band].unfold(2, self.window[1], self.step[1]).permute(1, 4, 0, 2, 3)

    def _cover(self, strip: int) -> tuple[Tensor, slice, slice]:
        """The pixels that a strip covers, and their place in it. The rest of it is padding."""
        image, row = divmod(strip, self.grid[0])
        top = row * self.step[0] - self.pad
        pixels = self.image[image, max(top, 0) : top + self.window[0]]
        first = max(-top, 0)
        return pixels, slice(first, first + len(pixels)), slice(self.pad, self.pad + pixels.shape[1])


def _as_matrix(strip: Tensor) -> Tensor:
    return strip.view(2 * len(strip), -1)


class _Convolution(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None, pad: int, tile: tuple[int, int]) -> Tensor:
        outputs, inputs, kernel, _ = weight.shape
        transform = _transform(tile, kernel, x.dtype)
        size = [side + 2 * pad - kernel + 1 for side in x.shape[2:]]
        grid = (math.ceil(size[0] / transform.step[0]), math.ceil(size[1] / transform.step[1]))
        source = _Tiling(x.permute(0, 2, 3, 1), transform.inputs, transform.step, grid, pad)
        target = _Tiling(x.new_empty(len(x), *size, outputs), transform.outputs, transform.step, grid, 0)
        taps = weight.permute(2, 3, 1, 0).reshape(kernel * kernel, -1)
        source.read()
        spectra = []
        for band, to_planes in enumerate(transform.kernel):
            planes = source.planes(band)
            target.set_planes(band, torch.bmm(planes, torch.mm(to_planes, taps).view(-1, inputs, outputs)))
            if ctx.needs_input_grad[1]:
                spectra.append(planes)
        target.write(bias)
        ctx.save_for_backward(taps, *spectra)
        ctx.layout = (transform, grid, pad, source.image.shape, kernel)
        return target.image.permute(0, 3, 1, 2)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        taps, *spectra = ctx.saved_tensors
        transform, grid, pad, shape, kernel = ctx.layout
        inputs, outputs = shape[3], gradient.shape[1]
        for_x, for_weight, for_bias = ctx.needs_input_grad[:3]
        source = _Tiling(gradient.permute(0, 2, 3, 1), transform.outputs, transform.step, grid, 0)
        target = _Tiling(gradient.new_empty(shape), transform.inputs, transform.step, grid, pad)
        taps_gradient = torch.zeros_like(taps)
        source.read()
        for band, to_planes in enumerate(transform.kernel):
            planes = source.planes(band)
            if for_x:
                target.set_planes(band, torch.bmm(planes, torch.mm(to_planes, taps).view(-1, inputs, outputs).mT))
            if for_weight:
                taps_gradient += torch.mm(to_planes.T, torch.bmm(spectra[band].mT, planes).flatten(1))
        if for_x:
            target.write()
        return (
            target.image.permute(0, 3, 1, 2) if for_x else None,
            taps_gradient.view(kernel, kernel, inputs, outputs).permute(3, 2, 0, 1) if for_weight else None,
            gradient.sum((0, 2, 3)) if for_bias else None,
            None,
            None,
        )
