"""From a labelling tool's named shapes to the parts of an eye."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from irismask.data.frames import Size
from irismask.errors import IrisMaskError

Region = NDArray[np.bool_]
IRIS, PUPIL, SCLERA, CUT_OUT = "iris", "pupil", "sclera", "not_iris"
_WORDS = {IRIS: IRIS, "irises": IRIS, PUPIL: PUPIL, "pupils": PUPIL, SCLERA: SCLERA}
_CUT_OUT_NAMES = (CUT_OUT, "not-iris", "not iris", "_background_")
_OTHER_THINGS = {"no", "non", "not", "box", "bbox", "center", "centre", "reflection", "glint", "occlusion"}


class Shape(NamedTuple):
    name: str
    number: int | None
    """Its class's, which --iris-value can name."""
    region: Region


@dataclass(frozen=True)
class EyeRegions:
    """They do not overlap. What was not labelled is empty."""

    iris: Region
    pupil: Region
    sclera: Region


def part_named(name: str) -> str | None:
    """`Left Iris` and `iris_2` are the iris. `iris_box` is no part, nor is a name that says two."""
    if name.lower() in _CUT_OUT_NAMES:
        return CUT_OUT
    words = set(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))
    parts = {_WORDS[word] for word in words & _WORDS.keys()}
    return parts.pop() if len(parts) == 1 and words.isdisjoint(_OTHER_THINGS) else None


def require_iris_class(names: dict[int, str], path: Path, iris_value: int | None) -> None:
    if iris_value not in names and (iris_value is not None or IRIS not in map(part_named, names.values())):
        listed = ", ".join(f"{name} ({number})" for number, name in names.items()) or "none"
        fault = "is called iris" if iris_value is None else f"has the number {iris_value}"
        raise IrisMaskError(f"{path} has the classes {listed}, and none {fault}. Give --iris-value the iris's number.")


def eye_regions(shapes: Iterable[Shape], size: Size, path: Path, iris_value: int | None) -> EyeRegions:
    """Tools draw no holes, so people draw the pupil on top of a filled iris, and that on top of the sclera."""
    parts = {part: np.zeros((size.height, size.width), bool) for part in (IRIS, PUPIL, SCLERA, CUT_OUT)}
    for name, number, region in shapes:
        if Size.of(region) != size:
            raise IrisMaskError(f"The masks of the classes in {path} differ in size. Save them at their image's.")
        part = part_named(name)
        if iris_value is not None and number is not None:
            part = IRIS if number == iris_value else None if part == IRIS else part
        elif part is None and get_close_matches(name.lower(), (IRIS, PUPIL), cutoff=0.75):
            raise IrisMaskError(f"{path} has a class {name!r}. If that is the iris or the pupil, spell it so.")
        if part:
            parts[part] |= region
    iris, pupil, sclera, cut_out = parts.values()
    return EyeRegions(iris & ~pupil & ~cut_out, pupil, sclera & ~iris & ~pupil)
