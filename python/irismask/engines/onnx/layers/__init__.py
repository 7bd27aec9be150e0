"""Caffe's layer types as ONNX nodes. To add one, write its translation, which returns its tops, and give it a row."""

from collections.abc import Callable

from irismask.engines.onnx.graph import Tensor
from irismask.engines.onnx.layers import elementwise, normalisation, shapes, windows
from irismask.engines.onnx.layers.step import Step

LAYER_TYPES: dict[str, Callable[[Step], list[Tensor]]] = {
    "Input": shapes.input_,
    "Slice": shapes.slice_,
    "Concat": shapes.concat,
    "Reshape": shapes.reshape,
    "Tile": shapes.tile,
    "Crop": shapes.crop,
    "Split": shapes.split,
    "Silence": shapes.split,
    "Eltwise": elementwise.eltwise,
    "Power": elementwise.power,
    "AbsVal": elementwise.plain("Abs"),
    "Sigmoid": elementwise.plain("Sigmoid"),
    "TanH": elementwise.plain("Tanh"),
    "Threshold": elementwise.threshold,
    "ReLU": elementwise.relu,
    "Dropout": elementwise.dropout,
    "Convolution": windows.convolution,
    "Deconvolution": windows.convolution,
    "Pooling": windows.pooling,
    "LRN": normalisation.lrn,
    "MVN": normalisation.mvn,
    "BatchNorm": normalisation.batch_norm,
    "Scale": normalisation.scale,
    "Softmax": normalisation.softmax,
    shapes.ENLARGE: shapes.enlarge,
}
