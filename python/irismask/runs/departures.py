"""How a run differs from its paper's recipe. docs/fidelity.md gives the reasons."""

import re

from irismask.data.frames import Size
from irismask.data.splits import IMAGE_SPLIT_RULE
from irismask.nets.fcn import TIMM_SKIP_RATE
from irismask.nets.recipes import FCN, FIRST_PAPER, GAN, IMAGENET, SECOND_PAPER, YOLO, Recipe, find_recipe
from irismask.runs.deploy import statistics_of
from irismask.runs.folder import Run

SHORTFALL = re.compile(r"Trained for|The net's input is|The batch size is|of their channels|Started from|No detector")
"""Matches the departures below that make a run a reduced one."""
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


def list_departures(run: Run, iteration: int) -> list[str]:
    """The departures of the run's weights at `iteration`."""
    if run.record.imported:
        return [_IMPORTED, *(f"Edited after the import: {name}." for name in run.edited_files())]
    settings = run.record.settings
    recipe = find_recipe(settings.net, fine_tuning=bool(settings.first_weights))
    conditions = _of_any_net(run, recipe, iteration)
    if recipe.paper == FIRST_PAPER:
        conditions |= _of_first_paper(run, iteration)
    elif recipe.paper == SECOND_PAPER:
        conditions |= _of_second_paper(run, recipe)
    return [departure for departure, applies in conditions.items() if applies]


def _of_any_net(run: Run, recipe: Recipe, iteration: int) -> dict[str, bool]:
    settings, data, stints = run.record.settings, run.record.data, run.record.stints
    edited, size, start = run.edited_files(), str(Size(*recipe.size)), settings.first_weights
    # Plain `caffe train` leaves no stint, and a killed irismask one of no length.
    was_killed = any(stint.start == stint.end for stint in stints)
    was_plain = sum(stint.end - stint.start for stint in stints) < iteration and not was_killed
    left_out = "without augmentation" + ", and never trains the discriminator" * bool(recipe.adversary)
    left_out += ", and takes the first weights only if it is given -weights" * bool(start)
    # A merged set's rule says which of its parts are split by image.
    shares_subjects = IMAGE_SPLIT_RULE in data.split if "+" in settings.dataset else not data.by_subject
    return {
        f"Trained for {iteration:,} iterations, not {recipe.iterations:,}.": iteration != recipe.iterations,
        f"The net's input is {settings.size}, not {size}.": settings.size != size and not recipe.takes_own_size,
        f"The batch size is {settings.batch_size}, not {recipe.batch_size}.": settings.batch_size != recipe.batch_size,
        f"The layers have 1/{settings.narrowing} of their channels.": settings.narrowing > 1,
        f"Started from {start or 'random weights'}.": start != recipe.first_weights,
        f"Held {data.validation_images:,} images out of training, to validate on.": settings.validate,
        f"The copy of {settings.dataset} is partial.": data.partial,
        "The split is by image, so a subject can be on both sides.": shares_subjects,
        f"Edited after they were generated: {', '.join(edited)}.": bool(edited),
        f"Trained by plain `caffe train`, which reads the LMDB {left_out}.": bool(recipe.augmentation) and was_plain,
        "Trained in mixed precision.": any("mixed" in stint.description for stint in stints),
    }


def _of_first_paper(run: Run, iteration: int) -> dict[str, bool]:
    stints = run.record.stints
    restarts = [str(stint.start) for stint in stints if stint.engine == "caffe" and 0 < stint.start < iteration]
    return {
        f"Resumed at iteration {', '.join(restarts)}, where Caffe went back to the first record.": bool(restarts),
        "A detector chooses the region to segment.": bool(run.record.settings.detector),
        "The training images are shuffled once, not in every epoch.": True,
        _STATISTICS[statistics_of(run)]: True,
    }


def _of_second_paper(run: Run, recipe: Recipe) -> dict[str, bool]:
    settings, on_caffe = run.record.settings, any(stint.engine == "caffe" for stint in run.record.stints)
    is_fcn, is_gan, is_yolo = (recipe.name == each.name for each in (FCN, GAN, YOLO))
    has_fast_skips = is_fcn and settings.first_weights in (IMAGENET, None)
    return {
        "The split is by subject, and the paper's by image.": run.record.data.by_subject,
        "No detector chooses the region to segment.": not (settings.detector or is_yolo),
        f"Images are resized to {settings.size}; the paper's FCN takes each at its own size.": is_fcn,
        f"The two skip scores learn at {TIMM_SKIP_RATE} times the rate, to suit timm's weights.": has_fast_skips,
        "Gradients are clipped before the weight decay is added, not after.": is_fcn,
        "The score layers start from a normal distribution that is not truncated.": is_fcn,
        "The slow start shrinks the gradient, not the rate.": is_yolo,
        "On Caffe, the discriminator's step sees another draw of dropout than the generator's.": is_gan and on_caffe,
        "Batch norm does not use each image's own statistics.": is_gan and statistics_of(run) != "own",
        "Trained from random weights, not from ImageNet's.": is_yolo and not settings.first_weights,
    }
