"""Making a run folder that either engine, or plain `caffe train`, can train."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import fields, replace
from importlib.metadata import version
from pathlib import Path
from platform import python_version
from statistics import median_low

from irismask import __version__, runs
from irismask.caffeio.weights import write_weights
from irismask.data.datasets import Sample, check_dataset
from irismask.data.frames import Size
from irismask.data.packing import Pack, pack
from irismask.data.splits import Split, split_csv
from irismask.errors import IrisMaskError, UsageError
from irismask.files import digest, write_bytes
from irismask.inference.models import load_detector
from irismask.inference.region import Detector
from irismask.nets import generate
from irismask.nets.recipes import IMAGENET, Recipe
from irismask.runs.departures import save_with_departures
from irismask.runs.deploy import trains_iris_only
from irismask.runs.folder import Run, locked
from irismask.runs.record import DataRecord, Record, Settings
from irismask.runs.seen import image_digests, subject_keys
from irismask.training import detection
from irismask.training.continuing import has_weights, holds_users_work, require_same_training, with_users_edits
from irismask.training.first_weights import first_weights, first_weights_data, refuse_cut_weights
from irismask.training.request import Request
from irismask.training.run_files import generate_files, stale_files
from irismask.training.validation import with_validation

_IMAGES_MEASURED = 25


def check(request: Request, checked: Split | None = None) -> Split:
    """Refuse what cannot be trained, before anything is written. `checked` is data that has been read through."""
    recipe = request.recipe
    if request.size:
        generate.check_size(recipe, Size.parse(request.size))
    split = checked or request.load()
    if not recipe.is_detector and any(
        sample.has_box_only and sample.read()[1].any() for sample in split.dataset.samples
    ):
        raise UsageError(f"{split.dataset.name} has boxes and no masks, so it can train only yolo.")
    if not recipe.has_maps and (other := next((each for each in split.train if not each.shows_iris), None)):
        raise UsageError(f"{other.part} has no iris masks, so it can train only lite. Leave it out for {recipe.name}.")
    if not checked:
        check_dataset(split.dataset)
    _require_run_or_empty(request.folder)
    split.dataset.require_outside(request.folder)
    if request.own_detector and not request.folder.exists():
        # A mistake here must not show only after the detector's long training.
        first_weights(recipe.first_weights, generate.deploy_net(recipe, recipe.size))
    return split


def prepare(request: Request, checked: Split | None = None) -> Run:
    """Check the data, and write what the run's folder lacks. Trained weights and edited files are never replaced."""
    folder, asked = request.folder, check(request, checked)
    asked = with_validation(asked) if request.validate else replace(asked, validation=())
    with ExitStack() as stack:
        detector = stack.enter_context(load_detector(request.detector_run)) if request.detector_run else None
        stack.enter_context(locked(folder))
        earlier = Run.open(folder) if (folder / runs.RECORD).exists() else None
        split = with_users_edits(earlier, asked) if earlier else asked
        if detector:
            detection.refuse_leak(detector.run, split)
        if earlier and has_weights(earlier):
            split = replace(split, train=detection.with_stored_regions(earlier, split.train))
        elif detector:
            split = replace(split, train=detection.find_regions(detector, split.train))
        settings = _settings(request, split, detector, earlier)
        if earlier and holds_users_work(earlier, split):
            require_same_training(earlier, settings, request.recipe.first_weights, split)
            if earlier.finished:
                return earlier
        return _write_run(request, settings, split, split_csv(asked), earlier, detector)


def _settings(request: Request, split: Split, detector: Detector | None, earlier: Run | None) -> Settings:
    """An option is stored as it was given, unless the recipe, the data or the prepared run settles it."""
    recipe = request.recipe
    given = {each.name: getattr(request, each.name) for each in fields(Settings) if hasattr(request, each.name)}
    return replace(
        Settings(**given),
        net=recipe.name,
        dataset=split.dataset.name,
        size=str(Size.parse(request.size) if request.size else _usual_size(recipe, split.train)),
        iterations=request.iterations or recipe.iterations,
        iris_value=split.dataset.iris_value,
        stop_loss=earlier.record.settings.stop_loss if earlier and request.stop_loss is None else request.stop_loss,
        batch_size=recipe.batch_size,
        first_weights=recipe.first_weights and Path(recipe.first_weights).name,
        narrowing=recipe.narrowing,
        detector=detector.identity if detector else None,
    )


