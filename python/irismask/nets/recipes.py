"""The nets by name, each with its training recipe."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal

from irismask.errors import UsageError
from irismask.nets import fcn, gan, lashes, lite, segnet, yolo
from irismask.nets.builder import Blob, Fields, NetBuilder
from irismask.nets.segnet_layers import weighted_loss

FIRST_PAPER, SECOND_PAPER = "jalilian2017", "bezerra2018"
IMAGENET = "imagenet"
_SGD = {"type": "SGD", "lr_policy": "fixed", "momentum": 0.9, "weight_decay": 5e-4}
_ADAM = {"type": "Adam", "lr_policy": "fixed", "momentum": 0.9, "momentum2": 0.999}
_RESIZED = "Resized to the net's input; BGR, grey repeated; values 0 to 255"


@dataclass(frozen=True, kw_only=True)
class Recipe:
    name: str
    title: str
    """The name in the paper's tables."""
    paper: str | None
    layers: Callable[[NetBuilder, Blob], Blob]
    """From the image, as BGR values of 0 to 255, to the scores."""
    loss: Callable[[NetBuilder, Blob, Blob, Sequence[float]], None]
    """Given the scores, the labels and the classes' balancing weights."""
    output: Callable[[NetBuilder, Blob], Blob] = NetBuilder.softmax
    """From the scores to a blob whose last channel is the probability of iris."""
    solver: Fields
    iterations: int
    size: tuple[int, int]
    smallest_side: int
    """Below this, the deepest batch norm would see a single pixel."""
    side_step: int = 1
    takes_own_size: bool = False
    """The input has the training images' size, and `size` is only that of the committed files."""
    batch_size: int = 1
    pass_size: int | None = None
    """A batch goes through the net in passes of this many images."""
    narrowing: int = 1
    samples: int = 8
    """Of its dropout, when predicting."""
    adversary: Callable[[NetBuilder, Blob], None] | None = None
    first_weights: str | None = None
    augmentation: str | None = None
    """A name in `irismask.data.augmentation`."""
    preprocessing: str = f"{_RESIZED}; no mean, scaling or augmentation."
    prediction: Literal["resized", "zooming", "boxes", "refining"] = "resized"
    """How an image goes through it: whole, in ever closer crops, to a detector's boxes, or with a mask to refine."""
    has_maps: bool = False
    """It draws all of `irismask.maps.Map`, and its records hold their labels."""
    engines: tuple[str, ...] = ()
    """Those to predict with, fastest first. Without any, the one that trained it."""
    snapshots_at_most_apart: int | None = None
    snapshots_kept: int | None = None
    """For a net whose snapshots would fill a disk."""
    backbone_ends: tuple[str, ...] = ()
    """Layers at which first weights may end without being cut short."""
    departures: tuple[str, ...] = ()
    """How this recipe itself differs from its paper's. {size} stands for the run's input."""
    variants: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """The fields that change with `fine_tuning`, and with `last_batch_norm`."""

    @property
    def is_detector(self) -> bool:
        return self.prediction == "boxes"

    @property
    def finds_iris(self) -> bool:
        return self.prediction != "refining"


def _segnet(
    name: str, title: str, layers: Callable[[NetBuilder, Blob], Blob], rate: float, smallest_side: int
) -> Recipe:
    return Recipe(
        name=name,
        title=title,
        paper=FIRST_PAPER,
        layers=layers,
        loss=weighted_loss,
        solver={**_SGD, "base_lr": rate},
        iterations=10_000,
        size=(480, 360),
        smallest_side=smallest_side,
        snapshots_at_most_apart=500,
        departures=("The training images are shuffled once, not in every epoch.",),
    )


