"""Dividing a dataset into training and test images, and keeping the division as CSV. No seed plays a part."""

import io
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import Literal, get_args

from irismask.data.catalogue import KNOWN_SETS, recognise_naming
from irismask.data.datasets import Dataset, Sample
from irismask.data.images import content_digest, natural_key
from irismask.data.manifests import Side, locate, read_rows, read_sides, relative_name
from irismask.data.merging import as_merged
from irismask.data.pairing import name_some, pair
from irismask.errors import IrisMaskError, UsageError
from irismask.files import digest, print_csv

FOLDS = 5
_MIN_SIDE_SHARE = 1 / 6
_PUPIL = "pupil"
_ROBOFLOW_NAME = re.compile(r"(.+)\.rf\.[0-9a-f]{32}")
"""Its augmented copies of a.jpg are all called a_jpg.rf. and a hash."""

SplitMethod = Literal["standard", "fold", "random_images", "file", "all"]
"""The dataset's own split; one of five folds; the second paper's; the user's split file; or no training side."""


@dataclass(frozen=True)
class Split:
    """A dataset, divided."""

    dataset: Dataset
    train: tuple[Sample, ...]
    test: tuple[Sample, ...]
    method: SplitMethod
    rule: str
    """The same for people."""
    validation: tuple[Sample, ...] = ()
    fold: int | None = None

    def __post_init__(self) -> None:
        # Images without an iris mask can only be trained on.
        for side in ("test", "validation"):
            object.__setattr__(self, side, tuple(sample for sample in getattr(self, side) if sample.shows_iris))

    @property
    def by_subject(self) -> bool:
        """Whether the test subjects are known, and kept out of a training side."""
        trained, tested = ({sample.subject for sample in side} for side in (self.train, self.test))
        return bool(trained) and None not in trained | tested and trained.isdisjoint(tested)


def all_images(dataset: Dataset) -> Split:
    return Split(dataset, (), dataset.samples, "all", "All images.")


def default_split(dataset: Dataset) -> Split:
    """The one test set that serves every model: the manifest's, the set's fixed one, or else the last fifth."""
    if dataset.parts:
        return _split_each_part(dataset, default_split)
    if dataset.listed_sides:
        return _split_as_listed(dataset, dataset.listed_sides, "the manifest" if dataset.is_listed else "its folders")
    if fixed := _fixed_split(dataset):
        return fixed
    groups = _inseparable_groups(dataset, at_least=2)
    test = _last_fifth(groups)
    if first_subject := test[0][0].subject:
        rule = f"By subject: the last fifth of the subjects, from {first_subject} on, are the test set."
    else:
        rule = "By image, as the subjects are unknown: a fixed fifth of the images are the test set."
    return _hold_out(dataset, test, rule)


def image_split(dataset: Dataset) -> Split:
    """Bezerra et al.'s: a random fifth of the images, whoever they show. Their digests do the shuffling."""
    if dataset.parts:
        return _split_each_part(dataset, image_split)
    groups = _inseparable_groups(dataset, at_least=2, may_part_subjects=True)
    rule = "By image: a random fifth are the test set, and subjects are shared."
    return replace(_hold_out(dataset, _last_fifth(groups), rule), method="random_images")


def _last_fifth(groups: list[list[Sample]]) -> list[list[Sample]]:
    return groups[-max(1, round(len(groups) / FOLDS)) :]


