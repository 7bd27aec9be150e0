"""The datasets of a grid: which are there, what they hold, and how each protocol divides them."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from irismask.data.catalogue import KNOWN_SETS, family
from irismask.data.datasets import Dataset, Sample, dataset_name, load_dataset
from irismask.data.images import content_digest, read_image
from irismask.data.manifests import Side, relative_name
from irismask.data.merging import load_merged
from irismask.data.splits import Split, default_split, fold_split, image_split
from irismask.errors import IrisMaskError, UsageError
from irismask.files import digest
from irismask.parallel import ordered_map

_Item = TypeVar("_Item")

FIRST_PAPER_SETS = ("casia4i", "iitd", "notredame", "ubiris", "casia5a")
_INFRARED_SETS, _VISIBLE_SETS = ("biosec", "casiai3", "casiat4", "iitd1"), ("nice1", "creye", "miche")
SECOND_PAPER_SETS = (*_INFRARED_SETS, *_VISIBLE_SETS)
PAPERS_SETS = (*FIRST_PAPER_SETS, *SECOND_PAPER_SETS)
_USUAL_EXTRAS = ("oz",)
_IMAGES_LOOKED_AT = 15
_SIDES: dict[str, Side] = {"train": "train", "training": "train", "test": "test", "testing": "test"}


def spread(items: Sequence[_Item], most: int) -> tuple[_Item, ...]:
    return tuple(items[:: (len(items) - 1) // most + 1])


def stamp_of(samples: Iterable[Sample]) -> str:
    """Changes when one of the files is written to. It costs far less than reading them."""
    states = [path.stat() for sample in samples for path in sample.files]
    return digest(repr([(state.st_size, state.st_mtime_ns) for state in states]).encode())


@dataclass(frozen=True, eq=False)
class Source:
    """One dataset, or several merged, as it was when the grid was planned."""

    text: str
    """As `irismask train` takes it."""
    dataset: Dataset
    stamp: str
    contents: str
    parts: tuple["Source", ...] = ()

    @property
    def name(self) -> str:
        return self.dataset.name

    @cached_property
    def is_colour(self) -> bool:
        if self.name in SECOND_PAPER_SETS:
            return self.name in _VISIBLE_SETS
        samples = spread(self.dataset.samples, _IMAGES_LOOKED_AT)
        return sum(read_image(sample.image).ndim == 3 for sample in samples) > len(samples) / 2

    def require_unchanged(self) -> None:
        for part in self.parts:
            part.require_unchanged()
        if not self.parts and stamp_of(self.dataset.samples) != self.stamp:
            raise IrisMaskError(f"Files of {self.name} have changed since the plan was made. Repeat the command.")


@dataclass(frozen=True, eq=False)
class Division:
    source: Source
    split: Split
    kind: str
    fold: int | None = None

    @property
    def label(self) -> str:
        return f"{self.source.name}-{self.kind}{self.fold or ''}"

    @cached_property
    def identity(self) -> str:
        """Of the images and masks on both sides, wherever the set lies."""
        place = {sample.image: number for number, sample in enumerate(self.source.dataset.samples)}
        sides = [[place[sample.image] for sample in side] for side in (self.split.train, self.split.test)]
        return digest(json.dumps([self.source.contents, sides]).encode())


@dataclass
class Library:
    """Reads each set once, and makes each division once."""

    data: Path
    found: dict[str, Source] = field(default_factory=dict)
    lacking: list[str] = field(default_factory=list)
    unusable: dict[str, str] = field(default_factory=dict)
    """The sets that are there and cannot be read, each with the reason."""
    _divisions: dict[tuple[str, str, int | None], Division] = field(default_factory=dict)
    _merged: dict[str, Source] = field(default_factory=dict)

    @classmethod
    def find(cls, data: Path, named: Sequence[str], needed: Sequence[str]) -> "Library":
        """`needed` are the papers' sets that the protocols use. Naming a set also names its twin."""
        library = cls(data.absolute())
        texts = {dataset_name(text): library._located(text) for text in named}
        if len(texts) < len(set(map(library._located, named))):
            raise UsageError("Two of the sets given to --dataset have the same name. Rename one.")
        families = set(map(family, texts))
        wanted = {name: texts.get(name, name) for name in needed if not named or family(name) in families}
        extras = texts or {name: name for name in _USUAL_EXTRAS if library._has(name)}
        for name, text in (wanted | {name: extras[name] for name in extras if name not in PAPERS_SETS}).items():
            if text in KNOWN_SETS and not library._has(name):
                library.lacking.append(name)
                continue
            try:
                library.found[name] = _read_source(text, library.data)
            except UsageError:
                raise
            except (IrisMaskError, OSError) as error:
                library.unusable[name] = str(error)
        return library

    def require_outside(self, out: Path) -> None:
        for source in self.found.values():
            source.dataset.require_outside(out)

    def sets_of(self, paper: Sequence[str]) -> list[Source]:
        return [source for name, source in self.found.items() if name in paper or name not in PAPERS_SETS]

    def merge(self, sources: Sequence[Source]) -> Source:
        if len(sources) == 1:
            return sources[0]
        text = "+".join(source.text for source in sources)
        if text not in self._merged:
            dataset = load_merged(text, self.data, iris_value=None, subject_pattern=None)
            if dataset.parts != tuple(source.dataset for source in sources):
                raise IrisMaskError(f"Files of {dataset.name} changed while they were being listed.")
            contents = digest(" ".join(source.contents for source in sources).encode())
            self._merged[text] = Source(text, dataset, "", contents, tuple(sources))
        return self._merged[text]

    def divide(self, source: Source, kind: str, fold: int | None = None) -> Division:
        """`kind` is holdout, fold, bezerra or contest."""
        key = source.name, kind, fold
        if key not in self._divisions:
            divide = {"holdout": default_split, "bezerra": image_split, "contest": _contest_split}
            split = fold_split(source.dataset, fold) if fold else divide[kind](source.dataset)
            self._divisions[key] = Division(source, split, kind, fold)
        return self._divisions[key]

    def _has(self, name: str) -> bool:
        return any((self.data / folder).is_dir() for folder in (name, KNOWN_SETS[name].alias) if folder)

    def _located(self, text: str) -> str:
        if text.lower() in KNOWN_SETS:
            return text.lower()
        paths = Path(text).expanduser().absolute(), self.data / text
        return next((str(path) for path in paths if path.exists()), text)


def _read_source(text: str, data: Path) -> Source:
    dataset = load_dataset(text, data)
    stamp = stamp_of(dataset.samples)

    def describe(sample: Sample) -> list[object]:
        name = relative_name(sample.image, dataset.root).as_posix()
        return [name, sample.subject, sample.iris_value, *map(content_digest, sample.files)]

    listing = [dataset.name, dataset.known, *ordered_map(describe, dataset.samples)]
    return Source(text, dataset, stamp, digest(json.dumps(listing).encode()))


def _contest_split(dataset: Dataset) -> Split:
    if dataset.listed_sides:
        return default_split(dataset)
    sides = {
        sample.image: _SIDES[folder.lower()]
        for sample in dataset.samples
        for folder in relative_name(sample.image, dataset.root).parts[:-1]
        if folder.lower() in _SIDES
    }
    if len(set(sides.values())) < 2 or len(sides) < len(dataset.samples):
        raise IrisMaskError("It needs the contest's own split: folders train/ and test/, or a manifest's split column.")
    return replace(default_split(replace(dataset, listed_sides=sides)), rule="As in the folders train/ and test/.")
