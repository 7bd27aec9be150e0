"""From a deploy prototxt and its weights to an ONNX graph, refusing whatever the engine lacks."""

from pathlib import Path

from irismask.caffeio.caffe_pb2 import TEST, NetParameter
from irismask.caffeio.prototxt import is_in_phase, read_net
from irismask.caffeio.weights import Weights, check_weights
from irismask.engines.base import Shape
from irismask.engines.checks import blaming, require
from irismask.engines.layers import checked_signature
from irismask.engines.onnx.enlargements import join_enlargements
from irismask.engines.onnx.graph import OnnxGraph, Tensor
from irismask.engines.onnx.layers import LAYER_TYPES
from irismask.engines.onnx.layers.step import Step
from irismask.errors import IrisMaskError


def translate(deploy: Path, weights: Weights, *, may_tile: bool = False) -> OnnxGraph:
    """Tiled convolutions suit this engine, but would make an exported file large and slow on other runtimes."""
    net = _read(deploy)
    layers = [layer for layer in net.layer if is_in_phase(layer, TEST)]
    require(layers and layers[-1].top, "The net's last layer must have a top.")
    graph = OnnxGraph(net.name or deploy.stem)
    tops: dict[str, Tensor] = {}
    blob_shapes: dict[str, tuple[Shape, ...]] = {}
    for layer in join_enlargements(layers):
        with blaming(layer):
            checked_signature(layer, "onnx", LAYER_TYPES, tops)
            graph.scope, inputs = layer.name, [tops[name] for name in layer.bottom]
            step = Step(layer, [x.shape for x in inputs], TEST, inputs, graph, weights, may_tile)
            tops.update(zip(layer.top, LAYER_TYPES[layer.type](step), strict=True))
            if step.blob_shapes:
                require(layer.name not in blob_shapes, "another layer with weights has the same name.")
                blob_shapes[layer.name] = step.blob_shapes
    check_weights(weights, blob_shapes)
    graph.output(layers[-1].top[0], tops[layers[-1].top[0]])
    return graph


def _read(deploy: Path) -> NetParameter:
    try:
        return read_net(deploy)
    except IrisMaskError:
        # An unknown field is most often the settings of an unknown layer, and then the layer is the cause to report.
        for layer in read_net(deploy, strict=False).layer:
            if is_in_phase(layer, TEST):
                with blaming(layer):
                    checked_signature(layer, "onnx", LAYER_TYPES, layer.bottom)
        raise
