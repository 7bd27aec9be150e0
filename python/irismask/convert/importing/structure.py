"""A fork's prototxt in its three parts: the input, a chain of layers, and a tail that reads the scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from irismask.caffeio.caffe_pb2 import TEST, TRAIN
from irismask.caffeio.fork import read_fork_net
from irismask.caffeio.fork_pb2 import Layer, Net, Transform
from irismask.caffeio.prototxt import is_in_phase
from irismask.data.frames import Size
from irismask.errors import IrisMaskError

_INPUTS = ("DenseImageData", "Data", "Input")
_CHAIN = ("LRN", "Convolution", "BN", "ReLU", "Pooling", "Upsample", "Dropout")
_TAILS = ("Softmax", "SoftmaxWithLoss", "Accuracy", "ArgMax", "Silence")


@dataclass(frozen=True)
class ImageInput:
    """The image that the net takes."""

    top: str
    channels: int | None
    """A database does not state them."""
    size: Size | None
    transform: Transform | None = None
    """A plain input leaves the mean and the scale to its caller."""
    is_cropped: bool = False


@dataclass(frozen=True)
class Structure:
    source: ImageInput
    chain: list[Layer]
    is_for_training: bool

    @classmethod
    def read(cls, path: Path) -> Structure:
        net = read_fork_net(path, (*_INPUTS, *_CHAIN, *_TAILS))
        source = _source(net, path)
        layers = [layer for layer in net.layer if layer.type not in _INPUTS and is_in_phase(layer, TEST)]
        return cls(source, _chain(layers, source.top), any(layer.type == "SoftmaxWithLoss" for layer in net.layer))

    def layers(self, kind: str) -> list[Layer]:
        return [layer for layer in self.chain if layer.type == kind]

    @property
    def stated_size(self) -> Size | None:
        """The input's size, or else the size that the last Upsample restores."""
        restored = [layer.upsample_param for layer in self.layers("Upsample")[-1:]]
        return self.source.size or next((_size(each.upsample_w, each.upsample_h) for each in restored), None)

    @property
    def passes_sizes(self) -> bool:
        """Whether each Upsample is told its size by a Pooling's third top, as in IrisSegBenchmark."""
        return any(layer.pooling_param.output_size for layer in self.chain)

    def samples(self, dropout: Layer) -> bool:
        """Whether a dropout stays on when predicting. The tutorial's Bayesian training files do not say so."""
        settings = dropout.dropout_param
        if dropout.HasField("phase") and dropout.phase == TRAIN:
            return True
        return settings.sample_weights_test if settings.HasField("sample_weights_test") else self.is_for_training


def require(condition: object, layer: Layer, otherwise: str) -> None:
    if not condition:
        raise IrisMaskError(f"Layer {layer.name!r} ({layer.type}) cannot be imported: {otherwise}")


def _chain(layers: Sequence[Layer], top: str) -> list[Layer]:
    chain: list[Layer] = []
    tail_tops: set[str] = set()
    for layer in layers:
        if layer.type in _TAILS:
            require(layer.softmax_param.axis == 1, layer, "its `axis` must be 1.")
            reads_scores = layer.bottom and layer.bottom[0] in (top, *tail_tops)
            require(reads_scores or layer.type == "Silence", layer, f"it does not read the scores, {top!r}.")
            tail_tops.update(layer.top)
            continue
        require(not tail_tops, layer, "it follows a Softmax, a loss or the like, which must come last.")
        bottoms = (2, 3) if layer.type == "Upsample" else (1,)
        require(len(layer.bottom) in bottoms and layer.top, layer, "it has the wrong number of bottoms or tops.")
        require(layer.bottom[0] == top, layer, f"it reads {layer.bottom[0]!r}, not {top!r}, and a net may not branch.")
        chain.append(layer)
        top = layer.top[0]
    return chain


def _source(net: Net, path: Path) -> ImageInput:
    if net.input:
        shape = net.input_shape[0].dim if net.input_shape else net.input_dim[:4]
        return _shaped_source(net.input[0], shape, path)
    inputs = [layer for layer in net.layer if layer.type in _INPUTS and layer.top]
    if not inputs:
        raise IrisMaskError(f"{path} has no input: neither a DenseImageData, Data or Input layer, nor `input`.")
    # A second Data layer brings the labels.
    image = next((layer.bottom[:1] for layer in net.layer if layer.type in _CHAIN), [])
    inputs = [each for each in inputs if each.top[0] in image] or inputs
    layer = next((each for each in inputs if is_in_phase(each, TEST)), inputs[0])
    if layer.type == "Input":
        return _shaped_source(layer.top[0], layer.input_param.shape[0].dim if layer.input_param.shape else [], path)
    settings, transform = layer.dense_image_data_param, layer.transform_param
    channels = None if layer.type == "Data" else 3 if settings.is_color else 1
    is_cropped = bool(settings.crop_width or settings.crop_height or transform.crop_size)
    return ImageInput(layer.top[0], channels, _size(settings.new_width, settings.new_height), transform, is_cropped)


def _shaped_source(top: str, shape: Sequence[int], path: Path) -> ImageInput:
    if len(shape) != 4 or shape[1] not in (1, 3):
        raise IrisMaskError(f"{path}: the input has the shape {list(shape)}, and must be N×3×H×W or N×1×H×W.")
    return ImageInput(top, shape[1], _size(shape[3], shape[2]))


def _size(width: int, height: int) -> Size | None:
    return Size(width, height) if width and height else None
