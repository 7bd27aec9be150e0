"""irismask's own net: a small U-Net that adds its skips, and answers at half the input's size."""

from irismask.nets.builder import NO_DECAY, Blob, NetBuilder

_STAGES = {1: (16, 0), 2: (32, 1), 3: (48, 2), 4: (80, 2), 5: (128, 2)}  # channels, residual units
_NOISE_FLOOR = 2
"""In grey levels. Without it, standardising would turn a blank frame's noise into a picture."""
_DICE_SMOOTHING = 4


def lite(net: NetBuilder, image: Blob) -> Blob:
    """Channels come in multiples of 16, which fill a processor's vector lanes."""

    def unit(name: str, x: Blob, channels: int, *, kernel: int = 3, stride: int = 1, residual: bool = False) -> Blob:
        y = net.conv(f"conv{name}", x, channels=channels, kernel=kernel, stride=stride, bias=None)
        # A residual unit starts close to doing nothing.
        scale = {"filler": {"value": 0.3}} if residual else {}
        y = net.batch_norm(y.name, y, statistics={"moving_average_fraction": 0.99}, scale=scale, rates=[NO_DECAY] * 2)
        return net.relu(f"relu{name}", net.add(f"sum{name}", y, x) if residual else y)

    x = net.apply("standardised", "MVN", image, mvn_param={"across_channels": True, "eps": _NOISE_FLOOR})
    skips = {}
    for stage, (channels, units) in _STAGES.items():
        x = unit(f"{stage}_down", x, net.width(channels), stride=2)
        for number in range(1, units + 1):
            x = unit(f"{stage}_{number}", x, x.channels, residual=True)
        skips[stage] = x
    for stage in (4, 3, 2, 1):
        skip = skips[stage]
        x = net.enlarge(f"up{stage}", unit(f"{stage}_narrow", x, skip.channels, kernel=1), like=skip)
        x = unit(f"{stage}_up", net.add(f"sum{stage}", x, skip), skip.channels)
    return net.conv("score", x, channels=1, kernel=1, bias=NO_DECAY)


def probability(net: NetBuilder, scores: Blob) -> Blob:
    return net.apply("prob", "Sigmoid", scores)


def loss(net: NetBuilder, scores: Blob, label: Blob) -> None:
    """Cross-entropy, plus each image's Dice loss, which makes a small iris count as much as a large one."""
    # The share of iris in each cell, so that interpolating the answer puts the edge between pixels.
    target = net.pool("target", label, method="AVE")
    net.apply("loss", "SigmoidCrossEntropyLoss", scores, target, loss_param={"normalization": "VALID"}, loss_weight=[2])

    def smoothed_sum(name: str, x: Blob, factor: float, power: float) -> Blob:
        total = net.apply(f"{name}_sum", "Reduction", x, reduction_param={"axis": 1})
        return net.apply(name, "Power", total, power_param={"scale": factor, "shift": _DICE_SMOOTHING, "power": power})

    found = probability(net, scores)
    overlap = smoothed_sum("twice_overlap", net.multiply("overlap", found, target), 2, 1)
    dice = net.multiply("dice", overlap, smoothed_sum("per_area", net.add("areas", found, target), 1, -1))
    missed = net.linear("missed", dice, scale=-1, shift=1)
    net.apply("dice_loss", "Reduction", missed, reduction_param={"operation": "MEAN"}, loss_weight=[0.25])
