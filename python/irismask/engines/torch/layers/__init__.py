"""Caffe's layer types. To add one, write its setup function and give it a row here and in `SIGNATURES`."""

from collections.abc import Callable

from irismask.engines.torch.layers import (
    convolution,
    elementwise,
    losses,
    normalisation,
    pooling,
    python,
    reductions,
    shapes,
    sources,
)
from irismask.engines.torch.layers.operation import Operation, Setup

LAYER_TYPES: dict[str, Callable[[Setup], Operation]] = {
    "Input": sources.input_,
    "Data": sources.data,
    "DummyData": sources.dummy_data,
    "Slice": shapes.slice_,
    "Concat": shapes.concat,
    "Reshape": shapes.reshape,
    "Tile": shapes.tile,
    "Crop": shapes.crop,
    "Split": shapes.split,
    "Silence": shapes.split,
    "Eltwise": elementwise.eltwise,
    "Power": elementwise.power,
    "AbsVal": elementwise.abs_val,
    "Threshold": elementwise.threshold,
    "ReLU": elementwise.relu,
    "Sigmoid": elementwise.sigmoid,
    "TanH": elementwise.tanh,
    "BNLL": elementwise.bnll,
    "Dropout": elementwise.dropout,
    "Convolution": convolution.convolution,
    "Deconvolution": convolution.convolution,
    "Pooling": pooling.pooling,
    "LRN": normalisation.lrn,
    "MVN": reductions.mvn,
    "Reduction": reductions.reduction,
    "BatchNorm": normalisation.batch_norm,
    "Scale": normalisation.scale,
    "Softmax": normalisation.softmax,
    "SoftmaxWithLoss": losses.softmax_with_loss,
    "SigmoidCrossEntropyLoss": losses.sigmoid_cross_entropy,
    "Python": python.python,
    "InfogainLoss": losses.infogain_loss,
}
