"""Making a run folder that either engine, or plain `caffe train`, can train."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict, replace
from importlib.metadata import version
from pathlib import Path
from platform import python_version
from statistics import median_low

from irismask import runs
from irismask.caffeio.weights import write_weights
from irismask.data.datasets import Dataset, Sample, check_dataset
from irismask.data.frames import Size
from irismask.data.packing import Pack, fingerprint, pack
from irismask.data.splits import Split, read_split, write_split
from irismask.errors import IrisMaskError, UsageError
from irismask.files import digest, write_bytes
from irismask.inference.models import load_detector
from irismask.inference.region import Detector
from irismask.nets import generate
from irismask.nets.recipes import YOLO, Recipe, find_recipe
from irismask.runs.departures import list_departures
from irismask.runs.folder import Run, locked
from irismask.runs.record import DataRecord, Record, Settings
from irismask.training import detection
from irismask.training.first_weights import first_weights, inherited_subjects
from irismask.training.request import Request
from irismask.training.run_files import generate_files, needs_writing, refuse_cut_weights
from irismask.training.validation import with_validation

_IMAGES_MEASURED = 25


def check(request: Request, checked: tuple[Dataset, Split] | None = None) -> tuple[Dataset, Split]:
    """Refuse what cannot be trained, before anything is written. `checked` is data that has been read through."""
    recipe = request.recipe
    if request.size:
        generate.check_size(recipe, Size.parse(request.size))
    dataset, split = checked or request.load()
    if recipe.name != YOLO.name and any(sample.has_box_only for sample in dataset.samples):
        raise UsageError(f"{dataset.name} has boxes and no masks, so it can train only yolo.")
    if not checked:
        check_dataset(dataset)
    _require_run_or_empty(request.folder)
    dataset.require_outside(request.folder)
    if request.own_detector and not request.folder.exists():
        # A mistake here must not show only after the detector's long training.
        first_weights(recipe.first_weights, generate.deploy_net(recipe, recipe.size))
    return dataset, split


def prepare(request: Request, checked: tuple[Dataset, Split] | None = None) -> Run:
    """Check the data, and write what the run's folder lacks. Trained weights and edited files are never replaced."""
    folder = request.folder
    dataset, split = check(request, checked)
    split = with_validation(split) if request.validate else replace(split, validation=())
    with ExitStack() as stack:
        detector = None
        if request.detector_run:
            detector = stack.enter_context(load_detector(request.detector_run))
            detection.refuse_leak(detector.run, split, dataset.name)
        stack.enter_context(locked(folder))
        earlier = Run.open(folder) if (folder / runs.RECORD).exists() else None
        is_kept = earlier and (earlier.finished or earlier.snapshot_paths() or earlier.edited_files())
        samples = split.train
        if earlier and is_kept:
            samples = detection.with_stored_regions(earlier, samples)
        elif detector:
            samples = detection.find_regions(detector, samples)
        settings = _settings(request, dataset, samples, detector)
        if earlier and is_kept:
            _require_same_training(earlier, settings, dataset, replace(split, train=samples))
            if earlier.finished:
                return earlier
        return _write_run(request, settings, dataset, replace(split, train=samples), earlier, detector)


def _settings(request: Request, dataset: Dataset, samples: Sequence[Sample], detector: Detector | None) -> Settings:
    recipe = request.recipe
    return Settings(
        net=recipe.name,
        dataset=dataset.name,
        size=str(Size.parse(request.size) if request.size else _usual_size(recipe, samples)),
        iterations=request.iterations or recipe.iterations,
        seed=request.seed,
        fold=request.fold,
        iris_value=dataset.iris_value,
        stop_loss=request.stop_loss,
        last_batch_norm=request.last_batch_norm,
        batch_size=recipe.batch_size,
        first_weights=recipe.first_weights and Path(recipe.first_weights).name,
        narrowing=recipe.narrowing,
        detector=detector.identity if detector else None,
        validate=request.validate,
    )


