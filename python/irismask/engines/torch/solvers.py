"""One step of a Caffe solver."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise

import torch
from torch import Tensor

from irismask.caffeio.caffe_pb2 import SolverParameter
from irismask.engines.checks import refuse_other_fields, require
from irismask.engines.rates import POLICIES, rate_at
from irismask.engines.torch.graph import Graph, Node, Value
from irismask.engines.torch.program import run_nodes
from irismask.engines.torch.updates import SOLVER_TYPES, Group

Batch = Mapping[Value, Tensor]
"""What one forward pass is fed."""

_COMMON_FIELDS = (
    *("net", "type", "max_iter", "iter_size", "solver_mode", "random_seed"),
    *("base_lr", "lr_policy", "gamma", "power", "stepsize", "stepvalue"),
    *("weight_decay", "regularization_type", "clip_gradients"),
    *("display", "average_loss", "snapshot", "snapshot_prefix", "snapshot_after_train"),
)


def check_solver(settings: SolverParameter) -> None:
    require(settings.type in SOLVER_TYPES, f'The torch engine lacks the solver `type` "{settings.type}".')
    refuse_other_fields(settings, _COMMON_FIELDS + SOLVER_TYPES[settings.type].fields, "The torch engine's solver")
    require(settings.net, "The solver names no `net`.")
    require(settings.regularization_type in ("L1", "L2"), "`regularization_type` must be L1 or L2.")
    require(min(settings.iter_size, settings.average_loss) > 0, "`iter_size` and `average_loss` must be positive.")
    policy = settings.lr_policy
    require(policy in POLICIES, f'The torch engine lacks the `lr_policy` "{policy}". It has {", ".join(POLICIES)}.')
    require(policy != "step" or settings.stepsize > 0, "The step policy needs a positive `stepsize`.")
    require(all(a < b for a, b in pairwise(settings.stepvalue)), "Each `stepvalue` must be above the one before.")


class Solver:
    def __init__(self, settings: SolverParameter, graph: Graph) -> None:
        self.settings, self.graph = settings, graph
        self._type = SOLVER_TYPES[settings.type]
        self._learned = [blob for blob in graph.multipliers if blob.requires_grad]
        self._histories = [
            {blob: torch.zeros_like(blob) for blob in graph.multipliers} for _ in range(self._type.histories)
        ]
        self._by_multipliers: dict[tuple[float, float], list[Tensor]] = defaultdict(list)
        for blob in self._learned:
            self._by_multipliers[graph.multipliers[blob].lr_mult, graph.multipliers[blob].decay_mult].append(blob)

    @property
    def history(self) -> list[Tensor]:
        """In the order of a solver state."""
        return [history for kind in self._histories for history in kind.values()]

    def rate(self, iteration: int) -> Tensor:
        rate = rate_at(self.settings, iteration) * self._type.correction(self.settings, iteration)
        return torch.tensor(rate, dtype=torch.float32)

    def step(self, batches: Sequence[Batch], rate: Tensor, nodes: Sequence[Node] | None = None) -> Tensor:
        """Update the weights, and return the loss. It never waits for the device, so a CUDA graph can capture it."""
        for blob in self._learned:
            blob.grad = None
        loss = torch.stack([self._forward_and_backward(batch, nodes or self.graph.nodes) for batch in batches]).mean()
        with torch.no_grad():
            self._update(rate)
        return loss

    def _forward_and_backward(self, batch: Batch, nodes: Sequence[Node]) -> Tensor:
        for blob in self.graph.last_pass_only:
            blob.grad = None
        values, losses = dict(batch), self.graph.results
        with torch.enable_grad():
            run_nodes(nodes, values, losses)
            loss = torch.stack([values[value].float().sum() * weight for value, weight in losses.items()]).sum()
        if loss.requires_grad:
            torch.autograd.backward(loss)
        return loss.detach()

    def _update(self, rate: Tensor) -> None:
        settings = self.settings
        gradients = {blob: torch.zeros_like(blob) if blob.grad is None else blob.grad for blob in self._learned}
        divisor = None if settings.iter_size == 1 else torch.full_like(rate, settings.iter_size)
        # Caffe clips the sum over `iter_size` passes, before it averages and before it adds the decay.
        if settings.clip_gradients >= 0 and gradients:
            norm = torch.nn.utils.get_total_norm(gradients.values())
            divisor = settings.iter_size * torch.where(
                norm > settings.clip_gradients, norm / settings.clip_gradients, 1
            )
        for (lr_mult, decay_mult), blobs in self._by_multipliers.items():
            histories = [[kind[blob] for blob in blobs] for kind in self._histories]
            decay = settings.weight_decay * decay_mult
            group = Group(blobs, [gradients[blob] for blob in blobs], histories, rate * lr_mult, divisor, decay)
            self._type.update(settings, group)
