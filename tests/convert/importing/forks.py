"""Small models as SegNet's forks would save them, and a plain PyTorch SegNet that says what they predict."""

from dataclasses import dataclass, field

import numpy as np
import torch
from torch.nn import functional

from irismask.data.frames import Size, to_blob
from irismask.data.rendered import render_eye
from trials import layer

SIZE = Size(27, 21)
IMAGE = render_eye(0, SIZE).image
TRAIN, TEST = 0, 1
FIELD_NUMBERS = {"caffe-segnet": (137, 138), "cudnn5": (147, 46)}  # upsample_param, dense_image_data_param

DENSE = layer("DenseImageData", "", "data label", 'dense_image_data_param { source: "a.txt" batch_size: 4 }')
INPUT = layer("Input", "", "data", "input_param { shape { dim: [8, 3, 21, 27] } }")
LEGACY = 'input: "data" input_dim: 1 input_dim: 3 input_dim: 21 input_dim: 27\n'
SOFTMAX = layer("Softmax", "conv_classifier", "prob", "softmax_param {engine: CAFFE}")
ARGMAX = layer("ArgMax", "conv_classifier", "argmax", "argmax_param { axis: 1 }")
LOSS = layer(
    "SoftmaxWithLoss", "conv_classifier label", "loss", "loss_param: { weight_by_label_freqs: true class_weighting: 2 }"
) + layer("Accuracy", "conv_classifier label", "accuracy per_class_accuracy")


