"""Datasets: a known set by its name, or anybody's folder, CSV manifest or SegNet list."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path, PurePath
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from irismask.data import circles, lists
from irismask.data.annotations import JSON, companions, read_regions, yolo
from irismask.data.annotations.finding import Labelled, labelled_in_file
from irismask.data.catalogue import KNOWN_SETS, KnownSet, recognise_naming
from irismask.data.checks import require_fit
from irismask.data.decoding import ORIENTATION, decode
from irismask.data.folders import mixed_truth, pair_folder, sides_by_name
from irismask.data.frames import Box, Size, cut_out
from irismask.data.images import natural_key, pixels_of
from irismask.data.manifests import Side, is_list, locate, read_rows, relative_name
from irismask.data.masks import iris_level, looks_inverted, read_mask
from irismask.data.outlines import read_outlines
from irismask.data.text import as_on_disk, composed, read_lines
from irismask.errors import IrisMaskError, UsageError
from irismask.parallel import ordered_map

TruthKind = Literal["mask", "circles", "box", "pupil", "outlines"]

MANIFEST_NAME = "manifest.csv"
_LIST_NAMES = ("train.txt", "test.txt")
_PROBLEMS_SHOWN = 3


@dataclass(frozen=True)
class Sample:
    image: Path
    mask: Path
    subject: str | None
    iris_value: int | None = None
    part: str = ""
    """In a merged set, the set that it came from."""
    region: Box | None = None
    """The part that a detector chose, which is all that is read."""
    is_pupil: bool = False
    """The mask is of the visible pupil."""

    @property
    def truth_kind(self) -> TruthKind:
        if self.is_pupil or self.mask.suffix == ".csv":
            return "pupil" if self.is_pupil else "outlines"
        return "circles" if circles.is_circle_file(self.mask) else "box" if yolo.holds_boxes(self.mask) else "mask"

    @property
    def shows_iris(self) -> bool:
        """Whether what `read` gives is the iris's mask or box, and so can be scored against."""
        return self.truth_kind not in ("pupil", "outlines")

    @property
    def outlines(self) -> Path | None:
        """The table that may hold its whole pupil and limbus."""
        if self.truth_kind == "outlines":
            return self.mask
        name = KNOWN_SETS[self.part].outlines if self.part in KNOWN_SETS else None
        tables = (folder / name for folder in self.image.parents) if name else ()
        return next((table for table in tables if table.is_file()), None)

    @property
    def has_box_only(self) -> bool:
        return self.truth_kind == "box"

    @property
    def files(self) -> tuple[Path, ...]:
        """All that `read` opens."""
        if (kind := self.truth_kind) == "circles":
            return self.image, self.mask, circles.eyelids_file(self.mask)
        return self.image, self.mask, *(companions(self.mask) if kind == "mask" else ())

    def read(self) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
        """The image and its mask, which are sure to be of one size."""
        picture = decode(self.image)
        image = pixels_of(picture, self.image)
        mask = self.read_truth(Size.of(image))
        require_fit(mask, image, picture.info[ORIENTATION], (self.mask, self.image))
        return (cut_out(image, self.region), cut_out(mask, self.region)) if self.region else (image, mask)

    def read_truth(self, size: Size | None) -> NDArray[np.bool_]:
        """`size` is the image's, which circles and YOLO's files do not state."""
        if size and self.has_box_only:
            return yolo.read_box_mask(self.mask, size, self.iris_value)
        if size and self.truth_kind == "outlines":
            return np.zeros(size[::-1], bool)
        regions = read_regions(self.mask, self.image, size, self.iris_value)
        return regions.iris if regions else read_mask(self.mask, self.iris_value, size)


