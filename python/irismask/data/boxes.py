"""Boxes as labels, in Darknet's text files, which labelling tools export as "YOLO format"."""

from pathlib import Path, PurePath

import numpy as np
from numpy.typing import NDArray

from irismask.data.frames import Box, Size
from irismask.data.text import read_lines
from irismask.errors import IrisMaskError

SUFFIX = ".txt"
_ROUNDING = 0.01  # Tools let a box at the image's edge overshoot a little.


def is_box_file(path: PurePath) -> bool:
    return path.suffix.lower() == SUFFIX


def named_iris_class(folder: Path, labels: Path) -> int | None:
    """The number of the class "iris", if a labelling tool has left its class names in either folder."""
    for path in (place / name for place in (labels, folder) for name in ("classes.txt", "obj.names")):
        if path.is_file() and "iris" in (names := [line.strip().lower() for line in read_lines(path)]):
            return names.index("iris")
    return None


def read_box_mask(path: Path, size: Size, iris_class: int | None = None) -> NDArray[np.bool_]:
    """The filled box. A file without one means no iris."""
    found = {
        _parse(f"{path}, line {number}", fields, size)
        for number, line in enumerate(read_lines(path), start=1)
        if (fields := line.partition("#")[0].split())
    }
    classes = sorted({number for number, _ in found})
    if iris_class is None and len(classes) > 1:
        raise IrisMaskError(
            f"{path} holds boxes of the classes {', '.join(map(str, classes))}, so the iris could be any of them. "
            "Name it with --iris-value."
        )
    irises = [box for number, box in found if iris_class in (None, number)]
    if len(irises) > 1:
        raise IrisMaskError(f"{path} holds {len(irises)} boxes for the iris. Crop each image to one eye, with one box.")
    mask = np.zeros((size.height, size.width), np.bool_)
    if irises:
        mask[irises[0].window] = True
    return mask


def _parse(place: str, fields: list[str], size: Size) -> tuple[int, Box]:
    try:
        numbers = np.array([field.replace(",", ".") for field in fields], np.float64)
    except ValueError:
        numbers = np.zeros(0)
    is_valid = len(numbers) == 5 and numbers[0].is_integer() and (abs(numbers[1:] - 0.5) <= 0.5 + _ROUNDING).all()
    if not is_valid or not (box := Box.from_shares(numbers[1:], size)):
        raise IrisMaskError(
            f"{place}, is not a box. Write the class, then the centre's x and y, the width and the height as shares "
            "of the image, and save it in UTF-8, as in: 0 0.5 0.45 0.3 0.25"
        )
    return int(numbers[0]), box
