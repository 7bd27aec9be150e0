"""Results as 8-bit pictures."""

import io
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from irismask.data.images import write_png
from irismask.data.masks import mask_picture
from irismask.geometry.shapes import Points, full_turn
from irismask.inference.eye import Eye
from irismask.inference.result import Result

MASKS, PROBABILITY, UNCERTAINTY = "masks", "probability", "uncertainty"
UNROLLED, UNROLLED_MASKS, OVERLAYS = "unrolled", "unrolled_masks", "overlays"
USABLE, CLASSES = "usable", "classes"
_FALSE_POSITIVE, _FALSE_NEGATIVE, _IRIS = (0, 255, 0), (255, 0, 0), (90, 150, 255)
_PUPIL, _LIMBUS, _LID = (255, 210, 0), (0, 230, 120), (255, 90, 160)
_UNUSABLE = (255, 70, 40)
_CLASS_COLOURS = ((0, 0, 0), (235, 235, 235), _IRIS, _PUPIL, _UNUSABLE)
_SUBPIXEL_BITS = 4


def pictures_of(
    result: Result, *, maps: bool = False, usable: bool = False, overlays: bool = False
) -> Iterator[tuple[str, NDArray[np.uint8]]]:
    """The mask and the other pictures that were asked for and exist, each with the name of its folder."""
    yield MASKS, mask_picture(result.mask)
    if maps:
        yield PROBABILITY, _to_bytes(result.probability)
    if maps and result.uncertainty is not None:
        # A probability's standard deviation is at most one half.
        yield UNCERTAINTY, _to_bytes(2 * np.sqrt(result.uncertainty))
    if usable:
        yield USABLE, mask_picture(result.usable)
    if overlays:
        yield OVERLAYS, overlay(result)


def unrolled_pictures(eye: Eye) -> Iterator[tuple[str, NDArray[np.uint8]]]:
    if eye.unrolled:
        yield UNROLLED, eye.unrolled.texture
        yield UNROLLED_MASKS, mask_picture(eye.unrolled.mask)


def classes_png(result: Result) -> bytes:
    """Class numbers, which a palette shows in colour: 1 sclera, 2 usable iris, 3 pupil, 4 lashes and reflections."""
    classes = np.zeros(result.mask.shape, np.uint8) if result.opening is None else result.opening.astype(np.uint8)
    for eye in result.eyes:
        classes[eye.visible_pupil] = 3
    classes[result.mask] = 4
    classes[result.usable] = 2
    picture, content = Image.fromarray(classes), io.BytesIO()
    picture.putpalette([level for colour in _CLASS_COLOURS for level in colour])
    picture.save(content, "PNG")
    return content.getvalue()


def write_result(folder: Path, name: Path, result: Result, *, maps: bool) -> None:
    for kind, picture in pictures_of(result, maps=maps):
        write_png(folder / kind / name, picture)


def overlay(result: Result) -> NDArray[np.uint8]:
    """The image in RGB: the usable iris tinted blue and the rest red, the limbus green, pupil yellow and lids pink."""
    picture = _tinted(result.image, result.usable)
    covered = result.mask & ~result.usable
    picture[covered] = 0.6 * picture[covered] + 0.4 * np.array(_UNUSABLE)
    for eye in result.eyes:
        _draw_boundaries(picture, eye)
    return picture


def _draw_boundaries(picture: NDArray[np.uint8], eye: Eye) -> None:
    limbus, pupil = eye.boundaries.limbus, eye.boundaries.pupil
    thickness = max(1, round(limbus.major / 120))

    def draw(points: Points, colour: tuple[int, int, int], *, closed: bool) -> None:
        fixed = np.rint(points * (1 << _SUBPIXEL_BITS)).astype(np.int32)
        cv2.polylines(picture, [fixed], closed, colour, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)

    for lid in filter(None, eye.lids):
        draw(lid.points(limbus.x + limbus.half_extent[0] * np.linspace(-1, 1, 41)), _LID, closed=False)
    draw(limbus.points(full_turn(180)), _LIMBUS, closed=True)
    if pupil:
        draw(pupil.points(full_turn(180)), _PUPIL, closed=True)


def error_overlay(
    image: NDArray[np.uint8], predicted: NDArray[np.bool_], truth: NDArray[np.bool_]
) -> NDArray[np.uint8]:
    """The image in RGB, with false positives green, false negatives red, and the agreed iris tinted blue."""
    picture = _tinted(image, predicted & truth)
    picture[predicted & ~truth] = _FALSE_POSITIVE
    picture[truth & ~predicted] = _FALSE_NEGATIVE
    return picture


def _tinted(image: NDArray[np.uint8], region: NDArray[np.bool_]) -> NDArray[np.uint8]:
    picture = np.dstack([image] * 3) if image.ndim == 2 else image.copy()
    picture[region] = 0.75 * picture[region] + 0.25 * np.array(_IRIS)
    return picture


def _to_bytes(fractions: NDArray[np.float32]) -> NDArray[np.uint8]:
    return np.asarray(np.rint(fractions * np.float32(255)), np.uint8)
