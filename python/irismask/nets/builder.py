"""Writes a net a layer at a time. Layers are named by the caller, because Caffe matches weights by name."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from irismask.caffeio.caffe_pb2 import NetParameter

IMAGE_INPUT = "data"
DROPOUT_RATIO = 0.5
_WEIGHT_RATES = {"lr_mult": 1, "decay_mult": 1}
_BIAS_RATES = {"lr_mult": 2, "decay_mult": 0}


@dataclass(frozen=True)
class Blob:
    name: str
    channels: int
    height: int
    width: int


@dataclass(frozen=True)
class Switches:
    """What undoes a pooling: the index of each window's winner, and the blob that was pooled."""

    indices: Blob
    source: Blob


class NetBuilder:
    def __init__(self, name: str, *, training: bool) -> None:
        self.message = NetParameter(name=name)
        self.training = training

    def layer(self, name: str, kind: str, bottoms: Sequence[str], tops: Sequence[str], **fields: Any) -> None:
        self.message.layer.add(name=name, type=kind, bottom=bottoms, top=tops, **fields)

    def _apply(self, name: str, kind: str, x: Blob, *others: Blob, **fields: Any) -> Blob:
        self.layer(name, kind, [blob.name for blob in (x, *others)], [name], **fields)
        return replace(x, name=name)

    def _in_place(self, name: str, kind: str, x: Blob, **fields: Any) -> Blob:
        self.layer(name, kind, [x.name], [x.name], **fields)
        return x

    def input(self, blob: Blob) -> Blob:
        shape = {"dim": [1, blob.channels, blob.height, blob.width]}
        self.layer(blob.name, "Input", [], [blob.name], input_param={"shape": [shape]})
        return blob

    def records(self, image: Blob, source: str) -> tuple[Blob, Blob]:
        """The image and its labels, from an LMDB whose records hold the labels as one more channel."""
        self.layer(
            "records", "Data", [], ["records"], data_param={"source": source, "batch_size": 1, "backend": "LMDB"}
        )
        self.layer(
            image.name, "Slice", ["records"], [image.name, "label"], slice_param={"slice_point": [image.channels]}
        )
        return image, replace(image, name="label", channels=1)

    def lrn(self, name: str, x: Blob) -> Blob:
        return self._apply(name, "LRN", x, lrn_param={"local_size": 5, "alpha": 1e-4, "beta": 0.75})

    def conv(self, name: str, x: Blob, *, channels: int, kernel: int) -> Blob:
        settings = {"num_output": channels, "kernel_size": [kernel], "pad": [kernel // 2]}
        x = self._apply(
            name,
            "Convolution",
            x,
            param=[_WEIGHT_RATES, _BIAS_RATES],
            convolution_param={**settings, "weight_filler": {"type": "msra"}},
        )
        return replace(x, channels=channels)

    def batch_norm(self, name: str, x: Blob, *, shift_decay: float) -> Blob:
        """SegNet's BN layer. It uses the image's own statistics when predicting too, as it did when it learned."""
        self._in_place(f"{name}_bn", "BatchNorm", x, batch_norm_param={"use_global_stats": False, "eps": 1e-9})
        return self._in_place(
            f"{name}_scale",
            "Scale",
            x,
            param=[_WEIGHT_RATES, {"lr_mult": 1, "decay_mult": shift_decay}],
            scale_param={"filler": {"value": 1}, "bias_term": True, "bias_filler": {"value": 0.001}},
        )

    def conv_bn(self, name: str, x: Blob, *, channels: int, kernel: int, shift_decay: float = 1) -> Blob:
        return self.batch_norm(name, self.conv(name, x, channels=channels, kernel=kernel), shift_decay=shift_decay)

    def relu(self, name: str, x: Blob) -> Blob:
        return self._in_place(name, "ReLU", x)

    def dropout(self, name: str, x: Blob) -> Blob:
        """When predicting, the mask is an input, so that every engine can be given the same one."""
        if self.training:
            return self._apply(name, "Dropout", x, dropout_param={"dropout_ratio": DROPOUT_RATIO})
        mask = self.input(replace(x, name=mask_input(name)))
        return self._apply(name, "Eltwise", x, mask, eltwise_param={"operation": "PROD"})

    def pool(self, name: str, x: Blob) -> tuple[Blob, Switches]:
        pooled = Blob(name, x.channels, -(-x.height // 2), -(-x.width // 2))
        indices = replace(pooled, name=f"{name}_mask")
        self.layer(name, "Pooling", [x.name], [name, indices.name], pooling_param=_max_pooling(2))
        return pooled, Switches(indices, x)

    def unpool(self, name: str, x: Blob, switches: Switches) -> Blob:
        """SegNet's Upsample: spread each value over its window, and keep it where the window's winner was."""
        # Every pixel wins its own 1×1 window, so this pooling's second top numbers the pixels.
        grid, unused = replace(switches.source, name=f"{name}_grid"), f"{name}_unused"
        self.layer(
            grid.name,
            "Pooling",
            [switches.source.name],
            [unused, grid.name],
            propagate_down=[False],
            pooling_param=_max_pooling(1),
        )
        self.layer(unused, "Silence", [unused], [], propagate_down=[False])
        winners = self._enlarge(f"{name}_winners", switches.indices, like=grid)
        keep = self._apply(f"{name}_keep", "Eltwise", winners, grid, eltwise_param={"coeff": [1, -1]})
        # Indices are whole numbers, so max(0, 1 − |difference|) is 1 where they are equal and 0 elsewhere.
        self._in_place(f"{name}_distance", "ReLU", keep, relu_param={"negative_slope": -1})
        self._in_place(f"{name}_closeness", "Power", keep, power_param={"scale": -1, "shift": 1})
        self._in_place(f"{name}_match", "ReLU", keep)
        values = self._enlarge(f"{name}_values", x, like=grid)
        return self._apply(
            name, "Eltwise", values, keep, propagate_down=[True, False], eltwise_param={"operation": "PROD"}
        )

    def _enlarge(self, name: str, x: Blob, *, like: Blob) -> Blob:
        """Repeat each element 2×2, and cut off the row or column that an odd size leaves over."""
        x = self._apply(f"{name}_axis", "Reshape", x, reshape_param={"shape": {"dim": [0, 0, 0, 0, 1]}})
        x = self._apply(f"{name}_columns", "Tile", x, tile_param={"axis": 4, "tiles": 2})
        x = self._apply(f"{name}_rows", "Tile", x, tile_param={"axis": 3, "tiles": 2})
        x = self._apply(f"{name}_planes", "Reshape", x, reshape_param={"shape": {"dim": [0, 0, -1, 0]}})
        self._apply(name, "Crop", x, like)
        return replace(like, name=name)

    def weighted_loss(self, scores: Blob, label: Blob, class_weights: Sequence[float]) -> None:
        """Cross-entropy with a weight for each class, as an InfogainLoss with a diagonal matrix."""
        classes = range(len(class_weights))
        cells = {f"class_weights_{i}{j}": class_weights[i] * (i == j) for i in classes for j in classes}
        constants = {"shape": [{"dim": [1]}], "data_filler": [{"value": value} for value in cells.values()]}
        self.layer("class_weight_cells", "DummyData", [], list(cells), dummy_data_param=constants)
        self.layer("class_weights", "Concat", list(cells), ["class_weights"], concat_param={"axis": 0})
        self.layer("loss", "InfogainLoss", [scores.name, label.name, "class_weights"], ["loss"])

    def softmax(self, name: str, scores: Blob) -> Blob:
        return self._apply(name, "Softmax", scores)


def mask_input(dropout_layer: str) -> str:
    return f"{dropout_layer}_mask"


def _max_pooling(window: int) -> dict[str, object]:
    return {"pool": "MAX", "kernel_size": window, "stride": window}
