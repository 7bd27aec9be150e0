"""pix2pix (Isola, Zhu, Zhou and Efros): a U-Net that draws the mask, and a PatchGAN that judges it."""

from dataclasses import replace
from math import gcd

from irismask.nets.builder import TRAINING_ONLY, WEIGHT_RATES, Blob, NetBuilder

_ENCODER = (64, 128, 256, 512, 512, 512, 512, 512)
_JUDGE = ((64, 2), (128, 2), (256, 2), (512, 1), (1, 1))  # channels, stride
_WEIGHTS = {"type": "gaussian", "std": 0.02}
_OWN_STATISTICS = {"use_global_stats": False}
_SCALE = {"filler": {**_WEIGHTS, "mean": 1}}
_LEAK, _L1_WEIGHT = 0.2, 100
_CONDITION, _REAL, _FAKE = "scaled", "real_mask", "fake_mask"


def generator(net: NetBuilder, image: Blob) -> Blob:
    """At 256×256 it has eight levels. A size that cannot be halved so often has fewer."""
    levels = gcd(image.height, image.width, 256).bit_length() - 1
    x = net.linear(_CONDITION, image, scale=2 / 255, shift=-1)
    skips = {}
    for level, channels in enumerate(_ENCODER[:levels], start=1):
        if level > 1:
            x = net.relu(f"leaky{level}", x, slope=_LEAK)
        x = _conv(net, f"encode{level}", x, net.width(channels), stride=2)
        # Normalising the innermost single pixel would erase it.
        x = skips[level] = _normalised(net, x) if 1 < level < levels else x
    for level in range(levels, 1, -1):
        x = _normalised(net, _decode(net, level, x, skips[level - 1].channels))
        if level > levels - 3:
            x = net.dropout(f"drop{level}", x)
        x = net.concat(f"joined{level}", x, skips[level - 1])
    return net.apply(_FAKE, "TanH", _decode(net, 1, x, 3))


def probability(net: NetBuilder, fake: Blob) -> Blob:
    """The mean of the three channels, from −1…1 to 0…1."""
    half_mean = net.apply("half_mean", "Eltwise", *net.split("channel", fake, 3), eltwise_param={"coeff": [1 / 6] * 3})
    return net.linear("prob", half_mean, shift=0.5)


def generator_loss(net: NetBuilder, fake: Blob, label: Blob) -> None:
    signed = net.linear("signed_label", label, scale=2, shift=-1)
    real = replace(net.apply(_REAL, "Tile", signed, tile_param={"tiles": 3}), channels=3)
    error = net.apply(
        "error", "AbsVal", net.apply("difference", "Eltwise", fake, real, eltwise_param={"coeff": [1, -1]})
    )
    net.apply("l1_loss", "Reduction", error, reduction_param={"operation": "MEAN"}, loss_weight=[_L1_WEIGHT])
    first_judging_layer = len(net.message.layer)
    _verdict_loss(
        net, "loss", _judge(net, net.concat("pair", replace(fake, name=_CONDITION), fake), pairs=1), is_real=True
    )
    for layer in net.message.layer[first_judging_layer:]:
        for blob in layer.param:
            blob.lr_mult = 0


def discriminator(net: NetBuilder, image: Blob) -> None:
    """The adversary's net. Its inputs are blobs of the generator's."""
    condition, real, fake = (net.input(replace(image, name=name)) for name in (_CONDITION, _REAL, _FAKE))
    pairs = net.concat("real_pair", condition, real), net.concat("fake_pair", condition, fake)
    verdicts = _judge(net, net.apply("pairs", "Concat", *pairs, concat_param={"axis": 0}), pairs=2)
    on_real, on_fake = net.split("verdict", verdicts, 2, axis=0)
    _verdict_loss(net, "real_loss", on_real, is_real=True)
    _verdict_loss(net, "fake_loss", on_fake, is_real=False)


def _judge(net: NetBuilder, x: Blob, *, pairs: int) -> Blob:
    """The real and the fake pair share a batch, and are normalised apart as if each had passed alone."""
    for number, (channels, stride) in enumerate(_JUDGE, start=1):
        name, is_last = f"{TRAINING_ONLY}judge{number}", number == len(_JUDGE)
        x = _conv(net, name, x, channels if is_last else net.width(channels), stride=stride)
        if number > 1 and not is_last:
            parts = net.split(f"{name}_part", x, pairs, axis=0) if pairs > 1 else [x]
            for part in parts:
                net.in_place(f"{part.name}_bn", "BatchNorm", part, batch_norm_param=_OWN_STATISTICS)
            x = net.apply(f"{name}_parts", "Concat", *parts, concat_param={"axis": 0}) if pairs > 1 else x
            x = net.scale(name, x, scale=_SCALE, rates=[WEIGHT_RATES, WEIGHT_RATES])
        if not is_last:
            x = net.relu(f"{name}_leaky", x, slope=_LEAK)
    return x


def _verdict_loss(net: NetBuilder, name: str, verdict: Blob, *, is_real: bool) -> None:
    target = net.linear(f"{name}_target", verdict, scale=0, shift=is_real)
    mean = {"normalization": "VALID"}
    net.apply(name, "SigmoidCrossEntropyLoss", verdict, target, loss_param=mean, propagate_down=[True, False])


def _conv(net: NetBuilder, name: str, x: Blob, channels: int, *, stride: int) -> Blob:
    """pix2pix holds its convolutions' biases at 0."""
    return net.conv(name, x, channels=channels, kernel=4, stride=stride, pad=1, filler=_WEIGHTS, bias=None)


def _decode(net: NetBuilder, level: int, x: Blob, channels: int) -> Blob:
    x = net.relu(f"relu{level}", x)
    return net.deconv(f"decode{level}", x, channels=channels, kernel=4, stride=2, pad=1, filler=_WEIGHTS)


def _normalised(net: NetBuilder, x: Blob) -> Blob:
    return net.batch_norm(x.name, x, statistics=_OWN_STATISTICS, scale=_SCALE, rates=[WEIGHT_RATES, WEIGHT_RATES])
