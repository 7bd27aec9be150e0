"""One step of a Caffe solver. To add a solver type, write its update and give it a row in `_SOLVER_TYPES`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from irismask.caffeio.caffe_pb2 import SolverParameter
from irismask.engines.torch.checks import refuse_other_fields, require
from irismask.engines.torch.graph import Graph, Value
from irismask.engines.torch.program import run_nodes
from irismask.engines.torch.rates import check_policy

Batch = Mapping[Value, Tensor]
"""What one forward pass is fed."""

_COMMON_FIELDS = (
    *("net", "type", "max_iter", "iter_size", "solver_mode", "random_seed"),
    *("base_lr", "lr_policy", "gamma", "power", "stepsize", "stepvalue"),
    *("weight_decay", "regularization_type", "clip_gradients"),
    *("display", "average_loss", "snapshot", "snapshot_prefix", "snapshot_after_train"),
)


@dataclass(frozen=True)
class _SolverType:
    update: Callable[[SolverParameter, Tensor, Sequence[Tensor], Tensor], Tensor]
    """From a blob's gradient, histories and rate to what is subtracted from the blob."""
    histories: int
    fields: tuple[str, ...]


def _sgd(settings: SolverParameter, gradient: Tensor, histories: Sequence[Tensor], rate: Tensor) -> Tensor:
    # Unlike PyTorch's, Caffe's momentum holds the rate, so that a change of rate takes effect gradually.
    return histories[0].mul_(settings.momentum).addcmul_(gradient, rate)


_SOLVER_TYPES = {"SGD": _SolverType(_sgd, histories=1, fields=("momentum",))}
_PENALTY_GRADIENTS: dict[str, Callable[[Tensor], Tensor]] = {"L2": lambda blob: blob, "L1": torch.sign}


def check_solver(settings: SolverParameter) -> None:
    require(settings.type in _SOLVER_TYPES, f'The torch engine lacks the solver `type` "{settings.type}".')
    refuse_other_fields(settings, _COMMON_FIELDS + _SOLVER_TYPES[settings.type].fields, "The torch engine's solver")
    require(settings.net, "The solver names no `net`.")
    require(settings.regularization_type in _PENALTY_GRADIENTS, "`regularization_type` must be L1 or L2.")
    require(min(settings.iter_size, settings.average_loss) > 0, "`iter_size` and `average_loss` must be positive.")
    check_policy(settings)


class Solver:
    def __init__(self, settings: SolverParameter, graph: Graph) -> None:
        self._settings, self._graph = settings, graph
        self._type = _SOLVER_TYPES[settings.type]
        self._learned = [blob for blob in graph.multipliers if blob.requires_grad]
        self._histories = {
            blob: [torch.zeros_like(blob) for _ in range(self._type.histories)] for blob in graph.multipliers
        }

    @property
    def history(self) -> list[Tensor]:
        """In the order of a solver state."""
        return [histories[kind] for kind in range(self._type.histories) for histories in self._histories.values()]

    def step(self, batches: Sequence[Batch], rate: Tensor) -> Tensor:
        """Update the weights, and return the loss. It never waits for the device, so a CUDA graph can capture it."""
        for blob in self._learned:
            blob.grad = None
        loss = torch.stack([self._forward_and_backward(batch) for batch in batches]).mean()
        with torch.no_grad():
            self._update([torch.zeros_like(blob) if blob.grad is None else blob.grad for blob in self._learned], rate)
        return loss

    def _forward_and_backward(self, batch: Batch) -> Tensor:
        for blob in self._graph.last_pass_only:
            blob.grad = None
        values, losses = dict(batch), self._graph.results
        with torch.enable_grad():
            run_nodes(self._graph.nodes, values, losses)
            loss = torch.stack([values[value].float().sum() * weight for value, weight in losses.items()]).sum()
        if loss.requires_grad:
            torch.autograd.backward(loss)
        return loss.detach()

    def _update(self, gradients: list[Tensor], rate: Tensor) -> None:
        settings = self._settings
        # Caffe clips the sum over `iter_size` passes, before it averages and before it adds the decay.
        if settings.clip_gradients >= 0 and gradients:
            norm = torch.stack([gradient.square().sum() for gradient in gradients]).sum().sqrt()
            shrink = torch.where(norm > settings.clip_gradients, settings.clip_gradients / norm, 1)
            for gradient in gradients:
                gradient.mul_(shrink)
        penalty = _PENALTY_GRADIENTS[settings.regularization_type]
        for blob, gradient in zip(self._learned, gradients, strict=True):
            multipliers = self._graph.multipliers[blob]
            if settings.iter_size > 1:
                gradient.div_(settings.iter_size)
            gradient.add_(penalty(blob), alpha=settings.weight_decay * multipliers.decay_mult)
            blob.sub_(self._type.update(settings, gradient, self._histories[blob], rate * multipliers.lr_mult))
