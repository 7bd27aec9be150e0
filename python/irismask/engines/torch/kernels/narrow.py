"""Convolution to very few channels, as a classifier's is."""

from torch import Tensor
from torch.nn import functional


def convolve(x: Tensor, weight: Tensor, bias: Tensor | None, pad: int) -> Tensor:
    """Fill the vector lanes that few outputs leave idle: each kernel column is an output, shifted and added after."""
    _, inputs, kernel, _ = weight.shape
    columns = functional.conv2d(x, weight.permute(3, 0, 1, 2).reshape(-1, inputs, kernel, 1), padding=(pad, 0))
    first, *others = functional.pad(columns.contiguous(), (pad, pad)).chunk(kernel, dim=1)
    width = first.shape[3] - kernel + 1
    result: Tensor = first[..., :width] if bias is None else first[..., :width] + bias[:, None, None]
    for shift, column in enumerate(others, start=1):
        result = result + column[..., shift : shift + width]
    return result
