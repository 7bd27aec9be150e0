"""A recipe's files: the training net, the deploy net and the solver, and a GAN's second pair."""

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
    if width % recipe.side_step or height % recipe.side_step:
        fitting = "x".join(str(side - side % recipe.side_step) for side in size)
        raise UsageError(
            f"The sides of {recipe.name}'s input must be multiples of {recipe.side_step}, as in {fitting}."
        )


def train_net(recipe: Recipe, size: tuple[int, int], lmdb: str, class_weights: Sequence[float]) -> NetParameter:
    net = _builder(recipe, training=True)
    image, label = net.records(_image(recipe, size), lmdb, recipe.batch_size // _passes(recipe))
    recipe.loss(net, recipe.layers(net, image), label, class_weights)
    return net.message


def adversary_net(recipe: Recipe, size: tuple[int, int]) -> NetParameter:
    assert recipe.adversary
    net = _builder(recipe, training=True)
    recipe.adversary(net, _image(recipe, size))
    return net.message


def deploy_net(recipe: Recipe, size: tuple[int, int]) -> NetParameter:
    net = _builder(recipe, training=False)
    recipe.output(net, recipe.layers(net, net.input(_image(recipe, size))))
    return net.message


def solver(recipe: Recipe, net: str, snapshot_prefix: str, iterations: int, seed: int) -> SolverParameter:
    interval = max(iterations // 10, 25)
    # No solver_mode: GPU would abort a CPU build, and the `-gpu` flag overrides it anyway.
    settings = SolverParameter(
        net=net,
        **recipe.solver,
        max_iter=iterations,
        iter_size=_passes(recipe) if _passes(recipe) > 1 else None,
        display=1,
        snapshot=min(interval, recipe.snapshots_at_most_apart or interval),
        snapshot_prefix=snapshot_prefix,
        random_seed=seed,
    )
    # A shortened training goes through the whole schedule.
    settings.stepvalue[:] = sorted({max(step * iterations // recipe.iterations, 1) for step in settings.stepvalue})
    return settings


def balancing_weights(background_frequency: float, iris_frequency: float) -> tuple[float, float]:
    """SegNet's median-frequency weights, for the background and the iris. The median of two is their mean."""
    median = (background_frequency + iris_frequency) / 2
    return round(median / background_frequency, 4), round(median / iris_frequency, 4)


def _passes(recipe: Recipe) -> int:
    """The fewest equal ones that are no larger than the recipe's."""
    batch, most = recipe.batch_size, recipe.pass_size or recipe.batch_size
    return batch // max(size for size in range(1, most + 1) if batch % size == 0)


def _builder(recipe: Recipe, *, training: bool) -> NetBuilder:
    return NetBuilder(
        recipe.name, training=training, batch_size=recipe.batch_size if training else 1, narrowing=recipe.narrowing
    )


def _image(recipe: Recipe, size: tuple[int, int]) -> Blob:
    check_size(recipe, size)
    return Blob(IMAGE_INPUT, channels=3, height=size[1], width=size[0])
