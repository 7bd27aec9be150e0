"""YOLO's text files: a line for each box or polygon, in shares of the image. Another file names the classes."""

from pathlib import Path, PurePath

import cv2
import numpy as np
from numpy.typing import NDArray

from irismask.data.annotations.regions import IRIS, Shape, part_named, require_iris_class
from irismask.data.frames import Box, Size
from irismask.data.text import read_lines
from irismask.errors import IrisMaskError
from irismask.files import kept_until_changed

SUFFIX = ".txt"
NAME_FILES = ("data.yaml", "data.yml", "dataset.yaml", "classes.txt", "obj.names")
_ROUNDING = 0.01  # Tools let a shape at the image's edge overshoot a little.
_LEAST_POLYGON_FIELDS = 7


def is_yolo_file(path: PurePath) -> bool:
    return path.suffix.lower() == SUFFIX


def holds_boxes(path: Path) -> bool:
    """Or nothing, which reads as no iris either way."""
    return is_yolo_file(path) and all(len(fields) < _LEAST_POLYGON_FIELDS for _, fields in _lines(path))


def names_file(labels: Path) -> Path | None:
    """Beside the label file, or as far above it as train/labels/ and labels/train/ put the dataset's folder."""
    return next(filter(Path.is_file, (folder / name for folder in labels.parents[:4] for name in NAME_FILES)), None)


def class_names(labels: Path) -> dict[int, str]:
    return _read_names(path) if (path := names_file(labels)) else {}


def named_iris_class(labels: Path) -> int | None:
    return next((number for number, name in class_names(labels).items() if part_named(name) == IRIS), None)


@kept_until_changed
def _read_names(path: Path) -> dict[int, str]:
    if path.suffix not in (".yaml", ".yml"):
        return dict(enumerate(map(str.strip, read_lines(path))))
    import yaml

    try:
        names = yaml.safe_load(path.read_bytes())["names"]
        return {int(number): str(name) for number, name in (enumerate(names) if type(names) is list else names.items())}
    except (yaml.YAMLError, LookupError, TypeError, ValueError, AttributeError) as error:
        raise IrisMaskError(
            f"{path} does not give the classes' names. Write, in UTF-8: names: [iris, pupil]"
        ) from error


def read_shapes(path: Path, size: Size, iris_value: int | None) -> list[Shape]:
    """Polygons are filled as Ultralytics fills them, with their outlines."""
    names, shapes = class_names(path), []
    if names:
        require_iris_class(names, names_file(path) or path, iris_value)
    for place, fields in _lines(path):
        number, shares = _parse(place, fields)
        if number and not names and iris_value is None:
            raise IrisMaskError(
                f"{place}, has the class {number}. Name the classes in data.yaml, or give --iris-value."
            )
        if len(fields) < _LEAST_POLYGON_FIELDS:
            raise IrisMaskError(f"{place}, is a box among polygons. Draw it as a polygon, or remove it.")
        region = np.zeros((size.height, size.width), np.uint8)
        cv2.fillPoly(region, [np.rint(shares.reshape(-1, 2) * size).astype(np.int32)], (1,))
        shapes.append(Shape(names.get(number, "") if names else IRIS, number, region.view(bool)))
    return shapes or [Shape("", None, np.zeros(size[::-1], bool))]


def read_box_mask(path: Path, size: Size, iris_class: int | None = None) -> NDArray[np.bool_]:
    """The filled box. A file without one means no iris."""
    found = set()
    for place, fields in _lines(path):
        number, shares = _parse(place, fields)
        if len(shares) != 4 or not (box := Box.from_shares(shares, size)):
            raise _not_a_shape(place)
        found.add((number, box))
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


def _lines(path: Path) -> list[tuple[str, list[str]]]:
    numbered = enumerate((line.partition("#")[0].split() for line in read_lines(path)), start=1)
    return [(f"{path}, line {number}", fields) for number, fields in numbered if fields]


def _parse(place: str, fields: list[str]) -> tuple[int, NDArray[np.float64]]:
    try:
        numbers = np.array([field.replace(",", ".") for field in fields], np.float64)
    except ValueError:
        raise _not_a_shape(place) from None
    if len(numbers) % 2 == 0 or not numbers[0].is_integer() or not (abs(numbers[1:] - 0.5) <= 0.5 + _ROUNDING).all():
        raise _not_a_shape(place)
    return int(numbers[0]), numbers[1:]


def _not_a_shape(place: str) -> IrisMaskError:
    return IrisMaskError(
        f"{place}, is not a box or a polygon. Write the class, then as shares of the image the centre's x and y, the "
        "width and the height, or else each corner's x and y. Save it in UTF-8, as in: 0 0.5 0.45 0.3 0.25"
    )