def fold_split(dataset: Dataset, fold: int) -> Split:
    """One of five splits whose test sets are disjoint and together cover the dataset."""
    if not 1 <= fold <= FOLDS:
        raise UsageError(f"There is no fold {fold}. Give --fold a number from 1 to {FOLDS}.")
    if dataset.parts:
        return _split_each_part(dataset, lambda part: fold_split(part, fold))
    groups = _inseparable_groups(dataset, at_least=FOLDS)
    test = groups[len(groups) * (fold - 1) // FOLDS : len(groups) * fold // FOLDS]
    unit = "subject" if test[0][0].subject else "image, as the subjects are unknown"
    rule = f"By {unit}: fold {fold} of {FOLDS} is the test set."
    return replace(_hold_out(dataset, test, rule), method="fold", fold=fold)


def user_split(path: Path, dataset: Dataset) -> Split:
    """Divide the dataset as a file with the columns image and split says. Images that it does not list are unused."""
    listed = read_sides(path, dataset.root)
    images = {relative_name(sample.image, dataset.root): sample.image for sample in dataset.samples}
    exact = {name: relative_name(locate(dataset.root, name), dataset.root) for name in listed}
    found = pair([name for name in listed if exact[name] not in images], list(images))
    found |= {name: image for name, image in exact.items() if image in images}
    if unknown := [name for name in listed if name not in found]:
        raise IrisMaskError(
            f"{path} lists {name_some(unknown)}, which {dataset.name} does not have. "
            f"Give --split a file that names images as in {next(iter(images)).as_posix()}, saved as CSV in UTF-8."
        )
    sides: dict[Path, Side] = {}
    for name, row in listed.items():
        assert row.side
        if sides.setdefault(images[found[name]], row.side) != row.side:
            raise row.on_both_sides()
    return replace(_split_as_listed(dataset, sides, path.name), method="file")


def split_csv(split: Split) -> bytes:
    def name(path: Path) -> str:
        # A reader strips each cell, since people type spaces after commas.
        text = relative_name(path, split.dataset.root).as_posix()
        return f"./{text}" if text[0].isspace() else text

    rows = (
        {"image": name(sample.image), "mask": name(sample.mask), "subject": sample.subject, "split": side}
        | ({"merged_from": _merged_from(sample)} if sample.part else {})
        for side, samples in (("train", split.train), ("validation", split.validation), ("test", split.test))
        for sample in samples
    )
    text = io.StringIO()
    print_csv(text, ["image", "mask", "subject", "split", *["merged_from"] * bool(split.test[0].part)], rows)
    return text.getvalue().encode(errors="surrogateescape")


def _merged_from(sample: Sample) -> str:
    return f"{sample.part}:{_PUPIL if sample.is_pupil else '' if sample.iris_value is None else sample.iris_value}"


def read_split(path: Path, root: Path, iris_value: int | None = None) -> Split:
    """Read a run's `split_csv`, which its user may have edited, for a dataset that now lies at `root`."""
    samples: list[Sample] = []
    sides: dict[Path, Side] = {}
    for row in read_rows(path, ("image", "mask", "split"), root):
        assert row.mask and row.side
        part, _, value = row.merged_from.rpartition(":")
        files = locate(root, row.image), locate(root, row.mask)
        own_value = int(value) if value.isdecimal() else None if value == _PUPIL else iris_value
        samples.append(Sample(*files, row.subject, own_value, part, is_pupil=value == _PUPIL))
        if sides.setdefault(files[0], row.side) != row.side:
            raise row.on_both_sides()
    dataset = Dataset(root.name, root, tuple(samples), iris_value, is_listed=True)
    return replace(_split_as_listed(dataset, sides, path.name), method="file")


def _split_each_part(dataset: Dataset, divide: Callable[[Dataset], Split]) -> Split:
    splits = list(map(divide, dataset.parts))
    return replace(
        splits[0],
        dataset=dataset,
        train=tuple(as_merged(sample, split.dataset) for split in splits for sample in split.train),
        test=tuple(as_merged(sample, split.dataset) for split in splits for sample in split.test),
        validation=tuple(as_merged(sample, split.dataset) for split in splits for sample in split.validation),
        rule=" ".join(f"{split.dataset.name}: {split.rule}" for split in splits),
    )


def _fixed_split(dataset: Dataset) -> Split | None:
    if dataset.known and (names := KNOWN_SETS[dataset.name].test_names):
        named = [sample for sample in dataset.samples if re.fullmatch(names, sample.image.stem)]
        if 0 < len(named) < len(dataset.samples):
            return _hold_out(dataset, [named], f"By image: those from {named[0].image.stem} on are the test set.")
    images: list[PurePath] = [sample.image for sample in dataset.samples]
    naming = recognise_naming(dataset.name, images)
    if not naming or naming.first_test is None:
        return None
    fields = [naming.fields(image) or {} for image in images]
    numbers = [int(field.get("subject") or field["number"]) for field in fields]
    test_share = sum(number >= naming.first_test for number in set(numbers)) / len(set(numbers))
    if not _MIN_SIDE_SHARE <= test_share <= 1 - _MIN_SIDE_SHARE:  # A partial copy may lack most of one side.
        return None
    test = [sample for sample, number in zip(dataset.samples, numbers, strict=True) if number >= naming.first_test]
    unit = "By subject: subjects" if "subject" in fields[0] else "By image, as the subjects are unknown: numbers"
    return _hold_out(dataset, [test], f"{unit} above {naming.first_test - 1} are the test set.")


def _inseparable_groups(dataset: Dataset, at_least: int, *, may_part_subjects: bool = False) -> list[list[Sample]]:
    """Each subject's samples, in the subjects' order. Without subjects, copies of one image, shuffled by digests."""
    by_subject = not may_part_subjects and all(sample.subject for sample in dataset.samples)
    groups = defaultdict(list)
    for sample in dataset.samples:
        groups[natural_key(sample.subject or "") if by_subject else (_digest_of_original(sample.image),)].append(sample)
    if len(groups) < at_least:
        raise IrisMaskError(
            f"This split needs at least {at_least} different {'subjects' if by_subject else 'images'}, "
            f"and {dataset.name} has {len(groups)}. Add more, or divide the images yourself with --split FILE."
        )
    return [groups[key] for key in sorted(groups)]


def _digest_of_original(image: Path) -> str:
    copy = _ROBOFLOW_NAME.fullmatch(image.stem)
    return digest(os.fsencode(copy[1])) if copy else content_digest(image)


def _hold_out(dataset: Dataset, groups: Iterable[list[Sample]], rule: str) -> Split:
    held_out = {sample for group in groups for sample in group}
    train = [sample for sample in dataset.samples if sample not in held_out]
    return Split(dataset, tuple(train), tuple(s for s in dataset.samples if s in held_out), "standard", rule)


def _split_as_listed(dataset: Dataset, sides: Mapping[Path, Side], source: str) -> Split:
    train, validation, test = (
        tuple(sample for sample in dataset.samples if sides.get(sample.image) == side) for side in get_args(Side)
    )
    if not train or not test:
        raise IrisMaskError(
            f"No image has the split '{'test' if train else 'train'}' in {source}. "
            "Mark some as train and some as test, or keep the lists train.txt and test.txt side by side."
        )
    unused = len(dataset.samples) - len(train) - len(test)
    rule = f"As listed in {source}{f', which leaves out {unused:,}' if unused else ''}."
    return Split(dataset, train, test, "standard", rule, validation)
