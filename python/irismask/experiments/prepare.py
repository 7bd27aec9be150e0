"""Making a run folder that either engine, or plain `caffe train`, can train."""

from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from pathlib import Path
from platform import python_version

from irismask import runs
from irismask.caffeio.prototxt import to_text
from irismask.data.datasets import Dataset, check_dataset, dataset_name, load_dataset
from irismask.data.frames import Size
from irismask.data.packing import Pack, fingerprint, pack
from irismask.data.splits import Split, default_split, fold_split, read_split, user_split, write_split
from irismask.errors import IrisMaskError, UsageError
from irismask.experiments.departures import edited_files, list_departures
from irismask.files import digest, write_bytes
from irismask.nets import generate
from irismask.nets.recipes import Recipe, find_recipe
from irismask.runs import DataRecord, Record, Run, Settings

_PREPROCESSING = "Resized to the net's input; BGR, grey repeated; values 0 to 255; no mean, scaling or augmentation."


@dataclass(frozen=True)
class Request:
    """A training as the user asks for it. What is None comes from the paper's recipe or the dataset."""

    net: str
    dataset: str
    data: Path = Path("data")
    out: Path | None = None
    size: str | None = None
    iterations: int | None = None
    seed: int = 0
    split: Path | None = None
    fold: int | None = None
    iris_value: int | None = None
    subject_pattern: str | None = None
    stop_loss: float | None = None
    last_batch_norm: bool = False


def default_folder(net: str, dataset: str, fold: int | None = None) -> Path:
    return Path("runs") / (f"{find_recipe(net).name}-{dataset_name(dataset)}" + (f"-fold{fold}" if fold else ""))


def prepare(request: Request) -> Run:
    """Check the data, and write what the run's folder lacks. Trained weights and edited files are never replaced."""
    recipe = find_recipe(request.net, last_batch_norm=request.last_batch_norm)
    size = Size.parse(request.size) if request.size else Size(*recipe.size)
    generate.check_size(recipe, size)
    dataset = load_dataset(
        request.dataset, request.data, iris_value=request.iris_value, subject_pattern=request.subject_pattern
    )
    split = _choose_split(dataset, request)
    check_dataset(dataset)
    settings = Settings(
        net=recipe.name,
        dataset=dataset.name,
        size=str(size),
        iterations=request.iterations or recipe.iterations,
        seed=request.seed,
        fold=request.fold,
        iris_value=dataset.iris_value,
        stop_loss=request.stop_loss,
        last_batch_norm=request.last_batch_norm,
    )
    folder = request.out or default_folder(request.net, request.dataset, request.fold)
    _require_run_or_empty(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with runs.locked(folder):
        earlier = Run.open(folder) if (folder / runs.RECORD).exists() else None
        if earlier and (earlier.finished or earlier.snapshot_paths() or edited_files(earlier)):
            _require_same_training(earlier, settings, dataset, split)
            if earlier.finished:
                return earlier
        others = sorted(folder.absolute().parent.glob(f"*/{runs.LMDB}"))
        packed = pack(folder / runs.LMDB, split.train, size, settings.seed, dataset.iris_value, reuse=others)
        data = _describe_data(dataset, split, packed, standard_split=not (request.split or request.fold))
        texts = _generate(recipe, size, settings, data.class_weights)
        record = Record(
            settings=settings,
            data=data,
            preprocessing=_PREPROCESSING,
            versions={"python": python_version(), **{name: version(name) for name in ("irismask", "numpy", "pillow")}},
            generated={name: digest(text) for name, text in texts.items()},
            departures=[],
            stints=earlier.record.stints if earlier and earlier.snapshot_paths() else [],
        )
        run = Run(folder, record)
        stale = [name for name in texts if _needs_writing(name, run, earlier)]
        run.save()
        for name in stale:
            write_bytes(folder / name, texts[name])
        write_split(folder / runs.SPLIT, split, dataset.root)
        (folder / runs.SNAPSHOTS).mkdir(exist_ok=True)
        record.departures = list_departures(run, settings.iterations)
        run.save()
        return run


def _choose_split(dataset: Dataset, request: Request) -> Split:
    if request.split and request.fold:
        raise UsageError("Give --split or --fold, not both.")
    if request.split:
        return user_split(request.split, dataset)
    return fold_split(dataset, request.fold) if request.fold else default_split(dataset)


def _require_run_or_empty(folder: Path) -> None:
    if folder.is_file():
        raise UsageError(f"{folder} is a file. Name a folder for the run with --out (OUT= in make).")
    if not (folder / runs.RECORD).exists() and any(path.name != runs.LMDB for path in folder.glob("[!.]*")):
        raise UsageError(f"{folder} holds other files and is not a run. Name a new folder with --out (OUT= in make).")


def _require_same_training(run: Run, settings: Settings, dataset: Dataset, split: Split) -> None:
    before = run.record.settings
    if not run.finished and settings.iterations >= run.newest_iteration():
        # The rate is constant, so the steps already taken are those of the longer or shorter run too.
        before = replace(before, iterations=settings.iterations)
    now = asdict(settings)
    changes = [f"{name} {old}, not {now[name]}" for name, old in asdict(before).items() if old != now[name]]
    if not changes:
        inputs = fingerprint(split.train, Size.parse(settings.size), settings.seed, dataset.iris_value)
        if (
            inputs != run.record.data.fingerprint
            or read_split(run.folder / runs.SPLIT, dataset.root).test != split.test
        ):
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
    )


def _generate(recipe: Recipe, size: Size, settings: Settings, class_weights: list[float]) -> dict[str, bytes]:
    prefix = f"{runs.SNAPSHOTS}/{recipe.name}"
    messages = {
        runs.TRAIN_NET: generate.train_net(recipe, size, runs.LMDB, class_weights),
        runs.DEPLOY_NET: generate.deploy_net(recipe, size),
        runs.SOLVER: generate.solver(recipe, runs.TRAIN_NET, prefix, settings.iterations, settings.seed),
    }
    return {name: to_text(message).encode() for name, message in messages.items()}


def _needs_writing(name: str, run: Run, earlier: Run | None) -> bool:
    path = run.folder / name
    if earlier is None or not path.exists():
        return True
    if run.record.generated[name] == earlier.record.generated[name]:
        return False
    if name in edited_files(earlier):
        raise UsageError(
            f"{path} was edited, and these settings would replace it. "
            "Repeat the settings that the run was prepared with, or move the file away."
        )
    return True