@dataclass
class Model:
    """SegNet-Basic with fewer stages and channels."""

    stages: int = 2
    width: int = 5
    kernel: int = 3
    classes: int = 2
    colours: int = 3
    blobs: dict = field(default_factory=dict)

    def __post_init__(self):
        random = np.random.default_rng(0)
        self.down = range(1, self.stages + 1)
        for name in [*(f"conv{stage}" for stage in self.down), *(f"conv_decode{stage}" for stage in self.down)]:
            shape = self.width, self.colours if name == "conv1" else self.width, self.kernel, self.kernel
            self.blobs[name] = [random.normal(0, 0.3, shape), random.normal(size=self.width)]
            self.blobs[f"{name}_bn"] = [random.normal(mean, 0.3, (1, self.width, 1, 1)) for mean in (1, 0)]
        kernels = random.normal(size=(self.classes, self.width, 1, 1))
        self.blobs["conv_classifier"] = [kernels, random.normal(size=self.classes)]

    def prototxt(self, head=INPUT, tail=SOFTMAX, mode="LEARN", dropout=None, upsample="scale: 2"):
        def conv_bn(name, bottom):
            settings = f"num_output: {self.width} kernel_size: {self.kernel} pad: {self.kernel // 2}"
            text = layer("Convolution", bottom, name, f"param {{ lr_mult: 1 }} convolution_param {{ {settings} }}")
            return text + layer("BN", name, name, f"bn_param {{ bn_mode: {mode} }}", f"{name}_bn")

        text, x = head + layer("LRN", "data", "norm", "lrn_param { alpha: 0.0001 }"), "norm"
        for stage in self.down:
            conv, bottom, x = f"conv{stage}", x, f"pool{stage}"
            text += conv_bn(conv, bottom) + layer("ReLU", conv, conv, name=f"relu{stage}")
            text += layer("Pooling", conv, f"{x} {x}_mask", "pooling_param { pool: MAX kernel_size: 2 stride: 2 }")
        if dropout:
            text += layer("Dropout", x, x, f"dropout_param {{ {dropout} }}", "drop")
        for stage in reversed(self.down):
            text += layer("Upsample", f"{x} pool{stage}_mask", f"upsample{stage}", f"upsample_param {{ {upsample} }}")
            x = f"conv_decode{stage}"
            text += conv_bn(x, f"upsample{stage}")
        settings = f"convolution_param {{ num_output: {self.classes} kernel_size: 1 }}"
        return text + layer("Convolution", x, "conv_classifier", settings) + tail

    def predict(self, image=None, *, finalised=False, mask=1, statistics=None):
        """Each class's probability. `statistics` gathers every BN's mean and variance."""

        def conv(name, x):
            kernels, bias = map(torch.tensor, self.blobs[name])
            return functional.conv2d(x, kernels, bias, padding="same")

        def conv_bn(name, x):
            x, (scale, shift) = conv(name, x), map(torch.tensor, self.blobs[f"{name}_bn"])
            variance, mean = torch.var_mean(x, (0, 2, 3), correction=0, keepdim=True)
            if statistics is not None:
                statistics[f"{name}_bn"] = mean.numpy(), variance.numpy()
            return (x if finalised else (x - mean) / (variance + 1e-9).sqrt()) * scale + shift

        x = torch.tensor(to_blob(IMAGE, SIZE) if image is None else image, dtype=torch.float64)[None]
        x, undo = functional.local_response_norm(x, 5, alpha=1e-4), {}
        for stage in self.down:
            source = conv_bn(f"conv{stage}", x).relu()
            x, indices = functional.max_pool2d(source, 2, ceil_mode=True, return_indices=True)
            undo[stage] = indices, source.shape
        x = x * torch.as_tensor(mask)
        for stage in reversed(self.down):
            indices, shape = undo[stage]
            x = conv_bn(f"conv_decode{stage}", functional.max_unpool2d(x, indices, 2, output_size=shape))
        return conv("conv_classifier", x).softmax(1)[0].numpy()

    def finalise(self):
        """By the tutorial's formula, on another eye."""
        statistics = {}
        self.predict(to_blob(render_eye(1, SIZE).image, SIZE), statistics=statistics)
        for name, (mean, variance) in statistics.items():
            scale = self.blobs[name][0] / np.sqrt(variance + 1e-9)
            self.blobs[name] = [scale, self.blobs[name][1] - scale * mean]
        return self

    def caffemodel(
        self, fork="caffe-segnet", *, marked=(), phase=TRAIN, mode=0, bn_type="BN", transform=None, with_input=True
    ):
        """`marked` is True, or names the BN layers that have the tops of a finalised file."""
        upsample, dense = FIELD_NUMBERS[fork]
        layers = [
            encode({1: "data", 2: "DenseImageData", dense: encode({1: "a.txt", 2: 4}), 100: transform}),
            encode({1: "upsample1", 2: "Upsample", upsample: encode({1: 2, 4: 1})}),
            encode({1: "loss", 2: "SoftmaxWithLoss", 101: encode({3: 1})}),
        ][not with_input :]
        for name, blobs in self.blobs.items():
            top = name.removesuffix("_bn")
            fields = {1: name, 2: "Convolution", 4: top, 7: list(map(_blob, blobs)), 10: phase}
            if top != name:
                tops = [top, f"{top}-mean", f"{top}-var"] if marked is True or name in marked else top
                fields |= {2: bn_type, 4: tops, 45: encode({3: mode})}
            layers.append(encode(fields))
        return encode({1: "segnet", 100: layers})


def encode(fields):
    """Protobuf's wire format, written out so that the tests share no schema with the code."""
    encoded = b""
    for number, values in fields.items():
        for value in values if isinstance(values, list) else [values]:
            if isinstance(value, int):
                encoded += _varint(number << 3) + _varint(value)
            elif isinstance(value, float):
                encoded += _varint(number << 3 | 5) + np.array(value, "<f4").tobytes()
            elif value is not None:
                content = value.encode() if isinstance(value, str) else value
                encoded += _varint(number << 3 | 2) + _varint(len(content)) + content
    return encoded


def _blob(array):
    return encode({5: array.astype("<f4").tobytes(), 7: encode({1: b"".join(map(_varint, array.shape))})})


def _varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)
