"""A mask for each class: a_iris.png beside a_pupil.png, or iris/a.png and pupil/a.png."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePath

from irismask.data.annotations.regions import IRIS, PUPIL, SCLERA, Shape
from irismask.data.masks import read_mask

_PARTS = f"{IRIS}|{PUPIL}|{SCLERA}"
_IN_NAME = re.compile(rf"[ _.-]({_PARTS})(?=(?:[ _.-](?:mask|label|gt))?\.\w+$)", re.IGNORECASE)
_AS_FOLDER = re.compile(rf"(?:^|(?<=/))(?:masks?[ _-])?({_PARTS})(?:[ _-]masks?)?/(?=(?:[^/]+/)?[^/]+$)", re.IGNORECASE)


def split_by_class(pictures: Sequence[PurePath]) -> tuple[list[PurePath], dict[PurePath, PurePath]]:
    """The other pictures, and the iris's masks by their paths without that word. Folders count only beside pupil/."""
    for pattern, needed in ((_IN_NAME, IRIS), (_AS_FOLDER, PUPIL)):
        matches = {picture: pattern.search(picture.as_posix()) for picture in pictures}
        parts = {picture: match[1].lower() for picture, match in matches.items() if match}
        if needed in parts.values():
            irises = {PurePath(pattern.sub("", each.as_posix())): each for each, part in parts.items() if part == IRIS}
            return [picture for picture in pictures if picture not in parts], irises
    return list(pictures), {}


def other_classes(iris: Path) -> Iterator[tuple[str, Path]]:
    text = iris.as_posix()
    match = IRIS in text.lower() and (_IN_NAME.search(text) or _AS_FOLDER.search(text))
    if match and match[1].lower() == IRIS:
        for part in (PUPIL, SCLERA):
            spelled = part.upper() if match[1].isupper() else part.title() if match[1].istitle() else part
            if os.path.isfile(path := Path(text[: match.start(1)] + spelled + text[match.end(1) :])):  # noqa: PTH113
                yield part, path


def read_shapes(iris: Path, iris_value: int | None) -> list[Shape]:
    return [Shape(part, None, read_mask(path, iris_value)) for part, path in ((IRIS, iris), *other_classes(iris))]
