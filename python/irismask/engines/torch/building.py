"""From a prototxt's layers to a graph, refusing whatever the engine lacks."""

from pathlib import Path

import torch
from torch import Tensor

from irismask.caffeio.caffe_pb2 import TEST, TRAIN, LayerParameter, NetParameter, ParamSpec
from irismask.caffeio.prototxt import is_in_phase
from irismask.engines.checks import blaming, refuse_other_fields, require
from irismask.engines.torch.graph import Graph, Node, Value
from irismask.engines.torch.layers import LAYER_TYPES, LayerType
from irismask.engines.torch.layers.operation import Setup

STOP_GRADIENT = "StopGradient"
_COMMON_FIELDS = (
    "name",
    "type",
    "bottom",
    "top",
    "loss_weight",
    "param",
    "include",
    "exclude",
    "phase",
    "propagate_down",
)


def build_graph(net: NetParameter, *, training: bool, device: torch.device, seed: int, folder: Path) -> Graph:
    require(not (training and net.force_backward), "The torch engine lacks the field `force_backward`. Remove it.")
    phase = TRAIN if training else TEST
    graph = Graph()
    tops: dict[str, Value] = {}
    for number, layer in enumerate(net.layer):
        with blaming(layer):
            if is_in_phase(layer, phase):
                missing = [name for name in layer.bottom if name not in tops]
                require(not missing, f"no layer before it has the top `{', '.join(missing)}`.")
                bottoms = [tops[name] for name in layer.bottom]
                layer_trains = (layer.phase if layer.HasField("phase") else phase) == TRAIN
                setup = Setup(layer, [value.shape for value in bottoms], layer_trains, folder, device, (seed, number))
                tops.update((value.name, value) for value in _add_layer(graph, setup, bottoms))
    if training:
        require(graph.results, "The net has no loss, so there is nothing to train.")
    else:
        require(graph.nodes and graph.nodes[-1].outputs, "The net's last layer must have a top.")
        graph.results = {graph.nodes[-1].outputs[0]: 1}
        for blob in graph.multipliers:
            blob.requires_grad_(False)
    return graph


def _add_layer(graph: Graph, setup: Setup, bottoms: list[Value]) -> list[Value]:
    layer = setup.layer
    kind = _checked_type(layer)
    operation = kind.set_up(setup)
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


def _checked_type(layer: LayerParameter) -> LayerType:
    require(layer.type in LAYER_TYPES, f"the torch engine lacks the layer type `{layer.type}`. Use the caffe engine.")
    kind = LAYER_TYPES[layer.type]
    refuse_other_fields(layer, _COMMON_FIELDS + kind.settings, "the torch engine")
    # Caffe gives a loss a top if it has none.
    bottoms, tops = len(layer.bottom), len(layer.top) or kind.is_loss
    require(bottoms in kind.bottoms, f"the torch engine cannot run it with {bottoms} bottoms.")
    require(tops in kind.tops, f"the torch engine cannot run it with {tops} tops.")
    require(len(layer.propagate_down) in (0, bottoms), "give one `propagate_down` for each bottom.")
    return kind


def _add_blobs(graph: Graph, layer: LayerParameter, blobs: list[Tensor]) -> None:
    require(len(layer.param) <= len(blobs), f"it has {len(layer.param)} `param` blocks for {len(blobs)} blobs.")
    if blobs:
        require(layer.name not in graph.blobs, "another layer with weights has the same name.")
        graph.blobs[layer.name] = blobs
        graph.multipliers.update(zip(blobs, [*layer.param, *[ParamSpec()] * len(blobs)], strict=False))
