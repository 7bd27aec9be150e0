"""irismask's own net: a small U-Net that adds its skips, and draws five maps at half the input's size."""

from dataclasses import replace

from irismask.maps import LABEL_PLANES, Map
from irismask.nets.builder import NO_DECAY, Blob, NetBuilder

_STAGES = {1: (16, 0), 2: (32, 1), 3: (48, 2), 4: (80, 2), 5: (128, 2)}  # channels, residual units
_FAINT = {"type": "gaussian", "std": 0.02}
_NOISE_FLOOR = 2
"""In grey levels. Without it, standardising would turn a blank frame's noise into a picture."""
_DICE_SMOOTHING = 4
LABELS_LAYER = "label_planes"
LOSS_WEIGHTS = {  # of the cross-entropy, and of the Dice loss
    Map.LIMBUS: (0.8, 0.1),
    Map.PUPIL: (0.8, 0.04),
    Map.VISIBLE_PUPIL: (1.0, 0.06),
    Map.OPENING: (0.6, 0.12),
    Map.IRIS: (2.0, 0.25),
}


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
    for stage in (4, 3, 2):
        skip = skips[stage]
        x = net.enlarge(f"up{stage}", unit(f"{stage}_narrow", x, skip.channels, kernel=1), like=skip)
        x = unit(f"{stage}_up", net.add(f"sum{stage}", x, skip), skip.channels)
    # Every map is a smooth shape, whose edge a coarse cell can place. A finer stage would take a third longer.
    scores = net.deconv("maps", x, channels=len(Map), kernel=4, stride=2, pad=1, filler=_FAINT, bias=NO_DECAY)
    return net.crop("scores", scores, like=skips[1])


def probability(net: NetBuilder, scores: Blob) -> Blob:
    return net.apply("prob", "Sigmoid", scores)


def loss(net: NetBuilder, scores: Blob, label: Blob) -> None:
    """Each map's cross-entropy, plus its Dice loss in each image, which makes a small eye count as much as a large one.

    Every pixel of every map has its own weight, since most sets label only some of the maps.
    """
    target, weight = _targets_and_weights(net, label, scores)

    def mean_of_each_map(name: str, x: Blob, column: int) -> None:
        for which, part in zip(Map, net.split(f"{name}_of_map", x, len(Map)), strict=True):
            factor = LOSS_WEIGHTS[which][column]
            title = f"{which.name.lower()}_{name}"
            net.apply(title, "Reduction", part, reduction_param={"operation": "MEAN"}, loss_weight=[factor])

    def over_pixels(name: str, x: Blob, operation: str = "SUM") -> Blob:
        return net.apply(name, "Reduction", x, reduction_param={"axis": 2, "operation": operation})

    def smoothed_sum(name: str, x: Blob, factor: float, power: float) -> Blob:
        total = over_pixels(f"{name}_sum", x)
        return net.apply(name, "Power", total, power_param={"scale": factor, "shift": _DICE_SMOOTHING, "power": power})

    # SigmoidCrossEntropyLoss takes no weights, so its log(1 + e^s) − ts is spelt out.
    wanted = net.multiply("wanted", target, weight)
    softplus = net.multiply("weighted_softplus", net.apply("softplus", "BNLL", scores), weight)
    hits = net.multiply("hits", scores, wanted)
    entropy = net.apply("entropy", "Eltwise", softplus, hits, eltwise_param={"coeff": [1, -1]})
    mean_of_each_map("loss", over_pixels("mean_entropy", entropy, "MEAN"), 0)

    found = net.multiply("found", probability(net, scores), weight)
    overlap = smoothed_sum("twice_overlap", net.multiply("overlap", found, target), 2, 1)
    dice = net.multiply("dice", overlap, smoothed_sum("per_area", net.add("areas", found, wanted), 1, -1))
    mean_of_each_map("dice_loss", net.linear("missed", dice, scale=-1, shift=1), 1)


def _targets_and_weights(net: NetBuilder, label: Blob, scores: Blob) -> list[Blob]:
    """Unpack the record's label channels. A target is the share of its cell, which puts the edge between pixels."""
    plane = scores.height * scores.width
    flat = net.apply("label_bytes", "Reshape", label, reshape_param={"shape": {"dim": [0, -1]}})
    net.layer(
        "label_used",
        "Slice",
        [flat.name],
        ["label_used", "label_rest"],
        slice_param={"slice_point": [LABEL_PLANES * plane]},
    )
    net.layer("label_unused", "Silence", ["label_rest"], [])
    shape = {"dim": [0, LABEL_PLANES, scores.height, scores.width]}
    planes = net.apply(LABELS_LAYER, "Reshape", replace(scores, name="label_used"), reshape_param={"shape": shape})
    return net.split("truth", replace(net.linear("label_shares", planes, scale=1 / 255), channels=LABEL_PLANES), 2)