def _usual_size(recipe: Recipe, samples: Sequence[Sample]) -> Size:
    if not recipe.takes_own_size:
        return Size(*recipe.size)
    width, height = median_low(Size.of(sample.read()[1]) for sample in samples[:: len(samples) // _IMAGES_MEASURED + 1])
    scale = min(1, (generate.LARGEST_PIXEL_COUNT / (width * height)) ** 0.5)
    return Size(*(max(int(side * scale), recipe.smallest_side) for side in (width, height)))


def _write_run(
    request: Request, settings: Settings, split: Split, listing: bytes, earlier: Run | None, detector: Detector | None
) -> Run:
    """`listing` is split.csv as it is generated, without the user's edits."""
    recipe, folder, size = request.recipe, request.folder, Size.parse(settings.size)
    begun = earlier.record if earlier and has_weights(earlier) else None
    first = None
    if not begun:
        net = generate.deploy_net(recipe, size)
        first = first_weights(recipe.first_weights, net)
        refuse_cut_weights(recipe, first, net)
    others = sorted(folder.absolute().parent.glob(f"*/{runs.LMDB}"))
    with_maps = recipe.has_maps and not (begun and trains_iris_only(folder))
    packed = pack(folder / runs.LMDB, split.train, size, settings.seed, reuse=others, with_maps=with_maps)
    data = _describe_data(split, packed, recipe, begun.data if begun else None)
    texts = {runs.SPLIT: listing, **generate_files(recipe, settings, data.class_weights)}
    if begun:
        # Its files stay as it began with them, whatever a later irismask would generate.
        is_as_long = settings.iterations == begun.settings.iterations
        kept = {*begun.generated} - {runs.SPLIT, *(() if is_as_long else (runs.SOLVER, runs.ADVERSARY_SOLVER))}
        texts = {name: text for name, text in texts.items() if name not in kept or not (folder / name).exists()}
    generated = {name: digest(text) for name, text in texts.items()}
    versions = {
        "python": python_version(),
        "irismask": __version__,
        **{name: version(name) for name in ("numpy", "pillow")},
    }
    run = Run(
        folder,
        replace(begun, settings=settings, data=data, generated=begun.generated | generated)
        if begun
        else Record(settings, data, recipe.preprocessing, versions, generated),
    )
    stale = stale_files(texts, folder, earlier)
    # Left by a kill beside the new record, the old files would pass for a user's edits.
    for name in stale:
        (folder / name).unlink(missing_ok=True)
    run.save()
    if first:
        write_weights(folder / runs.FIRST_WEIGHTS, first)
    elif first is not None:
        (folder / runs.FIRST_WEIGHTS).unlink(missing_ok=True)
    (folder / (runs.ADVERSARY_SNAPSHOTS if recipe.adversary else runs.SNAPSHOTS)).mkdir(parents=True, exist_ok=True)
    if detector:
        detector.run.copy_for_predicting(folder / runs.DETECTOR, detector.weights_path, detector.iteration)
        detection.store_regions(split.train, folder)
    # The solver comes last, so that plain Caffe cannot start on half a run.
    for name in sorted(stale, key=lambda name: name == runs.SOLVER):
        write_bytes(folder / name, texts[name])
    save_with_departures(run, settings.iterations)
    return run


def _require_run_or_empty(folder: Path) -> None:
    if folder.is_file():
        raise UsageError(f"{folder} is a file. Name a folder for the run with --out (OUT= in make).")
    if not (folder / runs.RECORD).exists() and any(path.name != runs.LMDB for path in folder.glob("[!.]*")):
        raise UsageError(f"{folder} holds other files and is not a run. Name a new folder with --out (OUT= in make).")


def _describe_data(split: Split, packed: Pack, recipe: Recipe, begun: DataRecord | None) -> DataRecord:
    dataset = split.dataset
    if not packed.iris_pixels or not packed.background_pixels:
        raise IrisMaskError(
            f"The training masks of {dataset.name} hold {'only' if packed.iris_pixels else 'no'} iris. "
            "Name the iris's value with --iris-value."
        )
    frequencies = packed.background_pixels / packed.images_with_background, packed.iris_pixels / packed.images_with_iris
    # The source of a begun run's first weights may have changed or gone.
    source = (
        begun if begun and recipe.first_weights not in (None, IMAGENET) else first_weights_data(recipe.first_weights)
    )
    return DataRecord(
        root=str(dataset.root),
        parts=dataset.part_names,
        known=dataset.known,
        partial=dataset.partial,
        colour=packed.colour,
        split=split.rule,
        split_method=split.method,
        by_subject=split.by_subject,
        train_images=packed.count,
        validation_images=len(split.validation),
        test_images=len(split.test),
        fingerprint=packed.fingerprint,
        class_weights=list(generate.balancing_weights(*frequencies)),
        train_subjects=sorted({sample.subject for sample in split.train if sample.subject}),
        subject_keys=sorted(subject_keys(split.train, dataset.name)),
        inherited_subjects=sorted({*source.inherited_subjects, *(() if source is begun else source.subject_keys)}),
        image_digests=sorted(set(source.image_digests).union(*image_digests(split.train))),
        has_all_digests=source.has_all_digests,
    )
