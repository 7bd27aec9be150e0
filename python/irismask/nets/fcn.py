"""FCN-8s (Long, Shelhamer and Darrell) on VGG-16, as Bezerra et al. took it from Teichmann's KittiSeg."""

from math import sqrt

from irismask.nets.builder import DROPOUT_RATIO, NO_DECAY, Blob, NetBuilder
from irismask.nets.segnet import CLASSES, VGG_STAGES

MEAN = (103.939, 116.779, 123.68)
"""ImageNet's blue, green and red."""
IGNORED_LABEL = 255
TIMM_SKIP_RATE = 50
"""Adam's steps do not grow with the features. timm's are so small that the skips would hardly learn at 1e-5."""


def vgg(net: NetBuilder, image: Blob) -> dict[str, Blob]:
    """The encoder's pools and `fc7`, by name."""
    planes = net.split("plane", image, 3)
    x = net.concat("centred", *(net.linear(f"centred{c}", planes[c], shift=-MEAN[c]) for c in range(3)))
    features = {}
    for stage, (units, channels) in VGG_STAGES.items():
        for number in range(1, units + 1):
            x = net.conv(f"conv{stage}_{number}", x, channels=net.width(channels), kernel=3, bias=NO_DECAY)
            x = net.relu(f"relu{stage}_{number}", x)
        x = features[f"pool{stage}"] = net.pool(f"pool{stage}", x)
    for number, kernel in ((6, 7), (7, 1)):
        x = net.relu(
            f"relu{number}", net.conv(f"fc{number}", x, channels=net.width(4096), kernel=kernel, bias=NO_DECAY)
        )
        if net.training:
            x = net.in_place(f"drop{number}", "Dropout", x, dropout_param={"dropout_ratio": DROPOUT_RATIO})
    return {**features, "fc7": x}


def fcn(net: NetBuilder, image: Blob, *, skip_rate: float = 1) -> Blob:
    """`skip_rate` multiplies the learning rate of the two skips' kernels."""

    def score(name: str, x: Blob, deviation: float) -> Blob:
        filler = {"type": "gaussian", "std": deviation}
        return net.conv(name, x, channels=CLASSES, kernel=1, filler=filler, bias=NO_DECAY)

    def upscore(name: str, x: Blob, factor: int, like: Blob) -> Blob:
        x = net.deconv(name, x, channels=CLASSES, kernel=2 * factor, stride=factor, filler={"type": "bilinear"})
        return net.crop(
            f"{name}_cropped", x, like=like, offset=[(x.height - like.height) // 2, (x.width - like.width) // 2]
        )

    features = vgg(net, image)
    x = score("score_fr", features["fc7"], sqrt(2 / features["fc7"].channels))
    for name, pool in (("upscore2", "pool4"), ("upscore4", "pool3")):
        skip = score(f"score_{pool}", features[pool], 1e-4)
        net.message.layer[-1].param[0].lr_mult = skip_rate
        x = net.add(f"fuse_{pool}", upscore(name, x, 2, like=skip), skip)
    return upscore("upscore32", x, 8, like=image)


def loss(net: NetBuilder, scores: Blob, label: Blob) -> None:
    net.apply("loss", "SoftmaxWithLoss", scores, label, loss_param={"ignore_label": IGNORED_LABEL})