def _usual_size(recipe: Recipe, samples: Sequence[Sample]) -> Size:
    if not recipe.takes_own_size:
        return Size(*recipe.size)
    width, height = median_low(Size.of(sample.read()[1]) for sample in samples[:: len(samples) // _IMAGES_MEASURED + 1])
    scale = min(1, (generate.LARGEST_PIXEL_COUNT / (width * height)) ** 0.5)
    return Size(*(max(int(side * scale), recipe.smallest_side) for side in (width, height)))


def _write_run(
    request: Request, settings: Settings, dataset: Dataset, split: Split, earlier: Run | None, detector: Detector | None
) -> Run:
    recipe, folder, size = request.recipe, request.folder, Size.parse(settings.size)
    stints = earlier.record.stints if earlier and earlier.snapshot_paths() else None
    first = None
    if stints is None:
        net = generate.deploy_net(recipe, size)
        first = first_weights(recipe.first_weights, net)
        refuse_cut_weights(recipe.first_weights, first, net)
    others = sorted(folder.absolute().parent.glob(f"*/{runs.LMDB}"))
    packed = pack(folder / runs.LMDB, split.train, size, settings.seed, reuse=others)
    data = _describe_data(dataset, split, packed, standard_split=not (request.split or request.fold))
    inherited = (
        earlier.record.data.inherited_subjects
        if earlier and stints is not None
        else inherited_subjects(recipe.first_weights)
    )
    data = replace(data, inherited_subjects=inherited)
    texts = generate_files(recipe, settings, data.class_weights)
    record = Record(
        settings=settings,
        data=data,
        preprocessing=recipe.preprocessing,
        versions={"python": python_version(), **{name: version(name) for name in ("irismask", "numpy", "pillow")}},
        generated={name: digest(text) for name, text in texts.items()},
        departures=[],
        stints=stints or [],
    )
    run = Run(folder, record)
    stale = [name for name in texts if needs_writing(name, run, earlier)]
    # Left by a kill beside the new record, the old files would pass for a user's edits.
    for name in stale:
        (folder / name).unlink(missing_ok=True)
    run.save()
    if first:
        write_weights(folder / runs.FIRST_WEIGHTS, first)
    elif first is not None:
        (folder / runs.FIRST_WEIGHTS).unlink(missing_ok=True)
    write_split(folder / runs.SPLIT, split, dataset.root)
    (folder / (runs.ADVERSARY_SNAPSHOTS if recipe.adversary else runs.SNAPSHOTS)).mkdir(parents=True, exist_ok=True)
    if detector:
        detector.run.copy_for_predicting(folder / runs.DETECTOR, detector.weights_path, detector.iteration)
        detection.store_regions(split.train, folder)
    # The solver comes last, so that plain Caffe cannot start on half a run.
    for name in sorted(stale, key=lambda name: name == runs.SOLVER):
        write_bytes(folder / name, texts[name])
    record.departures = list_departures(run, settings.iterations)
    run.save()
    return run


def _require_run_or_empty(folder: Path) -> None:
    if folder.is_file():
        raise UsageError(f"{folder} is a file. Name a folder for the run with --out (OUT= in make).")
    if not (folder / runs.RECORD).exists() and any(path.name != runs.LMDB for path in folder.glob("[!.]*")):
        raise UsageError(f"{folder} holds other files and is not a run. Name a new folder with --out (OUT= in make).")


def _require_same_training(run: Run, settings: Settings, dataset: Dataset, split: Split) -> None:
    before = run.record.settings
    is_scheduled = find_recipe(before.net).solver["lr_policy"] != "fixed"
    if not (run.finished or is_scheduled) and settings.iterations >= run.newest_iteration():
        # The rate does not depend on the length, so the steps already taken are those of the longer or shorter run too.
        before = replace(before, iterations=settings.iterations)
    now = asdict(settings)
    changes = [f"{name} {old}, not {now[name]}" for name, old in asdict(before).items() if old != now[name]]
    if not changes:
        inputs = fingerprint(split.train, Size.parse(settings.size), settings.seed)
        # A kill while preparing can leave none.
        listed = run.folder / runs.SPLIT
        stored = read_split(listed, dataset.root, dataset.iris_value) if listed.exists() else split
        if (inputs, split.test, split.validation) != (run.record.data.fingerprint, stored.test, stored.validation):
            changes = ["other images, masks or split"]
    if changes:
        state = "a finished" if run.finished else "an unfinished" if run.snapshot_paths() else "an edited"
        raise UsageError(
            f"{run.folder} holds {state} run with {'; '.join(changes)}. "
            "Repeat its settings, name another folder with --out (OUT= in make), or delete it."
        )


def _describe_data(dataset: Dataset, split: Split, packed: Pack, *, standard_split: bool) -> DataRecord:
    if not packed.iris_pixels or not packed.background_pixels:
        raise IrisMaskError(
            f"The training masks of {dataset.name} hold {'only' if packed.iris_pixels else 'no'} iris. "
            "Name the iris's value with --iris-value."
        )
    frequencies = packed.background_pixels / packed.images_with_background, packed.iris_pixels / packed.images_with_iris
    return DataRecord(
        root=str(dataset.root),
        known=dataset.known,
        partial=dataset.partial,
        colour=packed.colour,
        split=split.rule,
        standard_split=standard_split,
        by_subject=split.by_subject,
        train_images=packed.count,
        test_images=len(split.test),
        train_subjects=sorted({sample.subject for sample in split.train if sample.subject}),
        fingerprint=packed.fingerprint,
        class_weights=list(generate.balancing_weights(*frequencies)),
        validation_images=len(split.validation),
    )