ORIGINAL = replace(
    _segnet("original", "Original", segnet.original, rate=0.001, smallest_side=32),
    variants={"last_batch_norm": {"layers": segnet.original_with_last_batch_norm}},
)
_FCN_DEPARTURES = (
    "Images are resized to {size}; the paper's FCN takes each at its own size.",
    "Gradients are clipped before the weight decay is added, not after.",
    "The score layers start from a normal distribution that is not truncated.",
)
FCN = Recipe(
    name="fcn",
    title="FCN",
    paper=SECOND_PAPER,
    layers=partial(fcn.fcn, skip_rate=fcn.TIMM_SKIP_RATE),
    loss=lambda net, scores, label, _: fcn.loss(net, scores, label),
    solver={**_ADAM, "base_lr": 1e-5, "delta": 1e-5, "weight_decay": 5e-4, "clip_gradients": 1},
    iterations=32_000,
    size=(320, 280),
    takes_own_size=True,
    smallest_side=32,
    first_weights=IMAGENET,
    augmentation="trimming",
    preprocessing=f"{_RESIZED}; the net subtracts ImageNet's mean.",
    snapshots_kept=2,
    backbone_ends=("conv5_3", "fc7"),
    departures=(
        *_FCN_DEPARTURES,
        f"The two skip scores learn at {fcn.TIMM_SKIP_RATE} times the rate, to suit timm's weights.",
    ),
    variants={"fine_tuning": {"layers": fcn.fcn, "departures": _FCN_DEPARTURES}},
)
GAN = Recipe(
    name="gan",
    title="GAN",
    paper=SECOND_PAPER,
    layers=gan.generator,
    loss=lambda net, fake, label, _: gan.generator_loss(net, fake, label),
    output=gan.probability,
    adversary=gan.discriminator,
    solver={**_ADAM, "base_lr": 2e-4, "momentum": 0.5},
    iterations=32_000,
    size=(256, 256),
    smallest_side=32,
    side_step=32,
    samples=1,
    augmentation="jitter",
    preprocessing=f"{_RESIZED}; the net scales them to −1…1.",
    snapshots_kept=2,
)
YOLO = Recipe(
    name="yolo",
    title="Fast-YOLO",
    paper=SECOND_PAPER,
    layers=yolo.yolo,
    loss=lambda net, boxes, label, _: yolo.loss(net, boxes, label),
    output=lambda _, boxes: boxes,
    solver={**_SGD, "base_lr": 1e-3, "lr_policy": "multistep", "gamma": 0.1, "stepvalue": [20_000, 30_000]},
    iterations=40_200,
    size=(416, 416),
    smallest_side=64,
    side_step=32,
    batch_size=64,
    pass_size=8,
    augmentation="placement",
    preprocessing=f"{_RESIZED}; the net scales them to 0…1.",
    prediction="boxes",
    snapshots_kept=2,
    departures=("The slow start shrinks the gradient, not the rate.",),
)
_LITE_SOLVER = {**_ADAM, "base_lr": 8e-3, "lr_policy": "poly", "power": 1, "momentum2": 0.99, "weight_decay": 1e-6}
LITE = Recipe(
    name="lite",
    title="lite",
    paper=None,
    layers=lite.lite,
    loss=lambda net, scores, label, _: lite.loss(net, scores, label),
    output=lite.probability,
    solver=_LITE_SOLVER,
    iterations=40_000,
    size=(192, 160),
    smallest_side=48,
    batch_size=16,
    augmentation="cameras",
    preprocessing=(
        "Scaled to fit the net's input, keeping its shape, centred and padded with its mean colour; BGR, grey "
        "repeated; values 0 to 255. The output's five maps have half the input's size. An iris under half as wide as "
        "the input is high is cropped and segmented again, and smaller ones are searched for in tiles."
    ),
    prediction="zooming",
    has_maps=True,
    engines=("onnx", "torch"),
    variants={"fine_tuning": {"solver": {**_LITE_SOLVER, "base_lr": 5e-4}, "iterations": 1000}},
)
LASHES = Recipe(
    name="lashes",
    title="lashes",
    paper=None,
    layers=lashes.lashes,
    loss=lambda net, scores, label, _: lashes.loss(net, scores, label),
    solver={**_ADAM, "base_lr": 1e-2, "lr_policy": "poly", "power": 1, "momentum2": 0.99, "weight_decay": 1e-6},
    iterations=14_000,
    size=(144, 144),
    smallest_side=32,
    side_step=2,
    batch_size=8,
    augmentation="occlusions",
    preprocessing=(
        "A square around one iris, which fills 8/9 of it. Its channels are the log brightness over the iris's median, "
        "the darkest colour channel and the iris mask; values 0 to 255."
    ),
    prediction="refining",
    engines=("onnx", "torch"),
)

RECIPES = {
    recipe.name: recipe
    for recipe in (
        ORIGINAL,
        _segnet("basic", "Basic", segnet.basic, rate=0.1, smallest_side=16),
        _segnet("bayesian_basic", "Bayesian-Basic", segnet.bayesian_basic, rate=0.1, smallest_side=16),
        FCN,
        GAN,
        YOLO,
        LITE,
        LASHES,
    )
}


def find_recipe(
    name: str,
    *,
    last_batch_norm: bool = False,
    batch_size: int | None = None,
    narrowing: int = 1,
    fine_tuning: bool = False,
) -> Recipe:
    recipe = RECIPES.get(name.lower().replace("-", "_"))
    if recipe is None:
        raise UsageError(f"There is no net named {name!r}. Choose one of: {', '.join(RECIPES)}.")
    if fine_tuning:
        recipe = replace(recipe, **recipe.variants.get("fine_tuning", {}))
    if last_batch_norm:
        if "last_batch_norm" not in recipe.variants:
            raise UsageError(f"--last-batch-norm is for the net `original`. Leave it out for {recipe.name}.")
        recipe = replace(recipe, **recipe.variants["last_batch_norm"])
    if narrowing > 1:
        recipe = replace(recipe, narrowing=narrowing, first_weights=None)
    return replace(recipe, batch_size=batch_size or recipe.batch_size)
