"""The images that a model is scored on: a run's own, or those of any dataset."""

from dataclasses import dataclass, replace
from pathlib import Path

from irismask import runs
from irismask.classical import METHODS
from irismask.data import splits
from irismask.data.datasets import Dataset, Sample
from irismask.data.selection import Selection
from irismask.data.splits import Split, read_split
from irismask.errors import IrisMaskError, UsageError
from irismask.evaluation.scoring import claim_folder
from irismask.inference.models import find_run
from irismask.runs.folder import Run


@dataclass(frozen=True)
class HeldOut:
    dataset: str
    root: Path
    samples: tuple[Sample, ...]
    rule: str
    by_subject: bool
    partial: bool
    fold: int | None
    split: Split
    is_comparable: bool
    """Whether it is a known set, split as the papers' figures need."""

    @classmethod
    def of_split(cls, dataset: Dataset, split: Split, fold: int | None) -> "HeldOut":
        return cls(
            dataset.name,
            dataset.root,
            split.test,
            split.rule,
            split.by_subject,
            dataset.partial,
            fold,
            split,
            dataset.known,
        )

    @classmethod
    def of_run(cls, run: Run, moved_to: Path | None) -> "HeldOut":
        """`moved_to` is where the dataset lies now: its own folder, or the one above it."""
        settings, data = run.record.settings, run.record.data
        root, samples = _find_test_samples(run, moved_to)
        is_comparable = data.known and data.split_method != "file"
        return cls(
            settings.dataset,
            root,
            samples,
            data.split,
            data.by_subject,
            data.partial,
            settings.fold,
            run.split(root),
            is_comparable,
        )


def held_out_of_run(model: str, moved_to: Path | None = None, out: Path | None = None) -> tuple[HeldOut, Path]:
    """A run's test images, and where its scores go: into its folder, or beside the snapshot if one is named."""
    if model in METHODS:
        raise UsageError(f"{model} has no test images of its own. Name a set to score it on with --dataset.")
    run, snapshot = find_run(model)
    held_out = HeldOut.of_run(run, moved_to)
    if out:
        return held_out, claim_folder(out)
    return held_out, snapshot.with_suffix("") if snapshot else run.folder


def held_out_of_dataset(
    model: str, selection: Selection, out: Path | None, *, all_images: bool
) -> tuple[HeldOut, Path]:
    split = selection.load()
    dataset = split.dataset
    folder = out or Path("runs") / f"{Path(model).stem}-on-{selection.label}{'-all' * all_images}"
    dataset.require_outside(folder)
    if all_images:
        split = splits.all_images(dataset)
    held_out = HeldOut.of_split(dataset, split, selection.fold)
    if all_images or selection.split:
        held_out = replace(held_out, is_comparable=False)
    return held_out, claim_folder(folder)


def _find_test_samples(run: Run, data: Path | None) -> tuple[Path, tuple[Sample, ...]]:
    recorded, name = run.record.data.root, run.record.settings.dataset
    if recorded is None:
        raise UsageError(f"{run.folder} has no test images of its own. Name a set to score it on with --dataset.")
    for root in [data / name, data / Path(recorded).name, data] if data else [Path(recorded)]:
        root = root.resolve()
        tests = read_split(run.folder / runs.SPLIT, root, run.record.settings.iris_value).test
        if any(sample.image.exists() for sample in tests):
            if missing := [path for sample in tests for path in sample.files if not path.exists()]:
                raise IrisMaskError(f"{missing[0]} is in the run's test set, but is not there. Restore it.")
            return root, tests
    raise UsageError(
        f"The test images of {name} are not in {data or recorded}. Say where they are now with --data (DATA= in make)."
    )
