"""What each image's outputs are called, so that none takes the place of another image's."""

import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

from irismask.data.pairing import separate
from irismask.files import common_folder, path_below

_LONGEST_STEM = 200  # Bytes. File systems allow 255, with the ending and the scratch file's prefix.


@dataclass(frozen=True, slots=True)
class NamedImage:
    source: Path
    name: Path
    """The source's path below the inputs' common folder."""
    output: Path
    stem: str = ""
    """What its files are called in the flat folders of exports."""

    @property
    def base(self) -> Path:
        """The folder that `name` starts from."""
        return self.source.parents[len(self.name.parts) - 1]

    def __str__(self) -> str:
        return str(self.source)


class EarlierOutput(NamedTuple):
    """The last three are empty where results.csv does not give them."""

    output: str
    source: str = ""
    digest: str = ""
    stem: str = ""


def name_outputs(sources: Sequence[Path], folders: Sequence[Path]) -> list[NamedImage]:
    """Name each picture after its source's path from the folder that holds all `sources` and `folders`.

    Two sources that differ only in their extension keep it, as in a.jpg.png.
    """
    base = common_folder([*folders, *{source.parent for source in sources}])
    names = [path_below(source, base) for source in sources]
    outputs = [name.with_suffix(".png") for name in names]
    # The second round is for a file that is itself called a.jpg.png.
    for _ in range(2):
        uses = Counter(str(output).lower() for output in outputs)
        outputs = [
            Path(f"{name}.png") if uses[str(output).lower()] > 1 else output
            for name, output in zip(names, outputs, strict=True)
        ]
    return list(map(NamedImage, sources, names, outputs, strict=True))


def place_beside(
    earlier: Sequence[EarlierOutput], images: Sequence[NamedImage], is_from: Callable[[EarlierOutput, Path], bool]
) -> list[NamedImage]:
    """An image keeps the place that it has. The others get free ones, all below the same folder."""
    held = {each.output.casefold(): each for each in earlier}
    folder, taken, reused = _folder_for(images, held, is_from), set(held), set[EarlierOutput | None]()
    by_source: dict[str, list[EarlierOutput]] = {}
    for each in earlier:
        by_source.setdefault(each.source, []).append(each)

    def place(image: NamedImage) -> NamedImage:
        name = folder / image.name
        usual, full = (folder / image.output).as_posix(), name.as_posix()
        others = chain([f"{full}.png"], (f"{full}.{number}.png" for number in count(2)))
        free = next(each for each in chain([usual], others) if each.casefold() not in taken)
        names = (name.with_suffix(".png").as_posix(), f"{full}.png")
        known = [held[each.casefold()] for each in names if each.casefold() in held]
        known += [each for each in by_source.get(str(image.source), ()) if Path(each.output).parent == name.parent]
        own = next((each for each in known if each not in reused and is_from(each, image.source)), None)
        output, stem = (own.output, own.stem) if own else (free, "")
        reused.add(own)
        taken.add(output.casefold())
        return NamedImage(image.source, name, Path(output), stem)

    return list(map(place, images))


def _folder_for(
    images: Sequence[NamedImage], held: Mapping[str, EarlierOutput], is_from: Callable[[EarlierOutput, Path], bool]
) -> Path:
    """As many of the folders above the images as part them from other folders' outputs, or join them to their own."""

    def fit(folder: Path) -> int:
        """A clash weighs more than a match, as two subjects' folders can hold copies of one file."""
        start = "".join(f"{part}/" for part in folder.parts)
        holders = ((held.get(f"{start}{image.output.as_posix()}".casefold()), image.source) for image in images)
        return sum(
            2 if Path(holder.source).parent == source.parent or is_from(holder, source) else -3
            for holder, source in holders
            if holder
        )

    above = [part.lstrip(".") for part in path_below(images[0].source, None).parts[: -len(images[0].name.parts)]]
    return max((Path(*above[start:]) for start in range(len(above), -1, -1)), key=fit)


def with_stems(images: Sequence[NamedImage], earlier: Sequence[EarlierOutput]) -> list[NamedImage]:
    """Give those without a stem one that no other image's exports have."""
    taken = {each.stem.casefold() for each in earlier}
    uses = Counter(image.name.stem.casefold() for image in images)

    def new_stem(image: NamedImage) -> str:
        plain, joined = image.name.stem, "_".join(image.output.with_suffix("").parts)
        joined = joined if len(os.fsencode(joined)) <= _LONGEST_STEM else plain
        choices = chain([plain] * (uses[plain.casefold()] == 1), [joined], (f"{joined}_{n}" for n in count(2)))
        stem = next(choice for choice in choices if choice.casefold() not in taken)
        taken.add(stem.casefold())
        return stem

    return [replace(image, stem=image.stem or new_stem(image)) for image in images]


def without_masks(images: Sequence[NamedImage], folder: Path | None = None) -> list[NamedImage]:
    """A dataset's folder holds its masks too."""
    unmarked = set(separate([image.name for image in images])[0])
    inside = folder.absolute() if folder else None
    kept = [image for image in images if image.name in unmarked]
    return [image for image in kept if not (inside and image.source.is_relative_to(inside))] or kept or list(images)
