"""The datasets of a grid: which are there, what they hold, and how each protocol divides them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from irismask.data.catalogue import KNOWN_SETS, family
from irismask.data.datasets import Dataset, dataset_name, load_dataset
from irismask.data.images import read_image
from irismask.data.merging import load_merged
from irismask.data.splits import Split, default_split, fold_split, image_split
from irismask.errors import IrisMaskError, UsageError
from irismask.evaluation.protocols import HOLDOUT, PER_DATASET, VISIBLE_SETS, Protocol
from irismask.evaluation.provenance import digest_of_samples
from irismask.files import digest

_PAPERS_SETS, _USUAL_EXTRAS = (*HOLDOUT.sets, *PER_DATASET.sets), ("oz",)
_IMAGES_SAMPLED = 15


def spread[Item](items: Sequence[Item], most: int) -> tuple[Item, ...]:
    return tuple(items[:: (len(items) - 1) // most + 1])


def stamp_of(dataset: Dataset) -> str:
    """Changes when one of the files is written to. It costs far less than reading them."""
    if dataset.parts:
        return "".join(map(stamp_of, dataset.parts))
    states = [path.stat() for sample in dataset.samples for path in sample.files]
    return digest(repr([(state.st_size, state.st_mtime_ns) for state in states]).encode())


def label_of(split: Split) -> str:
    kind = f"fold{split.fold}" if split.fold else "bezerra" if split.method == "random_images" else "holdout"
    return f"{split.dataset.name}-{kind}"


class Contents(NamedTuple):
    """What a dataset or a split held when the grid was planned."""

    digest: str
    """Of the images and masks, wherever they lie."""
    stamp: str


@dataclass
class Library:
    """Reads each set once, and makes each split once."""

    data: Path
    found: dict[str, Dataset] = field(default_factory=dict)
    lacking: list[str] = field(default_factory=list)
    unusable: dict[str, str] = field(default_factory=dict)
    """The sets that are there and cannot be read, each with the reason."""
    contents: dict[str, Contents] = field(default_factory=dict)
    in_colour: set[str] = field(default_factory=set)
    _texts: dict[str, str] = field(default_factory=dict)
    _splits: dict[tuple[str, str, int | None], tuple[Split, Contents]] = field(default_factory=dict)

    @classmethod
    def find(cls, data: Path, named: Sequence[str], needed: Sequence[str]) -> Library:
        """`needed` are the papers' sets that the protocols use. Naming a set also names its alias."""
        library = cls(data.absolute())
        texts = {dataset_name(text): library._located(text) for text in named}
        if len(texts) < len(set(map(library._located, named))):
            raise UsageError("Two of the sets given to --dataset have the same name. Rename one.")
        families = set(map(family, texts))
        wanted = {name: texts.get(name, name) for name in needed if not named or family(name) in families}
        extras = texts or {name: name for name in _USUAL_EXTRAS if library._has(name)}
        for name, text in (wanted | {name: extras[name] for name in extras if name not in _PAPERS_SETS}).items():
            if text in KNOWN_SETS and not library._has(name):
                library.lacking.append(name)
                continue
            try:
                library._read(name, text)
            except UsageError:
                raise
            except (IrisMaskError, OSError) as error:
                library.unusable[name] = str(error)
        return library

    def sets_of(self, protocol: Protocol) -> list[Dataset]:
        """The user's own sets join every protocol that divides a set by itself."""
        takes_own = protocol.split_method != "file"
        names = [name for name in self.found if name in protocol.sets or (takes_own and name not in _PAPERS_SETS)]
        return [self.found[name] for name in names]

    def merge(self, parts: Sequence[Dataset]) -> Dataset:
        if len(parts) == 1:
            return parts[0]
        text = "+".join(self._texts[part.name] for part in parts)
        dataset = load_merged(text, self.data, iris_value=None, subject_pattern=None)
        if dataset.parts != tuple(parts):
            raise IrisMaskError(f"Files of {dataset.name} changed while they were being listed.")
        digests, stamps = zip(*(self.contents[part.name] for part in parts), strict=True)
        self.contents[dataset.name] = Contents(digest(" ".join(digests).encode()), "".join(stamps))
        return dataset

    def divide(self, dataset: Dataset, protocol: Protocol, fold: int | None = None) -> tuple[Split, Contents]:
        if protocol.split_method == "file" and not dataset.listed_sides:
            raise IrisMaskError("It needs the contest's own split: folders train/ and test/, or a split column.")
        if (key := (dataset.name, protocol.split_method, fold)) not in self._splits:
            divide = image_split if protocol.split_method == "random_images" else default_split
            split, whole = fold_split(dataset, fold) if fold else divide(dataset), self.contents[dataset.name]
            place = {sample.image: number for number, sample in enumerate(dataset.samples)}
            sides = [[place[sample.image] for sample in side] for side in (split.train, split.test)]
            self._splits[key] = split, Contents(digest(json.dumps([whole.digest, sides]).encode()), whole.stamp)
        return self._splits[key]

    def _read(self, name: str, text: str) -> None:
        dataset = load_dataset(text, self.data)
        stamp, files = stamp_of(dataset), digest_of_samples(dataset.samples, dataset.root)
        self.contents[name] = Contents(digest(ascii((name, dataset.known, files)).encode()), stamp)
        if name in VISIBLE_SETS or (name not in _PAPERS_SETS and _is_mostly_colour(dataset)):
            self.in_colour.add(name)
        self.found[name], self._texts[name] = dataset, text

    def _has(self, name: str) -> bool:
        return any((self.data / folder).is_dir() for folder in (name, KNOWN_SETS[name].alias) if folder)

    def _located(self, text: str) -> str:
        if text.lower() in KNOWN_SETS:
            return text.lower()
        paths = Path(text).expanduser().absolute(), self.data / text
        return next((str(path) for path in paths if path.exists()), text)


def _is_mostly_colour(dataset: Dataset) -> bool:
    samples = spread(dataset.samples, _IMAGES_SAMPLED)
    return sum(read_image(sample.image).ndim == 3 for sample in samples) > len(samples) / 2
