"""A deploy net that computes again only what its changed inputs reach."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from irismask.caffeio.weights import Weights
from irismask.engines.base import Floats, Net
from irismask.engines.checks import check_input
from irismask.engines.reach import reaching
from irismask.engines.torch.arithmetic import true_float32
from irismask.engines.torch.graph import Graph, Value
from irismask.engines.torch.program import run_nodes, run_together

BATCH_SIZE = 8


class TorchNet(Net):
    def __init__(self, graph: Graph, device: torch.device) -> None:
        self._graph, self._device = graph, device
        self._streams = {value: stream(0) for value, stream in graph.streams.items()}
        self._inputs = {value.name: value for value in graph.inputs}
        # Caffe's inputs hold zeros until they are set.
        self._values = {value: torch.zeros(value.shape, device=device) for value in graph.inputs}
        self._has_run = False
        if not self._streams and any(node.shares_weights for node in graph.nodes):
            self.batch_size = BATCH_SIZE

        feeds = reaching([*graph.inputs, *graph.streams], ((node.inputs, node.outputs) for node in graph.nodes))
        self._feeds_of_node = {node: feeds[node.outputs[0]] for node in graph.nodes if node.outputs}
        self._keep = {*graph.inputs, *graph.results}
        for node, its_feeds in self._feeds_of_node.items():
            # These may stay as they are while the node must run again: the prefix that Monte Carlo samples share.
            self._keep.update(value for value in node.inputs if feeds[value] != its_feeds)

    def forward(self, inputs: Mapping[str, Floats]) -> Floats:
        changed = dict(self._checked(name, array) for name, array in inputs.items())
        changed.update((value, next(stream)) for value, stream in self._streams.items())
        self._values.update((value, tensor.to(self._device)) for value, tensor in changed.items())
        stale = [
            node for node, feeds in self._feeds_of_node.items() if not (self._has_run and feeds.isdisjoint(changed))
        ]
        # A pass that fails half-way leaves nothing to build on.
        self._has_run = False
        with true_float32(self._device):
            run_nodes(stale, self._values, self._keep)
        self._has_run = True
        return self._output(self._values)

    def forward_each(self, passes: Sequence[Mapping[str, Floats]]) -> list[Floats]:
        if self.batch_size == 1:
            return super().forward_each(passes)
        each = [dict(self._checked(name, array) for name, array in inputs.items()) for inputs in passes]
        with true_float32(self._device):
            run_together(self._graph.nodes, each, self._graph.results)
        return list(map(self._output, each))

    def weights(self) -> Weights:
        return self._graph.weights()

    def close(self) -> None:
        for stream in self._streams.values():
            stream.close()
        self._values.clear()

    def _output(self, values: Mapping[Value, Tensor]) -> Floats:
        (result,) = self._graph.results
        return values[result].float().cpu().numpy().copy()

    def _checked(self, name: str, array: Floats) -> tuple[Value, Tensor]:
        check_input(name, array, self._inputs)
        return self._inputs[name], torch.from_numpy(array.astype("float32", order="C"))
