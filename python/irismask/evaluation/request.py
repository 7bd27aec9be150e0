"""`irismask.evaluate`: from its arguments to the model, the test images and the folder."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from irismask.classical import METHODS
from irismask.data import splits
from irismask.data.checks import warn_if_filled
from irismask.data.merging import load_merged
from irismask.data.selection import Selection
from irismask.errors import IrisMaskError, UsageError
from irismask.evaluation.folders import numbered
from irismask.evaluation.models import score_model
from irismask.evaluation.scoring import PathLike, as_frame, as_path
from irismask.evaluation.summary import Evaluation
from irismask.inference.models import find_run, load
from irismask.inference.segmenter import Segmenter
from irismask.nets.recipes import find_recipe
from irismask.options import flag, passes_on
from irismask.outputs.batch import require_effect
from irismask.runs.folder import Run


@passes_on(Selection)
def evaluate(
    model: PathLike | None = None,
    *,
    engine: str | None = None,
    data: PathLike | None = None,
    samples: int | None = None,
    net: str | None = None,
    dataset: PathLike | None = None,
    all_images: bool = False,
    usable: bool = False,
    size: str | tuple[int, int] | None = None,
    out: PathLike | None = None,
    detector: PathLike | None = None,
    pupil_radius: tuple[float, float] | None = None,
    iris_radius: tuple[float, float] | None = None,
    on_image: Callable[[int, int], None] | None = None,
    **choices: Any,
) -> Evaluation:
    """Score a model, and keep its masks, overlays and scores. The arguments are the options of `irismask evaluate`.

    A run or a snapshot is scored on its own test images. With `dataset`, any model that `load` takes is scored on that
    set's. `net` and `dataset` together name the run that `train` made by default. `size` is the frame to score in, as
    "480x360" or (480, 360). `on_image` gets the number of images done, and of all.

    An evaluation replaces only itself: where the default folder holds another, a numbered one is used, and such an
    `out` is refused. The result's `folder` says where it is.
    """
    moved_to, out, frame = as_path(data), as_path(out), as_frame(size)
    in_frame = f"-{frame}" if frame else ""
    where: dict[str, Any] = {"dataset": dataset or "", "data": moved_to or "data"}
    selection = Selection(**where, **choices)
    if dataset is None:
        _refuse("Without --dataset a run is scored on its own test images", all_images=all_images, **choices)
    if model is not None:
        _refuse(f"The model is {model}", net=net)
    elif not (net and dataset):
        raise UsageError("Name the run to evaluate, as in: irismask evaluate runs/basic-casia4i")
    else:
        model = net if net in METHODS else selection.run_folder(find_recipe(net).name)
    model = model if isinstance(model, str) else Path(model)
    run, snapshot = (None, None) if model in METHODS else find_run(model)

    if dataset is not None and not (net and run):
        if selection.split or selection.fold:
            _refuse("--split or --fold chooses the images", protocol=selection.protocol)
        tested = _all_images(selection) if all_images else selection.load()
        name = snapshot.stem if snapshot else run.folder.resolve().name if run else model
        folders = numbered(default := Path("runs", f"{name}-on-{selection.label}{'-all' * all_images}{in_frame}"))
        tested.dataset.require_outside(out or default)
    elif run and run.record.data.root:
        _refuse("--net names a run, which is scored on its own test images", all_images=all_images)
        tested = _own_images(run, moved_to)
        if any(each is not None for each in (selection.split, selection.iris_value, selection.subject_pattern)):
            _require_same_test(run, tested, selection.load())
        beside = Path(f"{snapshot.with_suffix('') if snapshot else run.folder / 'evaluation'}{in_frame}")
        folders = numbered(beside if snapshot or frame else run.folder, beside)
    else:
        raise UsageError(f"{model} has no test images of its own. Name a set to score it on with --dataset.")
    factory = partial(
        _load, model, engine, samples, detector=detector, pupil_radius=pupil_radius, iris_radius=iris_radius
    )
    return score_model(
        factory, tested, [out] if out else folders, frame=frame, snapshot=snapshot, usable=usable, on_image=on_image
    )


def _load(model: PathLike, engine: str | None, samples: int | None, **others: Any) -> Segmenter:
    require_effect(segmenter := load(model, engine, samples=samples, **others), engine, samples)
    return segmenter


def _refuse(reason: str, **options: object) -> None:
    if given := [name for name, value in options.items() if value is not None and value is not False]:
        raise UsageError(f"{reason}, so {flag(given[0])} would have no effect. Leave it out.")


def _all_images(of: Selection) -> splits.Split:
    _refuse("--all-images takes all", split=of.split, fold=of.fold, protocol=of.protocol, by_subject=of.by_subject)
    dataset = load_merged(of.dataset, of.data, iris_value=of.iris_value, subject_pattern=of.subject_pattern)
    warn_if_filled(dataset.some_masks(), dataset.name)
    return splits.all_images(dataset)


def _own_images(run: Run, moved_to: Path | None) -> splits.Split:
    """`moved_to` is where the dataset lies now: its own folder, or the one above it."""
    recorded, name = Path(run.record.data.root or ""), run.record.settings.dataset
    for root in [moved_to / name, moved_to / recorded.name, moved_to] if moved_to else [recorded]:
        split = run.split(root.resolve())
        if any(sample.image.exists() for sample in split.test):
            if missing := [path for sample in split.test for path in sample.files if not path.exists()]:
                raise IrisMaskError(f"{missing[0]} is in the run's test set, but is not there. Restore it.")
            return split
    raise UsageError(
        f"The test images of {name} are not in {moved_to or recorded}. "
        "Say where they are now with --data (DATA= in make)."
    )


def _require_same_test(run: Run, own: splits.Split, chosen: splits.Split) -> None:
    if set(own.test) != set(chosen.test):
        raise UsageError(
            f"{run.folder} was made with another --split, --iris-value or --subject-pattern. To score it with these, "
            f"give {run.folder} in place of --net."
        )
