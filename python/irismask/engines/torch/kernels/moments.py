"""The mean and variance of each channel of a channels-last map."""

from typing import Any

import torch
from torch import Tensor


def moments(x: Tensor) -> tuple[Tensor, Tensor]:
    """The variance is the biased one. Both are differentiable."""
    result: tuple[Tensor, Tensor] = _Moments.apply(x)  # type: ignore[no-untyped-call]
    return result


class _Moments(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor) -> tuple[Tensor, Tensor]:
        batch, channels, height, _ = x.shape
        # Column by column first: one float32 sum over a whole map would lose three digits.
        columns = x.permute(0, 2, 3, 1).reshape(batch * height, -1)
        means, variances = (part.view(-1, channels) for part in torch.batch_norm_update_stats(columns, None, None, 0))
        mean = means.mean(0)
        ctx.save_for_backward(x, mean)
        return mean, (variances + (means - mean).square()).mean(0)

    @staticmethod
    def backward(ctx: Any, mean_gradient: Tensor, variance_gradient: Tensor) -> Tensor:
        x, mean = ctx.saved_tensors
        count = x.numel() // len(mean)
        slope = 2 * variance_gradient / count
        offset = mean_gradient / count - slope * mean
        return torch.addcmul(offset, x.permute(0, 2, 3, 1), slope).permute(0, 3, 1, 2)