@dataclass(frozen=True)
class Dataset:
    name: str
    root: Path
    samples: tuple[Sample, ...]
    iris_value: int | None
    known: bool = False
    partial: bool = False
    """It has fewer pairs than the known set of its name."""
    listed_sides: Mapping[Path, Side] = field(default_factory=dict, hash=False)
    """What a manifest's split column, or folders such as train/ and test/, say about each image."""
    parts: tuple[Dataset, ...] = ()
    """The sets that a merged one is made of."""
    is_listed: bool = False
    """A file lists its pairs, so other pictures below its root do no harm."""

    def require_outside(self, folder: Path) -> None:
        for part in self.parts or [self]:
            if folder.resolve().is_relative_to(part.root) and not part.is_listed:
                raise UsageError(
                    f"{folder} is inside the dataset {part.root}, so its pictures would be taken for data. "
                    "Name a folder outside it with --out (OUT= in make)."
                )

    def some_masks(self) -> Iterator[NDArray[np.bool_]]:
        """A few from all over the set. One that cannot be read is reported when its turn comes."""
        for sample in self.samples[:: len(self.samples) // 8 + 1]:
            with suppress(IrisMaskError):
                if sample.truth_kind == "mask":
                    yield sample.read()[1]

    @property
    def part_names(self) -> list[str]:
        """Its own name, unless it is merged."""
        return list(dict.fromkeys(sample.part or self.name for sample in self.samples))


def dataset_name(name_or_path: str) -> str:
    """A known set's name, a folder's name or a manifest's stem. The files need not be there."""
    path = Path(os.path.normpath(Path(name_or_path).expanduser().absolute()))
    if path.name.lower() in _LIST_NAMES or path.suffix in yolo.YAML:
        path = path.parent
    name = path.stem if path.suffix.lower() in (".csv", ".tsv", ".txt", JSON) else path.name
    return name.lower() if name.lower() in KNOWN_SETS else name


def load_dataset(
    name_or_path: str, data_dir: Path, *, iris_value: int | str | None = None, subject_pattern: str | None = None
) -> Dataset:
    """Find and pair a dataset's files without opening the pictures, which `check_dataset` does."""
    name = dataset_name(name_or_path)
    if name_or_path.lower() in KNOWN_SETS:
        source = _find_known(name, KNOWN_SETS[name], data_dir).resolve()
    else:
        source = _find_own(name_or_path, data_dir).resolve()
    # data/casia4i is casia4i too, or one label would stand for two selections of images.
    known = KNOWN_SETS.get(name) if source.is_dir() else None
    manifest = find_manifest(source)
    root, pairs = manifest.parent if manifest else source, []
    if manifest and manifest.suffix.lower() != JSON:
        samples, sides = _read_manifest(manifest, known)
    elif known and known.outlines and known.truth == "outlines":
        samples, sides = _read_outlined(source / known.outlines), {}
    else:
        pairs = labelled_in_file(manifest) if manifest else pair_folder(source, known)
        samples, sides = [Sample(each.image, each.labels, None) for each in pairs], {}
    if not samples:
        raise IrisMaskError(f"{source} holds none of the images that {name} uses. Add them, or rename the folder.")
    examples = {sample.truth_kind: sample.mask for sample in samples}
    if "mask" in examples and "circles" in examples:
        raise mixed_truth(manifest or source, examples["mask"], examples["circles"])
    iris_value = iris_level(iris_value, (sample.mask for sample in samples))
    if iris_value is None and examples.keys() == {"box"}:
        iris_value = yolo.named_iris_class(examples["box"])
    elif iris_value is None and known:
        iris_value = known.iris_value
    is_pupil = known is not None and known.truth == "pupil"
    samples = [replace(sample, iris_value=None if is_pupil else iris_value, is_pupil=is_pupil) for sample in samples]
    return Dataset(
        name=name,
        root=root,
        samples=_with_subjects(samples, name, root, subject_pattern),
        iris_value=iris_value,
        known=known is not None,
        partial=known is not None and len(samples) < known.full_count,
        listed_sides=sides or sides_by_name(pairs or [Labelled(sample.image, sample.mask) for sample in samples], root),
        is_listed=manifest is not None,
    )


def find_manifest(source: Path) -> Path | None:
    """The file that lists a dataset's pairs, unless they are paired by name."""
    if source.is_file():
        return source
    if (source / MANIFEST_NAME).is_file():
        return source / MANIFEST_NAME
    # Darknet's lists have the same names but no labels, and a known set keeps its fixed test images.
    train, test = (source / name for name in _LIST_NAMES)
    if dataset_name(str(source)) not in KNOWN_SETS and _lists_pairs(train) and _lists_pairs(test):
        return train
    return None


def _lists_pairs(path: Path) -> bool:
    if not (path.is_file() and is_list(path)):
        return False
    _, label = next(filter(None, map(lists.parse_entry, read_lines(path))), (None, None))
    return bool(label and PurePath(label).suffix)


def check_dataset(dataset: Dataset) -> None:
    """Read every pair, so that no training starts on data that would stop it or mislead it."""
    problems: list[str] = []
    with_iris = inverted = 0

    def read_mask_or_problem(sample: Sample) -> NDArray[np.bool_] | str:
        try:
            return sample.read()[1]
        except IrisMaskError as error:
            return str(error)

    for sample, outcome in zip(dataset.samples, ordered_map(read_mask_or_problem, dataset.samples), strict=True):
        if isinstance(outcome, str):
            problems.append(outcome)
        else:
            with_iris += bool(outcome.any()) and sample.shows_iris
            inverted += looks_inverted(outcome) and sample.truth_kind == "mask"
    if len(problems) > _PROBLEMS_SHOWN:
        problems[_PROBLEMS_SHOWN:] = [f"In all, {len(problems):,} of {len(dataset.samples):,} pairs cannot be used."]
    if problems:
        raise IrisMaskError("\n".join(problems))
    if not with_iris or inverted > len(dataset.samples) / 2:
        value = "white or the class called iris" if dataset.iris_value is None else f"the value {dataset.iris_value}"
        finding = "fills the border of most masks" if with_iris else "is in none of the masks"
        raise IrisMaskError(
            f"The iris, taken to be {value}, {finding} of {dataset.name}, such as {dataset.samples[0].mask}. "
            "Check the masks, and name the iris's value with --iris-value."
        )


def _find_known(name: str, known: KnownSet, data_dir: Path) -> Path:
    for folder in filter(None, (name, known.alias)):
        if (data_dir / folder).is_dir():
            return data_dir / folder
    raise UsageError(
        f"The dataset {name} is not there: {data_dir / name} is not a folder. Get its images and masks from their "
        f"makers and unpack them there, or name the folder that holds {name}/ with --data (DATA= for make)."
    )


def _find_own(text: str, data_dir: Path) -> Path:
    for path in (Path(text).expanduser(), data_dir / text):
        if text and path.exists():
            return yolo.folder_described_by(path)
    guess = "".join(f" Did you mean {name}?" for name in get_close_matches(text.lower(), KNOWN_SETS, n=1))
    raise UsageError(
        f"'{text}' is not a known dataset, nor a folder or manifest here or in {data_dir} (--data, or DATA= for make)."
        f"{guess} Give the path of your own folder or CSV manifest, or one of {', '.join(KNOWN_SETS)}."
    )


def _read_manifest(manifest: Path, known: KnownSet | None) -> tuple[list[Sample], dict[Path, Side]]:
    samples: dict[Path, Sample] = {}
    sides: dict[Path, Side] = {}
    root = manifest.parent
    for row in read_rows(manifest, ("image", "mask"), root):
        assert row.mask
        if known and not known.includes(row.image):
            continue
        image, mask = (locate(root, as_on_disk(root, name) or name) for name in (row.image, row.mask))
        sample = Sample(image, mask, row.subject)
        for path in (sample.image, sample.mask):
            if not path.is_file():
                raise IrisMaskError(
                    f"{row.place}, lists {path}, which is not there. "
                    f"Give paths from the file's own folder, and save it as {'text' if is_list(manifest) else 'CSV'} "
                    "in UTF-8."
                )
        if sides.get(sample.image, row.side) != row.side:
            raise row.on_both_sides()
        if sample.image in samples:
            raise IrisMaskError(f"{row.place}, lists {row.image} a second time. Keep one row for each image.")
        samples[sample.image] = sample
        if row.side:
            sides[sample.image] = row.side
    # Sorted, so that reordering the rows changes no run.
    return sorted(samples.values(), key=lambda sample: (natural_key(sample.image.as_posix()), sample.image)), sides


def _read_outlined(table: Path) -> list[Sample]:
    """The two eyes of a portrait are named as in 03611_left."""
    if not table.is_file():
        raise IrisMaskError(f"{table} is not there. It lists the set's images and their ellipses.")
    rows = read_outlines(table)
    return [Sample(table.parent / row.image, table, name.split("_")[0]) for name, row in rows.items()]


def _with_subjects(samples: list[Sample], name: str, root: Path, pattern: str | None) -> tuple[Sample, ...]:
    """Subjects come from the user's pattern, else from the manifest, else from a naming that all images follow."""
    images = [relative_name(sample.image, root) for sample in samples]
    subjects = [sample.subject for sample in samples]
    if pattern is not None:
        subjects = [_subject_by_pattern(image, pattern) for image in images]
    elif not any(subjects) and (naming := recognise_naming(name, images)):
        subjects = [naming.subject(image) for image in images]
    # S01 and s1 are one person, who must not end up on both sides of a split.
    spellings = {_subject_key(subject): subject for subject in reversed(subjects) if subject}
    return tuple(
        replace(sample, subject=spellings[_subject_key(subject)] if subject else None)
        for sample, subject in zip(samples, subjects, strict=True)
    )


def _subject_key(subject: str) -> tuple[str | int, ...]:
    return natural_key(composed(subject))


def _subject_by_pattern(image: PurePath, pattern: str) -> str:
    try:
        match = re.search(pattern, image.name) or re.search(pattern, image.as_posix())
    except re.error as error:
        raise UsageError(f"--subject-pattern '{pattern}' is not a regular expression: {error}.") from error
    subject = match and match[match.re.groupindex.get("subject", min(match.re.groups, 1))]
    if not subject:
        raise UsageError(
            f"--subject-pattern '{pattern}' finds no subject in {image.as_posix()}. "
            r"Give a regular expression whose first group is the subject, such as '^(\d+)_'."
        )
    return subject
