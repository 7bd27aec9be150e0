"""From a prototxt's layers to a graph, refusing whatever the engine lacks."""

from pathlib import Path

import torch
from torch import Tensor

from irismask.caffeio.caffe_pb2 import TEST, TRAIN, LayerParameter, NetParameter, ParamSpec
from irismask.caffeio.prototxt import is_in_phase
from irismask.engines.checks import blaming, refuse_other_fields, require
from irismask.engines.layers import Signature, checked_signature
from irismask.engines.torch.graph import Graph, Node, Value
from irismask.engines.torch.layers import LAYER_TYPES
from irismask.engines.torch.layers.operation import Setup

STOP_GRADIENT = "StopGradient"
_COMMON_FIELDS = (
    *("name", "type", "bottom", "top", "include", "exclude", "phase"),
    *("loss_weight", "param", "propagate_down"),
)


def build_graph(net: NetParameter, *, training: bool, device: torch.device, seed: int, folder: Path) -> Graph:
    require(not (training and net.force_backward), "The torch engine lacks the field `force_backward`. Remove it.")
    phase = TRAIN if training else TEST
    graph = Graph()
    tops: dict[str, Value] = {}
    for number, layer in enumerate(net.layer):
        with blaming(layer):
            if is_in_phase(layer, phase):
                kind = checked_signature(layer, "torch", LAYER_TYPES, tops)
                bottoms = [tops[name] for name in layer.bottom]
                setup = Setup(layer, [value.shape for value in bottoms], phase, folder, device, (seed, number))
                tops.update((value.name, value) for value in _add_layer(graph, setup, kind, bottoms))
    if training:
        require(graph.results, "The net has no loss, so there is nothing to train.")
    else:
        require(graph.nodes and graph.nodes[-1].outputs, "The net's last layer must have a top.")
        graph.results = {graph.nodes[-1].outputs[0]: 1}
        for blob in graph.multipliers:
            blob.requires_grad_(False)
    return graph


def _add_layer(graph: Graph, setup: Setup, kind: Signature, bottoms: list[Value]) -> list[Value]:
    layer = setup.layer
    refuse_other_fields(layer, _COMMON_FIELDS + kind.settings, "the torch engine")
    require(len(layer.propagate_down) in (0, len(bottoms)), "give one `propagate_down` for each bottom.")
    operation = LAYER_TYPES[layer.type](setup)
    _add_blobs(graph, layer, setup.blobs)
    graph.last_pass_only += operation.last_pass_only

    for number, propagates in enumerate(layer.propagate_down):
        if not propagates:
            stopped = Value(bottoms[number].name, bottoms[number].shape)
            graph.nodes.append(Node.derived(STOP_GRADIENT, layer.name, Tensor.detach, [bottoms[number]], [stopped]))
            bottoms[number] = stopped

    names = list(layer.top) or [layer.name] * kind.is_loss
    for name, feed in zip(names, operation.feeds, strict=False):
        bottoms.append(Value(name, feed.shape))
        if feed.stream:
            graph.streams[bottoms[-1]] = feed.stream
        else:
            graph.inputs.append(bottoms[-1])

    outputs = [Value(name, shape) for name, shape in zip(names, operation.tops, strict=False)]
    require(len(layer.loss_weight) in (0, len(outputs)), "give one `loss_weight` for each top.")
    weights = list(layer.loss_weight) or [1.0] * kind.is_loss
    graph.results.update((value, weight) for value, weight in zip(outputs, weights, strict=False) if weight)
    graph.nodes.append(Node(layer, operation.run, bottoms, outputs))
    return outputs


def _add_blobs(graph: Graph, layer: LayerParameter, blobs: list[Tensor]) -> None:
    require(len(layer.param) <= len(blobs), f"it has {len(layer.param)} `param` blocks for {len(blobs)} blobs.")
    if blobs:
        require(layer.name not in graph.blobs, "another layer with weights has the same name.")
        graph.blobs[layer.name] = blobs
        graph.multipliers.update(zip(blobs, [*layer.param, *[ParamSpec()] * len(blobs)], strict=False))
