"""Convolutions with far more weights than pixels, as plain matrix products.

oneDNN would copy all the weights into a layout of its own in every pass, which costs more than the arithmetic. For the
same reason these stay in float32 under mixed precision.
"""

import torch
from torch import Tensor
from torch.nn import functional

from irismask.engines.torch.layers.convolution import Convolution


def convolve(x: Tensor, of: Convolution) -> Tensor:
    kernel = of.weight.shape[2:]
    sides = ((x.shape[axis + 2] + 2 * of.pad[axis] - kernel[axis]) // of.stride[axis] + 1 for axis in (0, 1))
    with torch.autocast("cpu", enabled=False):
        patches = functional.unfold(x.float(), kernel, padding=of.pad, stride=of.stride).transpose(1, 2)
        pixels = functional.linear(patches.flatten(0, 1), of.weight.flatten(1), of.bias)
    return pixels.view(len(x), *sides, -1).permute(0, 3, 1, 2)


def deconvolve(x: Tensor, of: Convolution) -> Tensor:
    kernel = of.weight.shape[2:]
    sides = tuple((x.shape[axis + 2] - 1) * of.stride[axis] + kernel[axis] - 2 * of.pad[axis] for axis in (0, 1))
    with torch.autocast("cpu", enabled=False):
        patches = x.float().permute(0, 2, 3, 1).flatten(0, 2) @ of.weight.flatten(1)
        columns = patches.view(len(x), -1, patches.shape[1]).transpose(1, 2)
        result = functional.fold(columns, sides, kernel, padding=of.pad, stride=of.stride)
    return result if of.bias is None else result + of.bias[:, None, None]
