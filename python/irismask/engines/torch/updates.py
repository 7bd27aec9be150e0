"""Caffe's solver types. To add one, write its update and give it a row in `SOLVER_TYPES`."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.optim.adam import adam

from irismask.caffeio.caffe_pb2 import SolverParameter

_ENDLESS_STEPS = 1e9


@dataclass(frozen=True)
class Group:
    """Blobs that have the same multipliers."""

    blobs: list[Tensor]
    gradients: list[Tensor]
    histories: list[list[Tensor]]
    rate: Tensor
    divisor: Tensor | None
    """Of the gradients: their clipping, and their averaging over passes."""
    decay: float

    def regularised(self, settings: SolverParameter) -> Group:
        for blob, gradient in zip(self.blobs, self.gradients, strict=True):
            if self.divisor is not None:
                gradient.div_(self.divisor)
            gradient.add_(blob if settings.regularization_type == "L2" else blob.sign(), alpha=self.decay)
        return replace(self, divisor=None, decay=0)


@dataclass(frozen=True)
class SolverType:
    update: Callable[[SolverParameter, Group], None]
    histories: int
    fields: tuple[str, ...]
    correction: Callable[[SolverParameter, int], float] = lambda _settings, _iteration: 1
    """A factor of the rate."""


def _sgd(settings: SolverParameter, group: Group) -> None:
    for blob, gradient, speed in zip(group.blobs, group.regularised(settings).gradients, *group.histories, strict=True):
        # Unlike PyTorch's, Caffe's momentum holds the rate, so that a change of rate takes effect gradually.
        blob.sub_(speed.mul_(settings.momentum).addcmul_(gradient, group.rate))


def _adam(settings: SolverParameter, group: Group) -> None:
    """PyTorch's fused kernel makes one pass over the weights, which are most of a large net's step."""
    if settings.regularization_type != "L2":
        group = group.regularised(settings)
    # Caffe corrects the rate and leaves `delta` alone. After endless steps, PyTorch's own correction is 1.
    steps = torch.full((len(group.blobs),), _ENDLESS_STEPS, device=group.blobs[0].device)
    adam(
        group.blobs,
        group.gradients,
        group.histories[0],
        group.histories[1],
        [],
        list(steps),
        fused=True,
        grad_scale=group.divisor,
        amsgrad=False,
        beta1=settings.momentum,
        beta2=settings.momentum2,
        lr=group.rate,
        weight_decay=group.decay,
        eps=settings.delta,
        maximize=False,
    )


def _adam_correction(settings: SolverParameter, iteration: int) -> float:
    return math.sqrt(1 - settings.momentum2 ** (iteration + 1)) / (1 - settings.momentum ** (iteration + 1))


SOLVER_TYPES = {
    "SGD": SolverType(_sgd, histories=1, fields=("momentum",)),
    "Adam": SolverType(_adam, histories=2, fields=("momentum", "momentum2", "delta"), correction=_adam_correction),
}
