"""The layers of SegNet's fork of Caffe, made of stock layers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from irismask.nets.builder import WEIGHT_RATES, Blob, NetBuilder


@dataclass(frozen=True)
class Switches:
    """What undoes a pooling: the index of each window's winner, and the blob that was pooled."""

    indices: Blob
    source: Blob


def batch_norm(net: NetBuilder, name: str, x: Blob, *, shift_decay: float) -> Blob:
    """It uses the image's own statistics when predicting too, as it did when it learned."""
    return net.batch_norm(
        name,
        x,
        statistics={"use_global_stats": False, "eps": 1e-9},
        scale={"filler": {"value": 1}, "bias_filler": {"value": 0.001}},
        rates=[WEIGHT_RATES, {"lr_mult": 1, "decay_mult": shift_decay}],
    )


def conv_bn(net: NetBuilder, name: str, x: Blob, *, channels: int, kernel: int, shift_decay: float = 1) -> Blob:
    return batch_norm(net, name, net.conv(name, x, channels=channels, kernel=kernel), shift_decay=shift_decay)


def pool(net: NetBuilder, name: str, x: Blob) -> tuple[Blob, Switches]:
    pooled = net.pool(name, x, more_tops=[f"{name}_mask"])
    return pooled, Switches(replace(pooled, name=f"{name}_mask"), x)


def unpool(net: NetBuilder, name: str, x: Blob, switches: Switches) -> Blob:
    """Upsample: spread each value over its window, and keep it where the window's winner was."""
    # Every pixel wins its own 1×1 window, so this pooling's second top numbers the pixels.
    grid, unused = replace(switches.source, name=f"{name}_grid"), f"{name}_unused"
    net.layer(
        grid.name,
        "Pooling",
        [switches.source.name],
        [unused, grid.name],
        propagate_down=[False],
        pooling_param={"pool": "MAX", "kernel_size": 1, "stride": 1},
    )
    net.layer(unused, "Silence", [unused], [], propagate_down=[False])
    winners = net.enlarge(f"{name}_winners", switches.indices, like=grid)
    keep = net.apply(f"{name}_keep", "Eltwise", winners, grid, eltwise_param={"coeff": [1, -1]})
    # Indices are whole numbers, so max(0, 1 − |difference|) is 1 where they are equal and 0 elsewhere.
    net.relu(f"{name}_distance", keep, slope=-1)
    net.in_place(f"{name}_closeness", "Power", keep, power_param={"scale": -1, "shift": 1})
    net.relu(f"{name}_match", keep)
    return net.multiply(name, net.enlarge(f"{name}_values", x, like=grid), keep, propagate_down=[True, False])


def weighted_loss(net: NetBuilder, scores: Blob, label: Blob, class_weights: Sequence[float]) -> None:
    """Cross-entropy with a weight for each class, as an InfogainLoss with a diagonal matrix."""
    classes = range(len(class_weights))
    cells = {f"class_weights_{i}{j}": class_weights[i] * (i == j) for i in classes for j in classes}
    constants = {"shape": [{"dim": [1]}], "data_filler": [{"value": value} for value in cells.values()]}
    net.layer("class_weight_cells", "DummyData", [], list(cells), dummy_data_param=constants)
    net.layer("class_weights", "Concat", list(cells), ["class_weights"], concat_param={"axis": 0})
    net.layer("loss", "InfogainLoss", [scores.name, label.name, "class_weights"], ["loss"])
