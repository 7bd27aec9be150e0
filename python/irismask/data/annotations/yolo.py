"""YOLO's text files: a line for each box or polygon, in shares of the image. Another file names the classes."""

import os
from collections.abc import Mapping
from pathlib import Path, PurePath
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from irismask.data.annotations.regions import IRIS, Shape, part_named, require_iris_class
from irismask.data.frames import Box, Size
from irismask.data.manifests import SIDES
from irismask.data.pairing import pair
from irismask.data.text import read_lines, typed_path
from irismask.errors import IrisMaskError
from irismask.files import kept_until_changed

SUFFIX = ".txt"
YAML = (".yaml", ".yml")
_YAML_NAMES = ("data.yaml", "data.yml", "dataset.yaml")
_SUBSETS = ("test", "val", "train")
_ROUNDING = 0.01  # Tools let a shape at the image's edge overshoot a little.
_LEAST_POLYGON_FIELDS = 7


def is_yolo_file(path: PurePath) -> bool:
    return path.suffix.lower() == SUFFIX


def holds_boxes(path: Path) -> bool:
    """Or nothing, which reads as no iris either way."""
    return is_yolo_file(path) and all(len(fields) < _LEAST_POLYGON_FIELDS for _, fields in _lines(path))


def names_file(labels: Path) -> Path | None:
    """Beside the label file, or as far above it as train/labels/ and labels/train/ put the dataset's folder."""
    return _nearest(labels, (*_YAML_NAMES, "classes.txt", "obj.names"))


def folder_described_by(path: Path) -> Path:
    """The dataset's folder for its YAML file, and any other path as it is."""
    if path.suffix not in YAML:
        return path
    used = _nearest(path, _YAML_NAMES)
    if not used or _description(used) != _description(path):
        fault = f"{used} would be read in its place" if used else "it names no classes"
        raise IrisMaskError(f"{path} cannot be used: {fault}. Save the set's classes and split as data.yaml.")
    return path.parent


def _nearest(labels: Path, usual_names: tuple[str, ...]) -> Path | None:
    """Ultralytics lets the YAML file have any name. Such a one counts only within the set's own folder."""
    above = [folder.name.lower() for folder in labels.parents[:3]]
    top = above.index("labels") + 1 if "labels" in above else 0
    top += top < len(above) and above[top] in SIDES
    for level, folder in enumerate(labels.parents[:4]):
        if usual := next(filter(Path.is_file, (folder / name for name in usual_names)), None):
            return usual
        if level <= top and (found := [path for path in _yaml_files(folder) if "names" in _read_yaml(path)]):
            if any(_description(other) != _description(found[0]) for other in found):
                raise IrisMaskError(f"The YAML files in {folder} differ. Call the one to use data.yaml.")
            return found[0]
    return None


def _description(path: Path) -> list[object]:
    return [_read_yaml(path).get(key) for key in ("names", *_SUBSETS)]


@kept_until_changed
def _yaml_files(folder: Path) -> list[Path]:
    return sorted(path for suffix in YAML for path in folder.glob(f"[!.]*{suffix}") if path.is_file())


@kept_until_changed
def _read_yaml(path: Path) -> dict[Any, Any]:
    """Empty if it is no mapping."""
    import yaml

    try:
        content = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError, OSError:
        return {}
    return content if isinstance(content, dict) else {}


def subsets(labels: Mapping[Path, Path]) -> dict[Path, str]:
    """Under which of train, val and test the YAML file puts each image, by its folder or in a list of paths."""
    first = next(iter(labels.values()), None)
    if not (first and is_yolo_file(first) and (path := _nearest(first, _YAML_NAMES))):
        return {}
    found: dict[Path, str] = {}
    images = {PurePath(os.path.relpath(image, path.parent)): image for image in labels}
    # Sets without held-out images repeat their training images under the other two.
    for subset in _SUBSETS:
        stated = _read_yaml(path).get(subset) or []
        for text in stated if isinstance(stated, list) else [stated]:
            parts = typed_path(str(text)).parts
            # It is often written for another machine, or from a folder further down.
            ends = (path.parent.joinpath(*parts[start:]) for start in range(len(parts)) if ".." not in parts[start:])
            place = next((end for end in ends if end.is_relative_to(path.parent) and end.exists()), None)
            if place and place.is_file():
                listed = [typed_path(line.strip()) for line in read_lines(place) if line.strip()]
                found |= {images[name]: subset for name in pair(listed, list(images)).values()}
            elif place:
                found |= {image: subset for image in labels if place in image.parents}
    return found


def class_names(labels: Path) -> dict[int, str]:
    return _read_names(path) if (path := names_file(labels)) else {}


def named_iris_class(labels: Path) -> int | None:
    return next((number for number, name in class_names(labels).items() if part_named(name) == IRIS), None)


@kept_until_changed
def _read_names(path: Path) -> dict[int, str]:
    if path.suffix not in YAML:
        return dict(enumerate(map(str.strip, read_lines(path))))
    try:
        names = _read_yaml(path)["names"]
        return {int(number): str(name) for number, name in (enumerate(names) if type(names) is list else names.items())}
    except (LookupError, TypeError, ValueError, AttributeError) as error:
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
