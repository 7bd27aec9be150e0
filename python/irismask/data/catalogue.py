"""The datasets of both papers, and what their file names tell."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath
from typing import Literal


@dataclass(frozen=True)
class Naming:
    """A way of naming files. Patterns ignore case, and match the end of a path without its extension."""

    example: str
    pattern: str
    """Its groups are `subject`, or `eye` where a person's two eyes are numbered, and `number` where a rule needs it."""
    mask_pattern: str | None = None
    """Given where a mask's name is more than its image's name with a prefix. It has the same groups."""
    first_test: int | None = None
    """The fixed test set starts at this subject, or at this number where there are no subjects."""

    def fields(self, path: PurePath) -> dict[str, str] | None:
        return self.fields_in(f"{path.parent.name}/{path.stem}")

    def fields_in(self, name: str) -> dict[str, str] | None:
        for pattern in self._compiled:
            if match := pattern.search(name):
                return match.groupdict()
        return None

    @cached_property
    def _compiled(self) -> list[re.Pattern[str]]:
        patterns = filter(None, (self.pattern, self.mask_pattern))
        return [re.compile(rf"(?<![a-z0-9]){pattern}$", re.IGNORECASE) for pattern in patterns]

    def subject(self, path: PurePath) -> str | None:
        fields = self.fields(path) or {}
        return str((int(fields["eye"]) + 1) // 2) if "eye" in fields else fields.get("subject")


_CASIA_INTERVAL = Naming("S1001L01", r"S1(?P<subject>\d{3})(?P<side>[LR])\d\d", first_test=181)
_CASIA_THOUSAND = Naming("S5000L00", r"S5(?P<subject>\d{3})[LR]\d\d")
_CASIA_LAMP = Naming("S2001L01", r"S2(?P<subject>\d{3})[LR]\d\d")
_IITD = Naming(
    "001/01_L",
    r"(?P<subject>\d{3})/(?P<number>\d\d)(?:_[LR])?",
    mask_pattern=r"(?P<subject>\d{3})-[AB]_(?P<number>\d\d)",
    first_test=181,
)
_NOTRE_DAME = Naming("02463d834", r"(?P<subject>\d{5})d\d+")
_UBIRIS = Naming("C1_S1_I1", r"C(?P<eye>\d+)_S\d+_I\d+")
_BIOSEC = Naming("u0001s0001_ir_l_0001", r"u(?P<subject>\d{4})s\d{4}_ir_[lr]_\d{4}")
_MICHE = Naming("001_IP5_IN_F_RI_01_2", r"(?P<subject>\d{3})_[a-z0-9]+_[a-z]+_[a-z]_[a-z]+_\d+_\d+")
_INP = Naming("13_Left_102", r"(?P<subject>\d+)_(?:left|right)_\d+")
_OZ = Naming("r0", r"r(?P<number>\d+)", first_test=270)

SUBJECT_NAMINGS = (_CASIA_INTERVAL, _CASIA_THOUSAND, _CASIA_LAMP, _IITD, _NOTRE_DAME, _UBIRIS, _BIOSEC, _MICHE, _INP)
"""The namings that are recognised in anybody's folder."""


@dataclass(frozen=True)
class KnownSet:
    full_count: int
    naming: Naming | None = None
    alias: str | None = None
    """The other name for the same images. Either one's folder serves both."""
    selects: Callable[[dict[str, str]], bool] = lambda _: True
    iris_value: int | None = None
    partly_labelled: bool = False
    """The paper used a part of a larger download, so images without a mask are expected."""
    ignored_folder: str | None = None
    truth: Literal["iris", "pupil", "outlines"] = "iris"
    """What is labelled. A set without iris masks only helps to train `lite`, merged with one that has them."""
    outlines: str | None = None
    """The table of each image's whole pupil and limbus, in the set's folder or beside it."""
    test_names: str | None = None
    """Matches the names of the fixed test images, where no number tells them."""
    ground_truth: str = "the user's own copy, whose origin irismask does not know"

    def includes(self, path: PurePath) -> bool:
        if any(part.lower() == self.ignored_folder for part in path.parts):
            return False
        fields = self.naming.fields(path) if self.naming else None
        return fields is None or self.selects(fields)


_IRISSEG_EP = (
    "IRISSEG-EP (Hofbauer et al. 2014), which excludes pupil and eyelids but not lashes or reflections. "
    "irismask's own figures use masks restored from anti-aliased 224×224 copies"
)
_CASIA_TRUTH = f"{_IRISSEG_EP}, whose origin is inferred"
_CASIA_CIRCLES = "casia4i_circles.csv"
_IITD_TRUTH = f"{_IRISSEG_EP}, nine in ten of them exactly"

KNOWN_SETS = {
    # Jalilian and Uhl
    "casia4i": KnownSet(
        1307,
        _CASIA_INTERVAL,
        alias="casiai3",
        outlines=_CASIA_CIRCLES,
        selects=lambda name: name["side"] in "Rr",
        ground_truth=_CASIA_TRUTH,
    ),
    "iitd": KnownSet(
        1120,
        _IITD,
        alias="iitd1",
        selects=lambda name: int(name["number"]) <= 5,
        ignored_folder="normalized_images",
        ground_truth=_IITD_TRUTH,
    ),
    "notredame": KnownSet(835, _NOTRE_DAME, partly_labelled=True),
    "ubiris": KnownSet(2250, _UBIRIS, partly_labelled=True),
    "casia5a": KnownSet(1880, partly_labelled=True),
    # Bezerra et al.
    "biosec": KnownSet(400, _BIOSEC, partly_labelled=True),
    "casiai3": KnownSet(2639, _CASIA_INTERVAL, alias="casia4i", outlines=_CASIA_CIRCLES, ground_truth=_CASIA_TRUTH),
    "casiat4": KnownSet(1000, _CASIA_THOUSAND, partly_labelled=True),
    "iitd1": KnownSet(2240, _IITD, alias="iitd", ignored_folder="normalized_images", ground_truth=_IITD_TRUTH),
    "nice1": KnownSet(945, iris_value=0),
    "creye": KnownSet(1000, partly_labelled=True),
    "miche": KnownSet(1000, _MICHE, partly_labelled=True),
    # In neither paper
    "oz": KnownSet(206, _OZ, iris_value=2, ground_truth="the iris class of its authors' labels (melihoz/EYEDATASET)"),
    "oz_rendered": KnownSet(445, iris_value=2, ground_truth="the iris class of rendered labels (melihoz/EYEDATASET)"),
    "openeds": KnownSet(296, iris_value=2, test_names=r"b_1\d\d", ground_truth="the iris class of its authors' labels"),
    "meye": KnownSet(1130, truth="pupil"),
    "portrait_eyes": KnownSet(1200, truth="outlines", outlines="ellipses.csv"),
}


def recognise_naming(dataset_name: str, images: list[PurePath]) -> Naming | None:
    """The naming that every one of the images follows, trying that of the set with this name first."""
    known = KNOWN_SETS.get(dataset_name)
    candidates = (known.naming, *SUBJECT_NAMINGS) if known and known.naming else SUBJECT_NAMINGS
    return next((naming for naming in candidates if all(naming.fields(image) is not None for image in images)), None)


def ground_truth_of(dataset_name: str, truth_kind: str = "mask") -> str:
    """Where a set's true masks come from."""
    if truth_kind == "circles":
        return "IRISSEG-CC's circles (Alonso-Fernandez and Bigun)"
    if truth_kind == "box":
        return "the user's own boxes"
    known = KNOWN_SETS.get(dataset_name)
    return known.ground_truth if known else "the masks that came with it"


def family(dataset_name: str) -> str:
    """One name for a set and its alias, whose subjects are the same people."""
    known = KNOWN_SETS.get(dataset_name)
    return min(dataset_name, known.alias) if known and known.alias else dataset_name


_SETS_BY_NAMING = {known.naming: name for name, known in KNOWN_SETS.items() if known.naming in SUBJECT_NAMINGS}


def set_named_in(stem: str) -> str | None:
    """A known set whose subjects' files are named so."""
    return next((name for naming, name in _SETS_BY_NAMING.items() if naming and naming.fields_in(stem)), None)
