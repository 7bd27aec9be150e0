"""A recipe's three files: the training net, the deploy net and the solver."""

from collections.abc import Sequence

from irismask.caffeio.caffe_pb2 import NetParameter, SolverParameter
from irismask.errors import UsageError
from irismask.nets.builder import IMAGE_INPUT, Blob, NetBuilder
from irismask.nets.recipes import Recipe

LARGEST_PIXEL_COUNT = 640 * 1024
"""Caffe unfolds a 7×7 convolution's 64 channels into one blob, whose element count must fit 31 bits."""


def check_size(recipe: Recipe, size: tuple[int, int]) -> None:
    width, height = size
    if min(size) < recipe.smallest_side:
        side = recipe.smallest_side
        raise UsageError(f"{width}x{height} is too small for the poolings of {recipe.name}. Use {side}x{side} or more.")
    if width * height > LARGEST_PIXEL_COUNT:
        raise UsageError(
            f"{width}x{height} is too large for Caffe's blobs. Use at most {LARGEST_PIXEL_COUNT:,} pixels, such as "
            "800x600. Images of any size are resized to the net's, and their masks are resized back."
        )


def train_net(recipe: Recipe, size: tuple[int, int], lmdb: str, class_weights: Sequence[float]) -> NetParameter:
    net = NetBuilder(recipe.name, training=True)
    image, label = net.records(_image(recipe, size), lmdb)
    net.weighted_loss(recipe.layers(net, image), label, class_weights)
    return net.message


def deploy_net(recipe: Recipe, size: tuple[int, int]) -> NetParameter:
    net = NetBuilder(recipe.name, training=False)
    net.softmax("prob", recipe.layers(net, net.input(_image(recipe, size))))
    return net.message


def solver(recipe: Recipe, net: str, snapshot_prefix: str, iterations: int, seed: int) -> SolverParameter:
    # No solver_mode: GPU would abort a CPU build, and the `-gpu` flag overrides it anyway.
    return SolverParameter(
        net=net,
        type="SGD",
        base_lr=recipe.learning_rate,
        lr_policy="fixed",
        momentum=0.9,
        weight_decay=5e-4,
        max_iter=iterations,
        display=1,
        snapshot=min(max(iterations // 10, 25), 500),
        snapshot_prefix=snapshot_prefix,
        random_seed=seed,
    )


def balancing_weights(background_frequency: float, iris_frequency: float) -> tuple[float, float]:
    """SegNet's median-frequency weights, for the background and the iris. The median of two is their mean."""
    median = (background_frequency + iris_frequency) / 2
    return round(median / background_frequency, 4), round(median / iris_frequency, 4)


def _image(recipe: Recipe, size: tuple[int, int]) -> Blob:
    check_size(recipe, size)
    return Blob(IMAGE_INPUT, channels=3, height=size[1], width=size[0])
