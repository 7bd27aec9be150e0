"""A fork's layers and blobs as a deploy net of stock layers and its weights."""

from collections import Counter
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from irismask.caffeio.caffe_pb2 import PoolingParameter
from irismask.caffeio.fork_pb2 import LRN, Layer, Window
from irismask.caffeio.weights import Weights
from irismask.convert.importing.preprocessing import Preprocessing
from irismask.convert.importing.structure import Structure, require
from irismask.data.frames import Size
from irismask.errors import IrisMaskError, UsageError
from irismask.nets import segnet_layers
from irismask.nets.builder import IMAGE_INPUT, TRAINING_ONLY, WEIGHT_RATES, Blob, NetBuilder, mask_input

NET_NAME = "imported"
_GREY_FROM_BGR = (0.114, 0.587, 0.299)
"""OpenCV's weights, with which the forks read an image as grey."""


class Conversion:
    """The result is in `net`, `weights` and `dropout_ratios`."""

    def __init__(
        self,
        structure: Structure,
        blobs: Weights,
        size: Size,
        preprocessing: Preprocessing,
        *,
        finalised: bool,
        iris_class: int | None,
    ) -> None:
        self.net = NetBuilder(NET_NAME, training=False)
        self.weights: Weights = {}
        self.dropout_ratios: dict[str, float] = {}
        self.fits_stated_sizes = True
        """Whether the fork, too, could run the file at this size."""
        self._structure, self._unused, self._finalised = structure, dict(blobs), finalised
        self._switches: dict[str, segnet_layers.Switches] = {}
        self._mask_of_size: dict[str, str] = {}
        steps = {
            "LRN": self._lrn,
            "Convolution": self._convolution,
            "BN": self._batch_norm,
            "ReLU": self._relu,
            "Pooling": self._pooling,
            "Upsample": self._upsample,
            "Dropout": self._dropout,
        }
        x = self._input(preprocessing, size)
        for layer in structure.chain:
            if x.name == IMAGE_INPUT and layer.type in ("BN", "ReLU"):
                # These work in place, and Monte Carlo samples share one image.
                x = self.net.linear("data_copy", x)
            x = steps[layer.type](layer, x)
        self._check_whole(x, size)
        self.iris_class = self._put_iris_last(x.channels, iris_class)
        self.net.softmax(x)
        self._check_names()

    def _input(self, preprocessing: Preprocessing, size: Size) -> Blob:
        x = self.net.input(Blob(IMAGE_INPUT, 3, size.height, size.width))
        mean, scale, _ = preprocessing
        if len(mean) == 3 and scale == 1 and not mean.any():
            return x
        is_image = mean.size > len(mean)
        mixing = np.eye(3) if len(mean) == 3 else np.array([_GREY_FROM_BGR])
        shift = np.zeros(len(mean), np.float32) if is_image else mean.ravel() * -scale
        self.weights["data_transform"] = [(mixing * scale).astype(np.float32)[..., None, None], shift]
        x = self.net.conv("data_transform", x, channels=len(mean), kernel=1)
        if is_image:
            x = self.net.scale("data_mean", x, scale={"num_axes": 3}, rates=[])
            shifts = np.array([cv2.resize(plane, size) * -scale for plane in mean], np.float32)
            self.weights[self.net.message.layer[-1].name] = [np.ones_like(shifts), shifts]
        return x

    def _lrn(self, layer: Layer, x: Blob) -> Blob:
        of = layer.lrn_param
        require(of.norm_region == LRN.ACROSS_CHANNELS, layer, "its `norm_region` must be ACROSS_CHANNELS.")
        require(of.local_size % 2, layer, "its `local_size` must be odd.")
        settings = {"local_size": of.local_size, "alpha": of.alpha, "beta": of.beta, "k": of.k}
        return self.net.apply(layer.name, "LRN", x, lrn_param=settings)

    def _convolution(self, layer: Layer, x: Blob) -> Blob:
        of = layer.convolution_param
        kernel, pad, stride = _window(layer, of)
        require(of.group == 1 and set(of.dilation) <= {1}, layer, "its `group` and `dilation` must be 1.")
        require(stride == 1, layer, "its `stride` must be 1.")
        shapes = [(of.num_output, x.channels, kernel, kernel), (of.num_output,)]
        self.weights[layer.name] = self._take(layer, *shapes[: 1 + of.bias_term])
        bias = WEIGHT_RATES if of.bias_term else None
        y = self.net.conv(layer.name, x, channels=of.num_output, kernel=kernel, pad=pad, bias=bias)
        require(min(y.height, y.width) > 0, layer, "its kernel is larger than its bottom. Give a larger --size.")
        return y

    def _batch_norm(self, layer: Layer, x: Blob) -> Blob:
        name, scale_and_shift = layer.name.removesuffix("_bn"), self._take(layer, (x.channels,), (x.channels,))
        if self._finalised:
            # Under a name of its own, so that no training takes it for the scale that follows a normalisation.
            x = self.net.scale(f"{name}_finalised", x, scale={}, rates=[])
        else:
            x = segnet_layers.batch_norm(self.net, name, x, shift_decay=1)
            unused_statistics = [np.zeros(count, np.float32) for count in (x.channels, x.channels, 1)]
            self.weights[self.net.message.layer[-2].name] = unused_statistics
        self.weights[self.net.message.layer[-1].name] = scale_and_shift
        return x

    def _relu(self, layer: Layer, x: Blob) -> Blob:
        return self.net.relu(layer.name, x, slope=layer.relu_param.negative_slope)

    def _pooling(self, layer: Layer, x: Blob) -> Blob:
        of = layer.pooling_param
        is_usual = of.pool == PoolingParameter.MAX and _window(layer, of) == (2, 0, 2)
        require(is_usual, layer, "it must be MAX, with `kernel_size` 2, `stride` 2 and no `pad`.")
        require(len(layer.top) == 2 + of.output_size, layer, "it needs a mask top, and a third with `output_size`.")
        x, self._switches[layer.top[1]] = segnet_layers.pool(self.net, layer.name, x)
        self._mask_of_size.update(dict.fromkeys(layer.top[2:], layer.top[1]))
        return x

    def _upsample(self, layer: Layer, x: Blob) -> Blob:
        of, mask = layer.upsample_param, layer.bottom[1]
        require(mask in self._switches, layer, f"no Pooling before it has the mask {mask!r}.")
        switches = self._switches[mask]
        require(replace(switches.indices, name=x.name) == x, layer, f"its bottom and {mask!r} differ in shape.")
        stated = of.upsample_h, of.upsample_w
        if len(layer.bottom) == 3:
            require(self._mask_of_size.get(layer.bottom[2]) == mask, layer, "its size and mask must be one Pooling's.")
            stated = switches.source.height, switches.source.width
        elif not all(stated):
            require({of.scale_h or of.scale, of.scale_w or of.scale} == {2}, layer, "its `scale` must be 2.")
            stated = 2 * x.height - of.pad_out_h, 2 * x.width - of.pad_out_w
        self.fits_stated_sizes &= stated == (switches.source.height, switches.source.width)
        return segnet_layers.unpool(self.net, layer.name, x, switches)

    def _dropout(self, layer: Layer, x: Blob) -> Blob:
        ratio = layer.dropout_param.dropout_ratio
        require(0 <= ratio < 1, layer, "its `dropout_ratio` must be from 0 to under 1.")
        if not (ratio and self._structure.samples(layer)):
            return x
        self.dropout_ratios[mask_input(layer.name)] = ratio
        return self.net.dropout(layer.name, x)

    def _take(self, layer: Layer, *shapes: tuple[int, ...]) -> list[NDArray[np.float32]]:
        blobs = self._unused.pop(layer.name, [])
        # The forks store a BN's blobs as 1×C×1×1, and old files store a bias as 1×1×1×C.
        found = [
            (blob.size,) if len(shape) == 1 and blob.size in blob.shape else blob.shape
            for blob, shape in zip(blobs, shapes, strict=False)
        ]
        require(
            len(blobs) == len(shapes) and found == list(shapes),
            layer,
            f"it needs blobs of shape {list(shapes)}, but the caffemodel holds {[b.shape for b in blobs] or 'none'}. "
            "Give a whole caffemodel of SegNet's fork, not of stock Caffe, with the prototxt that it was trained with.",
        )
        require(all(np.isfinite(blob).all() for blob in blobs), layer, "its weights are not finite.")
        return [blob.reshape(shape) for blob, shape in zip(blobs, shapes, strict=True)]

    def _check_whole(self, scores: Blob, size: Size) -> None:
        if self._unused:
            raise IrisMaskError(
                f"The prototxt lacks the trained layer {next(iter(self._unused))!r}. Give the one that the caffemodel "
                "was trained with."
            )
        if (found := Size(scores.width, scores.height)) != size:
            raise IrisMaskError(f"The net gives {found} scores for a {size} image. Only equal sizes can be imported.")

    def _put_iris_last(self, classes: int, iris_class: int | None) -> int:
        """Reorder the last convolution's kernels, since a run's last channel is the iris."""
        if classes < 2:
            raise IrisMaskError("The net has one output channel, and its softmax needs two classes or more.")
        if (iris_class is None and classes > 2) or not 0 <= (iris_class or 0) < classes:
            raise UsageError(f"The net has the classes 0 to {classes - 1}. Name the iris's with --iris-class.")
        iris_class = 1 if iris_class is None else iris_class
        if iris_class == classes - 1:
            return iris_class
        order = [*(number for number in range(classes) if number != iris_class), iris_class]
        for layer in reversed(self.net.message.layer):
            if layer.type in ("Scale", "Convolution"):
                self.weights[layer.name] = [blob[order] for blob in self.weights[layer.name]]
            if layer.type == "Convolution":
                return iris_class
            if layer.type not in ("Scale", "BatchNorm", "ReLU"):
                break
        raise IrisMaskError("--iris-class needs a net whose last Convolution is followed by no more than BN and ReLU.")

    def _check_names(self) -> None:
        """Blobs are named after their layers, and weights are matched by name. A ReLU has neither of its own."""
        layers = [layer for layer in self.net.message.layer if layer.type != "ReLU"]
        blobs = Counter(top for layer in layers for top in layer.top if top not in layer.bottom)
        for name, count in (Counter(layer.name for layer in layers) | blobs).items():
            if count > 1 or not name or name.startswith(TRAINING_ONLY):
                raise IrisMaskError(f"The layer name {name!r} is used twice, or is one that irismask needs itself.")


def _window(layer: Layer, of: Window) -> tuple[int, int, int]:
    """The kernel's side, the padding and the stride."""
    kernels = set(of.kernel_size) or {of.kernel_h, of.kernel_w}
    pads = set(of.pad) or {of.pad_h, of.pad_w}
    strides = set(of.stride) or {of.stride_h or 1, of.stride_w or 1}
    is_square = len(kernels) == len(pads) == len(strides) == 1
    require(is_square, layer, "its kernel, pad and stride must each be the same in height and width.")
    return kernels.pop(), pads.pop(), strides.pop()
