"""The conventional methods that the papers compare their nets with, re-implemented from descriptions.

Importing this package loads neither numpy nor OpenCV, so that the command line can list the methods quickly.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from irismask.errors import UsageError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


@dataclass(frozen=True)
class Method:
    title: str
    """The name in the papers' tables."""
    origin: str
    """To be printed beside every score."""
    needs_colour: bool = False
    """Made for colour images. On a grey one it works on the one channel."""


def _described(title: str, program: str) -> Method:
    return Method(title, f"A re-implementation from a description of {program}, not the original program's score.")


def _outlined(title: str, program: str, *, needs_colour: bool = False) -> Method:
    origin = f"An approximation from an outline of {program}, not the original program's score."
    return Method(title, origin, needs_colour)


METHODS: Mapping[str, Method] = {
    "osiris": _described("Osiris", "OSIRIS 4.1"),
    "caht": _described("Caht", "USIT's Caht"),
    "wahet": _described("Wahet", "USIT's Wahet"),
    "ifpp": _described("Ifpp", "USIT's Ifpp"),
    "irisseg": _outlined("IRISSEG", "IrisSeg"),
    "haindl": _outlined("Haindl-Krupicka", "Haindl and Krupicka's method", needs_colour=True),
}


@dataclass(frozen=True)
class Radii:
    """The smallest and the largest radius to look for, in the image's own pixels. None scales with the image."""

    pupil: tuple[float, float] | None = None
    iris: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "pupil", _checked_range(self.pupil, "pupil", example="20 to 70"))
        object.__setattr__(self, "iris", _checked_range(self.iris, "iris", example="80 to 140"))
        if self.pupil and self.iris and self.pupil[0] >= self.iris[1]:
            raise UsageError(
                f"A pupil radius of {self.pupil[0]:g} or more does not fit in an iris radius of {self.iris[1]:g} or "
                "less. Lower the pupil's range, or raise the iris's."
            )


def _checked_range(given: tuple[float, float] | None, part: str, example: str) -> tuple[float, float] | None:
    if given is None:
        return None
    try:
        smallest, largest = map(float, () if isinstance(given, str | bytes) else given)
    except TypeError, ValueError:
        smallest = largest = math.nan
    if not 0 < smallest <= largest < math.inf:
        raise UsageError(
            f"The {part}'s radius range is {given!r}. Give two positive numbers of pixels, the smaller first, "
            f"such as {example}."
        )
    return smallest, largest


def find_iris(name: str, image: NDArray[np.uint8], radii: Radii | None = None) -> NDArray[np.bool_]:
    """The iris in an H×W grey or H×W×3 RGB image of any size. The mask is empty where none is found."""
    if name not in METHODS:
        raise UsageError(f"'{name}' is not a conventional method. Give one of {', '.join(METHODS)}.")
    from irismask.classical.frame import COLOUR_CAMERA, IRIS_CAMERA, run_method

    defaults = COLOUR_CAMERA if METHODS[name].needs_colour else IRIS_CAMERA
    return run_method(import_module(f"{__name__}.{name}").segment, image, radii or Radii(), defaults)
