"""How a run differs from its paper's recipe. docs/fidelity.md gives the reasons."""

from dataclasses import dataclass
from typing import Literal

from irismask.data.frames import Size
from irismask.nets.recipes import FIRST_PAPER, SECOND_PAPER
from irismask.runs.deploy import statistics_of
from irismask.runs.folder import Run

DepartureKind = Literal["reduced", "data", "training", "method"]
"""Less than the recipe; about the images that it was trained on; any other fact of this run; or of every such run."""

_IMPORTED = (
    "Unknown: the model was imported, and so its training data, iterations and recipe are not on record. "
    "It may have been trained on the test subjects."
)
_STATISTICS = {
    "own": "Batch norm uses each image's own statistics when predicting; SegNet's tutorial finalises them.",
    "finalised": "Batch norm uses statistics finalised on the training images, which the paper does not mention.",
    "stored": "Batch norm uses the moving averages stored during training; SegNet's tutorial finalises them.",
    "none": "The net has no batch norm.",
}


@dataclass(frozen=True)
class Departure:
    kind: DepartureKind
    text: str


_Conditions = list[tuple[object, DepartureKind, str]]
"""Whether each applies, its kind and its text."""


def list_departures(run: Run, iteration: int) -> list[Departure]:
    """The departures of the run's weights at `iteration`."""
    if run.record.imported:
        edits = (f"Edited after the import: {name}." for name in run.edited_files())
        return [Departure("training", text) for text in (_IMPORTED, *edits)]
    recipe = run.record.recipe
    conditions = _of_any_net(run, iteration)
    conditions += [(True, "method", text.format(size=run.record.settings.size)) for text in recipe.departures]
    if of_paper := {FIRST_PAPER: _of_first_paper, SECOND_PAPER: _of_second_paper}.get(recipe.paper or ""):
        conditions += of_paper(run, iteration)
    return [Departure(kind, text) for applies, kind, text in conditions if applies]


def save_with_departures(run: Run, iteration: int) -> None:
    run.record.departures = [departure.text for departure in list_departures(run, iteration)]
    run.save()


def _of_any_net(run: Run, iteration: int) -> _Conditions:
    settings, data, periods, recipe = run.record.settings, run.record.data, run.record.periods, run.record.recipe
    edited, size, start = run.edited_files(), str(Size(*recipe.size)), settings.first_weights
    # Plain `caffe train` leaves no period, and a killed irismask one of no length.
    was_killed = any(period.start == period.end for period in periods)
    was_plain = sum(period.end - period.start for period in periods) < iteration and not was_killed
    left_out = "without augmentation" + ", and never trains the discriminator" * bool(recipe.adversary)
    left_out += ", and takes the first weights only if it is given -weights" * bool(start)
    batch, usual_batch = settings.batch_size, recipe.batch_size
    return [
        (
            iteration != recipe.iterations,
            "reduced",
            f"Trained for {iteration:,} iterations, not {recipe.iterations:,}.",
        ),
        (
            settings.size != size and not recipe.takes_own_size,
            "reduced",
            f"The net's input is {settings.size}, not {size}.",
        ),
        (batch != usual_batch, "reduced", f"The batch size is {batch}, not {usual_batch}."),
        (settings.narrowing > 1, "reduced", f"The layers have 1/{settings.narrowing} of their channels."),
        (start != recipe.first_weights, "reduced", f"Started from {start or 'random weights'}."),
        (settings.validate, "data", f"Held {data.validation_images:,} images out of training, to validate on."),
        (data.partial, "data", f"The copy of {settings.dataset} is partial."),
        (not data.by_subject, "data", "The split is by image, so a subject can be on both sides."),
        (edited, "training", f"Edited after they were generated: {', '.join(edited)}."),
        (
            recipe.augmentation and was_plain,
            "training",
            f"Trained by plain `caffe train`, which reads the LMDB {left_out}.",
        ),
        (any(period.mixed_precision for period in periods), "training", "Trained in mixed precision."),
    ]


def _of_first_paper(run: Run, iteration: int) -> _Conditions:
    periods = [each for each in run.record.periods if each.engine == "caffe" and not each.keeps_order]
    restarts = ", ".join(str(each.start) for each in periods if 0 < each.start < iteration)
    return [
        (restarts, "training", f"Resumed at iteration {restarts}, where Caffe went back to the first record."),
        (run.record.settings.detector, "training", "A detector chooses the region to segment."),
        (True, "method", _STATISTICS[statistics_of(run)]),
    ]


def _of_second_paper(run: Run, _: int) -> _Conditions:
    settings, recipe = run.record.settings, run.record.recipe
    on_caffe = any(period.engine == "caffe" for period in run.record.periods)
    other_draw = "On Caffe, the discriminator's step sees another draw of dropout than the generator's."
    has_fixed_statistics = recipe.adversary and statistics_of(run) != "own"
    return [
        (run.record.data.by_subject, "data", "The split is by subject, and the paper's by image."),
        (not (settings.detector or recipe.is_detector), "reduced", "No detector chooses the region to segment."),
        (recipe.adversary and on_caffe, "training", other_draw),
        (has_fixed_statistics, "training", "Batch norm does not use each image's own statistics."),
        (
            recipe.is_detector and not settings.first_weights,
            "method",
            "Trained from random weights, not from ImageNet's.",
        ),
    ]
