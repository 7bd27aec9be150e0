"""A user's own masks as a result, which a report takes for one more method."""

import os
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePath

from irismask.data.catalogue import ground_truth_of, recognise_naming
from irismask.data.datasets import Sample, dataset_name, load_dataset
from irismask.data.manifests import Listing, locate, read_sides
from irismask.errors import IrisMaskError, UsageError
from irismask.evaluation.predictions import Match
from irismask.evaluation.published import TITLES
from irismask.evaluation.scoring import SCORES, SUMMARY, Summary, claim_folder, file_columns, write_scores
from irismask.files import write_json
from irismask.metrics import Confusion
from irismask.outputs.naming import name_outputs
from irismask.outputs.pictures import MASKS


def check_result(out: Path, name: str, inputs: Sequence[Path]) -> None:
    """Refuse a name that would pass for one of irismask's methods, and a folder that holds the input."""
    taken = {text.lower() for pair in TITLES.items() for text in pair}
    if not name.strip() or name.strip().lower() in taken:
        raise UsageError(
            f"'{name}' cannot be told from irismask's own methods. Give another --name, such as 'my {name}'."
        )
    for path in inputs:
        if path.resolve().is_relative_to(out.resolve()) or out.resolve().is_relative_to(path.resolve()):
            raise UsageError(f"{out} and {path} lie one in the other. Name a new folder with --out.")


def write_result(
    out: Path,
    name: str,
    summary: Summary,
    confusions: dict[Match, Confusion],
    *,
    truth: Path,
    split: Path | None,
    iris_value: int | None,
) -> None:
    """Images get the names that `evaluate` gives them, so that they can be paired."""
    # The masks of a set are often given as its folder masks/.
    place = truth.resolve().parent if truth.name.lower() == MASKS else truth.resolve()
    root = place if place.is_dir() else place.parent
    dataset = dataset_name(str(place))
    listed = list({row.mask or row.image: row for row in read_sides(split).values()}.values()) if split else []
    samples = list(_samples_of(list(confusions), listed, place, root))
    tasks = name_outputs([sample.image for sample in samples], [root])
    root = tasks[0].base
    naming = recognise_naming(dataset, [task.name for task in tasks])
    (claim_folder(out) / SUMMARY).unlink(missing_ok=True)
    columns, subjects = {}, set()
    for match, sample, task in zip(confusions, samples, tasks, strict=True):
        subjects.add(subject := sample.subject or (naming.subject(task.name) if naming else None))
        mask = task.output.with_suffix(match.predicted.suffix) if match.predicted else None
        if mask and match.predicted:
            (out / MASKS / mask).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(match.predicted, out / MASKS / mask)
        columns[task.name.as_posix()] = {"subject": subject, **file_columns(mask, sample.mask, iris_value, root)}
    trained = {row.subject for row in listed if row.side == "train"} or {None}
    facts = {
        "net": name.strip(),
        "own_masks": True,
        "protocol": None,
        "trained_on": None,
        "run": None,
        "dataset": dataset,
        "data_root": str(root),
        "ground_truth": ground_truth_of(dataset, samples[0].truth_kind),
        "by_subject": None not in trained | subjects and trained.isdisjoint(subjects),
        "departures": ["The user's own masks. irismask does not know what their method was trained on."],
    }
    write_scores(out / SCORES, dict(zip(columns, confusions.values(), strict=True)), columns)
    write_json(out / SUMMARY, summary | facts)


def _samples_of(matches: Sequence[Match], listed: Sequence[Listing], place: Path, root: Path) -> Iterator[Sample]:
    """Each true mask's image: by the dataset, else by the split. Where there are only masks, they name themselves."""
    try:
        known = {os.path.realpath(sample.mask): sample for sample in load_dataset(str(place), root).samples}
    except IrisMaskError:
        known = {}
    # A split's matches are in the order of its test rows.
    tests: list[Listing | None] = [row for row in listed if row.side == "test"]
    for match, row in zip(matches, tests or [None] * len(matches), strict=True):
        subject = row.subject if row else None
        alone = Sample(locate(root, row.image if row else PurePath(match.name)), match.truth.resolve(), None)
        sample = known.get(os.path.realpath(match.truth), alone)
        yield replace(sample, subject=subject or sample.subject)
