"""A tiny U-Net that tells, within an iris mask, the iris from lashes, deep shadow and reflections."""

from irismask.data.lash_input import UNLABELLED
from irismask.nets.builder import NO_DECAY, Blob, NetBuilder

_STAGES = {1: (16, 0), 2: (24, 1), 3: (40, 1), 4: (48, 1)}  # channels, further units


def lashes(net: NetBuilder, crop: Blob) -> Blob:
    """It works at half the crop's size and below, and only its last layer places a lash to the pixel."""

    def unit(name: str, x: Blob, channels: int, *, kernel: int = 3, stride: int = 1) -> Blob:
        y = net.conv(
            f"conv{name}", x, channels=channels, kernel=kernel, stride=stride, pad=(kernel - 1) // 2, bias=None
        )
        y = net.batch_norm(y.name, y, statistics={"moving_average_fraction": 0.99}, scale={}, rates=[NO_DECAY] * 2)
        return net.relu(f"relu{name}", y)

    x = net.linear("centred", crop, scale=1 / 16, shift=-8)
    skips = {}
    for stage, (channels, units) in _STAGES.items():
        x = unit(f"{stage}_down", x, net.width(channels), kernel=4 if stage == 1 else 3, stride=2)
        for number in range(1, units + 1):
            x = unit(f"{stage}_{number}", x, x.channels)
        skips[stage] = x
    for stage in (3, 2, 1):
        skip = skips[stage]
        x = net.enlarge(f"up{stage}", unit(f"{stage}_narrow", x, skip.channels, kernel=1), like=skip)
        x = unit(f"{stage}_up", net.add(f"sum{stage}", x, skip), skip.channels)
    return net.deconv("score", x, channels=2, kernel=4, stride=2, pad=1, filler={"type": "gaussian", "std": 0.05})


def loss(net: NetBuilder, scores: Blob, label: Blob) -> None:
    net.apply("loss", "SoftmaxWithLoss", scores, label, loss_param={"ignore_label": UNLABELLED})
