"""Results as 8-bit pictures."""

import io
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from irismask.data.images import encode
from irismask.data.mask_png import encode_mask
from irismask.data.segmented import CLAIMED_BY_MARK
from irismask.files import write_bytes
from irismask.inference.eye import Eye
from irismask.inference.overlay import IRIS, PUPIL, UNUSABLE, in_colour, tint
from irismask.inference.result import Result

MASKS, PROBABILITY, UNCERTAINTY = CLAIMED_BY_MARK
UNROLLED, UNROLLED_MASKS, OVERLAYS = "unrolled", "unrolled_masks", "overlays"
USABLE, CLASSES = "usable", "classes"
_FALSE_POSITIVE, _FALSE_NEGATIVE = (0, 255, 0), (255, 0, 0)
_CLASS_COLOURS = ((0, 0, 0), (235, 235, 235), IRIS, PUPIL, UNUSABLE)


def pictures_of(
    result: Result, *, masks: bool = True, maps: bool = False, usable: bool = False, overlays: bool = False
) -> Iterator[tuple[str, bytes]]:
    """The PNGs that were asked for and exist, each with the name of its folder."""
    if masks:
        yield MASKS, encode_mask(result.mask)
    if maps:
        yield PROBABILITY, _encode_shares(result.probability)
    if maps and result.uncertainty is not None:
        # A probability's standard deviation is at most one half.
        yield UNCERTAINTY, _encode_shares(2 * np.sqrt(result.uncertainty))
    if usable:
        yield USABLE, encode_mask(result.usable)
    if overlays:
        yield OVERLAYS, encode(result.overlay(), ".png")


def unrolled_pictures(eye: Eye) -> Iterator[tuple[str, bytes]]:
    if eye.unrolled:
        yield UNROLLED, encode(eye.unrolled.texture, ".png")
        yield UNROLLED_MASKS, encode_mask(eye.unrolled.mask)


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
        write_bytes(folder / kind / name, picture)


def error_overlay(
    image: NDArray[np.uint8], predicted: NDArray[np.bool_], truth: NDArray[np.bool_]
) -> NDArray[np.uint8]:
    """The image in RGB, with false positives green, false negatives red, and the agreed iris tinted blue."""
    tint(picture := in_colour(image), predicted & truth, IRIS)
    picture[predicted & ~truth] = _FALSE_POSITIVE
    picture[truth & ~predicted] = _FALSE_NEGATIVE
    return picture


def _encode_shares(fractions: NDArray[np.float32]) -> bytes:
    return encode(np.asarray(np.rint(fractions * np.float32(255)), np.uint8), ".png")
