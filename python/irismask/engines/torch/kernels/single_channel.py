"""Convolution of a one-channel image, whose weight gradient oneDNN computes with most vector lanes idle."""

import torch
from torch import Tensor
from torch.nn import functional


def convolve(x: Tensor, weight: Tensor, bias: Tensor | None, pad: int) -> Tensor:
    """One matrix product with the image's shifted copies. The result is channels-last."""
    outputs, _, kernel, _ = weight.shape
    padded = functional.pad(x[:, 0], (pad,) * 4)
    patches = padded.unfold(1, kernel, 1).unfold(2, kernel, 1)
    # The bias is the weight of one more copy, of ones.
    copies = x.new_ones(kernel**2 + 1, *patches.shape[:3])
    copies[:-1].view(kernel, kernel, *patches.shape[:3]).copy_(patches.permute(3, 4, 0, 1, 2))
    taps = torch.cat([weight.flatten(1).T, weight.new_zeros(1, outputs) if bias is None else bias[None]])
    return (copies.flatten(1).T @ taps).view(*patches.shape[:3], outputs).permute(0, 3, 1, 2)
