"""Caffe's layer types. To add one, write its setup function and give it a row here."""

from collections.abc import Callable
from dataclasses import dataclass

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

_NONE, _ONE, _SOME = range(1), range(1, 2), range(1, 1000)


@dataclass(frozen=True)
class LayerType:
    set_up: Callable[[Setup], Operation]
    settings: tuple[str, ...] = ()
    """The parameter blocks that it reads. It implements every field that the schema gives them."""
    bottoms: range = _ONE
    tops: range = _ONE
    is_loss: bool = False


LAYER_TYPES = {
    "Input": LayerType(sources.input_, ("input_param",), _NONE, _SOME),
    "Data": LayerType(sources.data, ("data_param", "transform_param"), _NONE),
    "DummyData": LayerType(sources.dummy_data, ("dummy_data_param",), _NONE, _SOME),
    "Slice": LayerType(shapes.slice_, ("slice_param",), tops=_SOME),
    "Concat": LayerType(shapes.concat, ("concat_param",), _SOME),
    "Reshape": LayerType(shapes.reshape, ("reshape_param",)),
    "Tile": LayerType(shapes.tile, ("tile_param",)),
    "Crop": LayerType(shapes.crop, ("crop_param",), range(2, 3)),
    "Split": LayerType(shapes.split, tops=_SOME),
    "Silence": LayerType(shapes.silence, bottoms=_SOME, tops=_NONE),
    "Eltwise": LayerType(elementwise.eltwise, ("eltwise_param",), _SOME[1:]),
    "Power": LayerType(elementwise.power, ("power_param",)),
    "AbsVal": LayerType(elementwise.abs_val),
    "Threshold": LayerType(elementwise.threshold, ("threshold_param",)),
    "ReLU": LayerType(elementwise.relu, ("relu_param",)),
    "Sigmoid": LayerType(elementwise.sigmoid),
    "TanH": LayerType(elementwise.tanh),
    "Dropout": LayerType(elementwise.dropout, ("dropout_param",)),
    "Convolution": LayerType(convolution.convolution, ("convolution_param",)),
    "Deconvolution": LayerType(convolution.deconvolution, ("convolution_param",)),
    "Pooling": LayerType(pooling.pooling, ("pooling_param",), tops=range(1, 3)),
    "LRN": LayerType(normalisation.lrn, ("lrn_param",)),
    "MVN": LayerType(reductions.mvn, ("mvn_param",)),
    "Reduction": LayerType(reductions.reduction, ("reduction_param",)),
    "BatchNorm": LayerType(normalisation.batch_norm, ("batch_norm_param",)),
    "Scale": LayerType(normalisation.scale, ("scale_param",), range(1, 3)),
    "Softmax": LayerType(normalisation.softmax, ("softmax_param",)),
    "SoftmaxWithLoss": LayerType(losses.softmax_with_loss, ("loss_param", "softmax_param"), range(2, 3), is_loss=True),
    "SigmoidCrossEntropyLoss": LayerType(losses.sigmoid_cross_entropy, ("loss_param",), range(2, 3), is_loss=True),
    "Python": LayerType(python.python, ("python_param",), range(2, 3)),
    "InfogainLoss": LayerType(losses.infogain_loss, ("loss_param", "infogain_loss_param"), range(3, 4), is_loss=True),
}
