"""LabelMe's JSON: a file for each image. Its shapes are drawn as LabelMe draws them, with their outlines."""

import base64
import math
from pathlib import Path, PurePath
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from irismask.data.annotations.json_files import as_format, has_keys, read_json
from irismask.data.annotations.regions import Region, Shape, part_named
from irismask.data.decoding import require_within_limit
from irismask.data.frames import Box, Size, cut_out
from irismask.data.images import as_image, to_grey
from irismask.data.text import typed_path
from irismask.errors import IrisMaskError

_AREAS = ("polygon", "circle", "rectangle", "oriented_rectangle", "mask")


def is_labelme(path: Path) -> bool:
    return has_keys(path, "shapes", "imageWidth", "imageHeight")


def image_name(path: Path) -> PurePath:
    return typed_path(str(read_json(path).get("imagePath") or path.stem))


def stated_size(path: Path) -> Size:
    with as_format(path, "LabelMe"):
        size = Size(*(int(read_json(path)[side]) for side in ("imageWidth", "imageHeight")))
    require_within_limit(abs(size.width * size.height), path)
    return size


def read_shapes(path: Path) -> list[Shape]:
    size, shapes = stated_size(path), []
    with as_format(path, "LabelMe"):
        for each in read_json(path)["shapes"]:
            name, kind = str(each["label"]), each.get("shape_type") or "polygon"
            if kind in _AREAS:
                shapes.append(Shape(name, None, _draw(kind, each, size)))
            elif part_named(name) and kind != "point":  # A point marks a centre.
                raise IrisMaskError(f"{path} has a {kind} for {name}, which encloses nothing. Draw a polygon.")
    return shapes or [Shape("", None, np.zeros(size[::-1], bool))]


def _draw(kind: str, shape: dict[str, Any], size: Size) -> Region:
    points = [(float(x), float(y)) for x, y in shape["points"]]
    if not all(abs(value) <= 4 * max(size) for point in points for value in point):
        raise ValueError("a shape lies far outside the image")
    (x, y), picture = points[0], Image.new("1", size)
    if kind == "mask":
        return cut_out(to_grey(as_image(base64.b64decode(shape["mask"]))) > 0, Box(-int(x), -int(y), *size))
    if kind == "circle":
        radius = math.dist(*points)
        ImageDraw.Draw(picture).ellipse((x - radius, y - radius, x + radius, y + radius), fill=1, outline=1)
    elif kind == "rectangle":
        ImageDraw.Draw(picture).rectangle([*np.min(points, 0), *np.max(points, 0)], fill=1, outline=1)
    else:
        ImageDraw.Draw(picture).polygon(points, fill=1, outline=1)
    return np.asarray(picture, bool)
