"""Writes a net a layer at a time. Layers are named by the caller, because Caffe matches weights by name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from irismask.caffeio.caffe_pb2 import NetParameter

IMAGE_INPUT = "data"
RECORDS = "records"
TRAINING_ONLY = "training/"
"""Starts the name of a layer that has weights and is not in the deploy net."""
DROPOUT_RATIO = 0.5
WEIGHT_RATES = {"lr_mult": 1, "decay_mult": 1}
NO_DECAY = {"lr_mult": 1, "decay_mult": 0}
_BIAS_RATES = {"lr_mult": 2, "decay_mult": 0}
_MSRA = {"type": "msra"}

Fields = Mapping[str, Any]


@dataclass(frozen=True)
class Blob:
    name: str
    channels: int
    height: int
    width: int


class NetBuilder:
    def __init__(self, name: str, *, training: bool, batch_size: int = 1, narrowing: int = 1) -> None:
        self.message = NetParameter(name=name)
        self.training, self.batch_size, self._narrowing = training, batch_size, narrowing

    def width(self, channels: int) -> int:
        """The channels of a layer that has this many in the full net."""
        return max(channels // self._narrowing, 2)

    def layer(self, name: str, kind: str, bottoms: Sequence[str], tops: Sequence[str], **fields: Any) -> None:
        self.message.layer.add(name=name, type=kind, bottom=bottoms, top=tops, **fields)

    def apply(self, name: str, kind: str, x: Blob, *others: Blob, **fields: Any) -> Blob:
        self.layer(name, kind, [blob.name for blob in (x, *others)], [name], **fields)
        return replace(x, name=name)

    def in_place(self, name: str, kind: str, x: Blob, **fields: Any) -> Blob:
        self.layer(name, kind, [x.name], [x.name], **fields)
        return x

    def input(self, blob: Blob) -> Blob:
        shape = {"dim": [self.batch_size, blob.channels, blob.height, blob.width]}
        self.layer(blob.name, "Input", [], [blob.name], input_param={"shape": [shape]})
        return blob

    def records(self, image: Blob, source: str, batch_size: int = 1) -> tuple[Blob, Blob]:
        """The image and its labels, from an LMDB whose records hold the labels as one more channel."""
        settings = {"source": source, "batch_size": batch_size, "backend": "LMDB"}
        self.layer(RECORDS, "Data", [], [RECORDS], data_param=settings)
        self.layer(image.name, "Slice", [RECORDS], [image.name, "label"], slice_param={"slice_point": [image.channels]})
        return image, replace(image, name="label", channels=1)

    def lrn(self, name: str, x: Blob) -> Blob:
        return self.apply(name, "LRN", x, lrn_param={"local_size": 5, "alpha": 1e-4, "beta": 0.75})

    def conv(
        self,
        name: str,
        x: Blob,
        *,
        channels: int,
        kernel: int,
        stride: int = 1,
        pad: int | None = None,
        filler: Fields = _MSRA,
        bias: Fields | None = _BIAS_RATES,
    ) -> Blob:
        """`bias` holds its rates, and None leaves it out. The default padding keeps the size at stride 1."""
        pad = kernel // 2 if pad is None else pad
        settings = _kernels(channels, kernel, stride, pad, filler) | {"bias_term": None if bias else False}
        rates = [WEIGHT_RATES, bias] if bias else [WEIGHT_RATES]
        self.apply(name, "Convolution", x, param=rates, convolution_param=settings)
        return Blob(name, channels, *((side + 2 * pad - kernel) // stride + 1 for side in (x.height, x.width)))

    def deconv(
        self,
        name: str,
        x: Blob,
        *,
        channels: int,
        kernel: int,
        stride: int,
        pad: int = 0,
        filler: Fields,
        bias: Fields | None = None,
    ) -> Blob:
        settings = _kernels(channels, kernel, stride, pad, filler) | {"bias_term": None if bias else False}
        rates = [WEIGHT_RATES, bias] if bias else [WEIGHT_RATES]
        self.apply(name, "Deconvolution", x, param=rates, convolution_param=settings)
        return Blob(name, channels, *((side - 1) * stride + kernel - 2 * pad for side in (x.height, x.width)))

    def batch_norm(self, name: str, x: Blob, *, statistics: Fields, scale: Fields, rates: Sequence[Fields]) -> Blob:
        """Caffe splits batch normalisation into two layers."""
        self.in_place(f"{name}_bn", "BatchNorm", x, batch_norm_param=statistics)
        return self.scale(name, x, scale=scale, rates=rates)

    def scale(self, name: str, x: Blob, *, scale: Fields, rates: Sequence[Fields]) -> Blob:
        return self.in_place(f"{name}_scale", "Scale", x, param=rates, scale_param={**scale, "bias_term": True})

    def relu(self, name: str, x: Blob, *, slope: float = 0) -> Blob:
        return self.in_place(name, "ReLU", x, relu_param={"negative_slope": slope} if slope else None)

    def linear(self, name: str, x: Blob, *, scale: float = 1, shift: float = 0) -> Blob:
        return self.apply(name, "Power", x, power_param={"scale": scale, "shift": shift})

    def add(self, name: str, x: Blob, other: Blob) -> Blob:
        return self.apply(name, "Eltwise", x, other)

    def multiply(self, name: str, x: Blob, other: Blob, **fields: Any) -> Blob:
        return self.apply(name, "Eltwise", x, other, eltwise_param={"operation": "PROD"}, **fields)

    def concat(self, name: str, *parts: Blob) -> Blob:
        return replace(self.apply(name, "Concat", *parts), channels=sum(part.channels for part in parts))

    def split(self, name: str, x: Blob, parts: int, *, axis: int = 1) -> list[Blob]:
        tops = [f"{name}{number}" for number in range(parts)]
        self.layer(name, "Slice", [x.name], tops, slice_param={"axis": axis})
        return [replace(x, name=top, channels=x.channels // parts if axis == 1 else x.channels) for top in tops]

    def crop(self, name: str, x: Blob, *, like: Blob, offset: Sequence[int] = ()) -> Blob:
        self.apply(name, "Crop", x, like, crop_param={"offset": offset} if any(offset) else None)
        return replace(like, name=name, channels=x.channels)

    def dropout(self, name: str, x: Blob) -> Blob:
        """Dropout that stays on. When predicting, the mask is an input, so that every engine is given the same one."""
        if self.training:
            return self.apply(name, "Dropout", x, dropout_param={"dropout_ratio": DROPOUT_RATIO})
        return self.multiply(name, x, self.input(replace(x, name=mask_input(name))))

    def pool(self, name: str, x: Blob, *, method: str = "MAX", more_tops: Sequence[str] = ()) -> Blob:
        """Halve the size, rounding up."""
        settings = {"pool": method, "kernel_size": 2, "stride": 2}
        self.layer(name, "Pooling", [x.name], [name, *more_tops], pooling_param=settings)
        return Blob(name, x.channels, -(-x.height // 2), -(-x.width // 2))

    def enlarge(self, name: str, x: Blob, *, like: Blob) -> Blob:
        """Repeat each element 2×2, and cut off the row or column that an odd size leaves over."""
        x = self.apply(f"{name}_axis", "Reshape", x, reshape_param={"shape": {"dim": [0, 0, 0, 0, 1]}})
        x = self.apply(f"{name}_columns", "Tile", x, tile_param={"axis": 4, "tiles": 2})
        x = self.apply(f"{name}_rows", "Tile", x, tile_param={"axis": 3, "tiles": 2})
        x = self.apply(f"{name}_planes", "Reshape", x, reshape_param={"shape": {"dim": [0, 0, -1, 0]}})
        return self.crop(name, x, like=like)

    def softmax(self, scores: Blob) -> Blob:
        return self.apply("prob", "Softmax", scores)


def mask_input(dropout_layer: str) -> str:
    return f"{dropout_layer}_mask"


def _kernels(channels: int, kernel: int, stride: int, pad: int, filler: Fields) -> dict[str, Any]:
    strides = [stride] if stride > 1 else []
    return {"num_output": channels, "kernel_size": [kernel], "pad": [pad], "stride": strides, "weight_filler": filler}
