"""Jalilian and Uhl's encoder-decoders, which are SegNet's (Badrinarayanan, Kendall and Cipolla) with two classes."""

from collections.abc import Container

from irismask.nets.builder import Blob, NetBuilder
from irismask.nets.segnet_layers import batch_norm, conv_bn, pool, unpool

CLASSES = 2
"""Class 1 is the iris."""

VGG_STAGES = {1: (2, 64), 2: (2, 128), 3: (3, 256), 4: (3, 512), 5: (3, 512)}  # units, channels


def basic(
    net: NetBuilder, image: Blob, *, dropout_stages: Container[int] = (), classifier: str = "conv_classifier"
) -> Blob:
    """SegNet-Basic. Its decoder has no ReLU."""
    x = net.lrn("norm", image)
    switches = {}
    for stage in (1, 2, 3, 4):
        x = net.relu(f"relu{stage}", conv_bn(net, f"conv{stage}", x, channels=net.width(64), kernel=7))
        x, switches[stage] = pool(net, f"pool{stage}", x)
        if stage in dropout_stages:
            x = net.dropout(f"encdrop{stage}", x)
    for stage in (4, 3, 2, 1):
        x = unpool(net, f"upsample{stage}", x, switches[stage])
        x = conv_bn(net, f"conv_decode{stage}", x, channels=net.width(64), kernel=7)
        if stage in dropout_stages:
            x = net.dropout(f"decdrop{stage}", x)
    return net.conv(classifier, x, channels=CLASSES, kernel=1)


def bayesian_basic(net: NetBuilder, image: Blob) -> Blob:
    """Basic with dropout in its two deepest stages, which stays on when predicting."""
    return basic(net, image, dropout_stages=(3, 4), classifier="dense_softmax_inner_prod")


def original(net: NetBuilder, image: Blob) -> Blob:
    """SegNet: VGG-16's convolutions and their mirror image."""

    def unit(name: str, x: Blob, channels: int) -> Blob:
        return net.relu(f"relu{name}", conv_bn(net, f"conv{name}", x, channels=channels, kernel=3, shift_decay=0))

    x = image
    switches = {}
    for stage, (units, channels) in VGG_STAGES.items():
        for number in range(1, units + 1):
            x = unit(f"{stage}_{number}", x, net.width(channels))
        x, switches[stage] = pool(net, f"pool{stage}", x)
    for stage, (units, channels) in reversed(VGG_STAGES.items()):
        x = unpool(net, f"upsample{stage}", x, switches[stage])
        for number in range(units, 1, -1):
            x = unit(f"{stage}_{number}_D", x, net.width(channels))
        if stage > 1:
            x = unit(f"{stage}_1_D", x, switches[stage - 1].source.channels)
    return net.conv("conv1_1_D", x, channels=CLASSES, kernel=3)


def original_with_last_batch_norm(net: NetBuilder, image: Blob) -> Blob:
    """Original as the paper's Table 1 prints it, with a BN after the last convolution that SegNet lacks."""
    return batch_norm(net, "conv1_1_D", original(net, image), shift_decay=0)
