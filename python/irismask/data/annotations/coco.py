"""COCO's JSON: one file for many images, with polygons or run lengths. Polygons are filled by COCO's own library."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from irismask.data.annotations.json_files import as_format, has_keys, read_json
from irismask.data.annotations.regions import CUT_OUT, IRIS, PUPIL, Region, Shape, part_named, require_iris_class
from irismask.data.decoding import require_within_limit
from irismask.data.frames import Size
from irismask.data.pairing import name_some
from irismask.data.text import composed, typed_path
from irismask.errors import IrisMaskError
from irismask.files import kept_until_changed


@dataclass(frozen=True)
class CocoImage:
    name: PurePath
    size: Size
    source: str
    """Where the image was when irismask exported it."""
    annotations: list[Any]


def is_coco(path: Path) -> bool:
    return has_keys(path, "images", "annotations")


@kept_until_changed
def _images_by_name(path: Path) -> dict[str, list[CocoImage]]:
    content, drawn, images = read_json(path), defaultdict(list), defaultdict(list)
    with as_format(path, "COCO"):
        for annotation in content["annotations"]:
            drawn[annotation["image_id"]].append(annotation)
        for each in content["images"]:
            if each["width"] is None and not drawn[each["id"]]:  # Label Studio lists so what nobody has labelled.
                continue
            name, size = typed_path(each["file_name"]), Size(int(each["width"]), int(each["height"]))
            require_within_limit(abs(size.width * size.height), f"{name} in {path}")
            images[composed(name.name)].append(CocoImage(name, size, str(each.get("path", "")), drawn[each["id"]]))
    return dict(images)


def listed_images(path: Path) -> list[CocoImage]:
    return [image for namesakes in _images_by_name(path).values() for image in namesakes]


def locate_images(path: Path, pictures: Iterable[Path], *, required: bool = True) -> list[Path]:
    """Each listed image among the pictures: tools list it from the file's folder, from images/, or from elsewhere."""
    by_name, found, missing = defaultdict(list), [], []
    for picture in pictures:
        by_name[composed(picture.name)].append(picture)
    for image in listed_images(path):

        def fit(picture: Path, name: PurePath = image.name) -> tuple[int, bool, bool, int]:
            in_subset = any(part.lower() in path.stem.lower().split("_") for part in picture.parts[-3:-1])
            return _shared_end(name, picture), picture.is_relative_to(path.parent), in_subset, -len(picture.parts)

        source = Path(image.source)
        ranked = sorted(by_name[composed(image.name.name)], key=fit, reverse=True)
        if source.is_absolute() and source.is_file() and (not ranked or source in ranked or path.parent.name == "coco"):
            ranked = [source]
        if len(ranked) > 1 and fit(ranked[0]) == fit(ranked[1]):
            raise IrisMaskError(f"{path} lists {image.name}, which could be {ranked[0]} or {ranked[1]}. Move one away.")
        found.append(ranked[0] if ranked else path.parent / image.name)
        missing += [image.name] * (not ranked)
    if missing and required:
        raise IrisMaskError(f"{path} lists {name_some(missing)}, not found. Put the images into its folder.")
    return found


def find_image(path: Path, image: PurePath) -> CocoImage:
    def fit(each: CocoImage) -> tuple[bool, int, int]:
        return each.source == str(image), _shared_end(each.name, image), -len(each.name.parts)

    if not (namesakes := _images_by_name(path).get(composed(image.name))):
        raise IrisMaskError(f"{path} does not list {image}. Export the labels again.")
    return max(namesakes, key=fit)


@kept_until_changed
def _class_names(path: Path) -> dict[int, str]:
    """Roboflow adds an unused class above the others, which is named after the project, as in iris-segmentation."""
    content = read_json(path)
    used = {int(each["category_id"]) for each in content["annotations"]}
    above = {each.get("supercategory") for each in content["categories"]}
    return {
        int(each["id"]): str(each["name"])
        for each in content["categories"]
        if int(each["id"]) in used or not (each["name"] in above and each.get("supercategory") == "none")
    }


def read_shapes(path: Path, image: PurePath, iris_value: int | None) -> list[Shape]:
    listed, shapes = find_image(path, image), []
    with as_format(path, "COCO"):
        names = _class_names(path)
        require_iris_class(names, path, iris_value)
        for each in listed.annotations:
            number = int(each["category_id"])
            if each.get("segmentation"):
                shapes.append(Shape(names[number], number, draw(each["segmentation"], listed.size)))
            elif number == iris_value or part_named(names[number]) in (IRIS, PUPIL, CUT_OUT):
                raise IrisMaskError(f"{path} has only a box for {names[number]} in {listed.name}. Export polygons.")
    return shapes or [Shape("", None, np.zeros(listed.size[::-1], bool))]


def draw(segmentation: Sequence[Sequence[float]] | dict[str, Any], size: Size) -> Region:
    """The library trusts its input, so coordinates are checked and run lengths are expanded here."""
    from pycocotools import mask as codec

    width, height = size
    if isinstance(segmentation, dict):
        counts = segmentation["counts"]
        counts = _expand(counts) if isinstance(counts, str) else list(map(int, counts))
        if list(segmentation["size"]) != [height, width] or sum(counts) != width * height or min(counts) < 0:
            raise ValueError("its run lengths do not fill the image")
        return np.repeat(np.arange(len(counts)) % 2 == 1, counts).reshape(width, height).T
    polygons = [np.asarray(polygon, float).reshape(-1, 2) for polygon in segmentation]
    if not all((np.abs(polygon) <= 4 * max(size)).all() for polygon in polygons):
        raise ValueError("a polygon lies far outside the image")
    if not (flat := [polygon.ravel().tolist() for polygon in polygons if len(polygon) > 2]):
        return np.zeros((height, width), bool)
    return draw(
        {"size": [height, width], "counts": codec.merge(codec.frPyObjects(flat, height, width))["counts"].decode()},
        size,
    )


def _expand(text: str) -> list[int]:
    """Five bits a character, lowest first, with a sixth that says more follow. Later runs are differences."""
    counts: list[int] = []
    value = shift = 0
    for code in text.encode("ascii"):
        value, shift = value | (code - 48 & 31) << shift, shift + 5
        if not code - 48 & 32:
            value -= (1 << shift) * bool(code - 48 & 16)
            counts.append(value + (counts[-2] if len(counts) > 2 else 0))
            value = shift = 0
    return counts


def _shared_end(one: PurePath, other: PurePath) -> int:
    same = [composed(a) == composed(b) for a, b in zip(reversed(one.parts), reversed(other.parts), strict=False)]
    return [*same, False].index(False)
