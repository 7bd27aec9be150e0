"""Fast-YOLO as Bezerra et al.'s Table I gives it, which is Redmon and Farhadi's tiny YOLOv2 with one class."""

from irismask.nets.builder import NO_DECAY, TRAINING_ONLY, Blob, NetBuilder
from irismask.nets.python_layers import REGION_LOSS, irismask_region

_CHANNELS = (16, 32, 64, 128, 256, 512, 1024, 1024)
_WARM_UP_STEPS = 100


def yolo(net: NetBuilder, image: Blob) -> Blob:
    x = net.linear("scaled", image, scale=1 / 255)
    for number, channels in enumerate(_CHANNELS, start=1):
        x = net.conv(f"conv{number}", x, channels=net.width(channels), kernel=3, bias=None)
        statistics = {"moving_average_fraction": 0.99, "eps": 1e-12}
        x = net.batch_norm(f"conv{number}", x, statistics=statistics, scale={}, rates=[NO_DECAY, NO_DECAY])
        x = net.relu(f"leaky{number}", x, slope=0.1)
        if number < 6:
            x = net.pool(f"pool{number}", x)
        elif number == 6:
            # Darknet pads the bottom and the right only.
            padded = net.apply("pool6_padded", "Pooling", x, pooling_param={"kernel_size": 2, "stride": 1, "pad": 1})
            x = net.crop("pool6", padded, like=x, offset=[1])
    return net.conv("boxes", x, channels=irismask_region.CHANNELS, kernel=1, bias=NO_DECAY)


def loss(net: NetBuilder, boxes: Blob, label: Blob) -> None:
    """The true box is the one around the label's pixels."""
    net.layer(
        f"{TRAINING_ONLY}region",
        "Python",
        [boxes.name, label.name],
        ["loss"],
        loss_weight=[1],
        param=[{"lr_mult": 0, "decay_mult": 0}],
        python_param={**REGION_LOSS, "param_str": str(_WARM_UP_STEPS * net.batch_size)},
    )
