"""Two solvers in turn, as a GAN trains."""

from collections.abc import Sequence

import torch
from torch import Tensor

from irismask.engines.checks import require
from irismask.engines.torch.program import run_nodes
from irismask.engines.torch.solvers import Batch, Solver


class Alternation:
    """The main net runs as far as the adversary's inputs, waits for the adversary's step, and then goes on."""

    def __init__(self, main: Solver, adversary: Solver) -> None:
        self._main, self._adversary = main, adversary
        require(main.settings.iter_size == adversary.settings.iter_size == 1, "A GAN's `iter_size` must be 1.")
        nodes = main.graph.nodes
        made = {value.name: (place, value) for place, node in enumerate(nodes) for value in node.outputs}
        for value in adversary.graph.inputs:
            require(value.name in made, f"The main net has no blob for the adversary's input `{value.name}`.")
        self._sources = {value: made[value.name][1] for value in adversary.graph.inputs}
        pause = 1 + max(made[value.name][0] for value in adversary.graph.inputs)
        self._before, self._after = nodes[:pause], nodes[pause:]
        self._keep = {*self._sources.values(), *main.graph.results, *(x for node in self._after for x in node.inputs)}
        self._shared = [
            pair
            for name, blobs in adversary.graph.blobs.items()
            for pair in zip(main.graph.blobs.get(name, []), blobs, strict=False)
        ]

    def rate(self, iteration: int) -> Tensor:
        return torch.stack([self._main.rate(iteration), self._adversary.rate(iteration)])

    def step(self, batches: Sequence[Batch], rates: Tensor) -> Tensor:
        values = dict(batches[0])
        with torch.enable_grad():
            run_nodes(self._before, values, self._keep)
        self._adversary.step([{value: values[source].detach() for value, source in self._sources.items()}], rates[1])
        for copy, learned in self._shared:
            copy.copy_(learned.detach())
        return self._main.step([values], rates[0], nodes=self._after)
