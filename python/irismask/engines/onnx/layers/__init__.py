"""Caffe's layer types as ONNX nodes. To add one, write its translation and give it a row here."""

from collections.abc import Callable
from typing import NamedTuple

from irismask.engines.onnx.graph import Tensor
from irismask.engines.onnx.layers import elementwise, normalisation, shapes, windows
from irismask.engines.onnx.layers.step import Step

_NONE, _ONE, _SOME = range(1), range(1, 2), range(1, 1000)


class LayerType(NamedTuple):
    translate: Callable[[Step], list[Tensor]]
    """Adds the layer's nodes and returns its tops. It implements every field that the schema gives the layer."""
    bottoms: range = _ONE
    tops: range = _ONE


LAYER_TYPES = {
    "Input": LayerType(shapes.input_, _NONE, _SOME),
    "Slice": LayerType(shapes.slice_, tops=_SOME),
    "Concat": LayerType(shapes.concat, _SOME),
    "Reshape": LayerType(shapes.reshape),
    "Tile": LayerType(shapes.tile),
    "Crop": LayerType(shapes.crop, range(2, 3)),
    "Split": LayerType(shapes.split, tops=_SOME),
    "Silence": LayerType(shapes.split, _SOME, _NONE),
    "Eltwise": LayerType(elementwise.eltwise, _SOME[1:]),
    "Power": LayerType(elementwise.power),
    "AbsVal": LayerType(elementwise.plain("Abs")),
    "Sigmoid": LayerType(elementwise.plain("Sigmoid")),
    "TanH": LayerType(elementwise.plain("Tanh")),
    "Threshold": LayerType(elementwise.threshold),
    "ReLU": LayerType(elementwise.relu),
    "Dropout": LayerType(elementwise.dropout),
    "Convolution": LayerType(windows.convolution),
    "Deconvolution": LayerType(windows.convolution),
    "Pooling": LayerType(windows.pooling, tops=range(1, 3)),
    "LRN": LayerType(normalisation.lrn),
    "MVN": LayerType(normalisation.mvn),
    "BatchNorm": LayerType(normalisation.batch_norm),
    "Scale": LayerType(normalisation.scale, range(1, 3)),
    "Softmax": LayerType(normalisation.softmax),
    shapes.ENLARGE: LayerType(shapes.enlarge),
}
