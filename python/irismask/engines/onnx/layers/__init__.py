"""Caffe's layer types as ONNX nodes. To add one, write its translation and give it a row here."""

from collections.abc import Callable
from typing import NamedTuple

from irismask.engines.onnx.graph import Tensor
from irismask.engines.onnx.layers import elementwise, normalisation, shapes, windows
from irismask.engines.onnx.layers.step import Step

_NONE, _ONE, _SOME = range(1), range(1, 2), range(1, 1000)


class Translator(NamedTuple):
    translate: Callable[[Step], list[Tensor]]
    """Adds the layer's nodes and returns its tops. It implements every field that the schema gives the layer."""
    bottoms: range = _ONE
    tops: range = _ONE


LAYER_TYPES = {
    "Input": Translator(shapes.input_, _NONE, _SOME),
    "Slice": Translator(shapes.slice_, tops=_SOME),
    "Concat": Translator(shapes.concat, _SOME),
    "Reshape": Translator(shapes.reshape),
    "Tile": Translator(shapes.tile),
    "Crop": Translator(shapes.crop, range(2, 3)),
    "Split": Translator(shapes.split, tops=_SOME),
    "Silence": Translator(shapes.split, _SOME, _NONE),
    "Eltwise": Translator(elementwise.eltwise, _SOME[1:]),
    "Power": Translator(elementwise.power),
    "AbsVal": Translator(elementwise.plain("Abs")),
    "Sigmoid": Translator(elementwise.plain("Sigmoid")),
    "TanH": Translator(elementwise.plain("Tanh")),
    "Threshold": Translator(elementwise.threshold),
    "ReLU": Translator(elementwise.relu),
    "Dropout": Translator(elementwise.dropout),
    "Convolution": Translator(windows.convolution),
    "Deconvolution": Translator(windows.convolution),
    "Pooling": Translator(windows.pooling, tops=range(1, 3)),
    "LRN": Translator(normalisation.lrn),
    "MVN": Translator(normalisation.mvn),
    "BatchNorm": Translator(normalisation.batch_norm),
    "Scale": Translator(normalisation.scale, range(1, 3)),
    "Softmax": Translator(normalisation.softmax),
    shapes.ENLARGE: Translator(shapes.enlarge),
}
