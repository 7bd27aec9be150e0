"""Reading masks, however they were saved. In memory a mask is boolean, and true on the iris."""

import re
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor

from irismask.data import circles
from irismask.data.decoding import IMAGE_SUFFIXES, decode, require_within_limit
from irismask.data.frames import Size
from irismask.data.images import pixels_of, to_grey
from irismask.errors import IrisMaskError, UsageError

ARRAY = ".npy"
_COLOURS = ("black", "red", "green", "yellow", "blue", "magenta", "cyan", "white")
_MAX_CLASSES = 16  # More values than this come from compression or smoothing.
_MIN_CONTRAST = 32  # Values closer together than this are class numbers.
_MAX_EDGE_SHARE = 0.15
_MASKS_SEARCHED = 50
_PLATEAU = np.ones((5, 5), np.uint8)


def read_mask(path: Path, iris_value: int | None = None, size: Size | None = None) -> NDArray[np.bool_]:
    """Read ground truth. The iris is the brighter of two tones, unless `iris_value` names its value.

    Circles are drawn at `size`, which is their image's.
    """
    if circles.is_circle_file(path):
        if not (size := size or circles.published_size(path)):
            raise IrisMaskError(f"The size of the image for {path} is unknown. Give a folder with images and circles.")
        return circles.read_circle_mask(path, size)
    levels = _read_levels(path)
    values = _values_in(levels)
    if _has_two_tones(levels, values):
        bright = _brighter_tone(levels, values)
        if iris_value is None:
            if looks_inverted(bright):
                raise IrisMaskError(
                    f"{path} is white along its border, so it looks inverted. "
                    "If the iris is black in your masks, read them with --iris-value 0."
                )
            return bright
        if iris_value in (0, 1, 255) and _is_black_and_white(values):
            return bright if iris_value else ~bright
    if len(values) > _MAX_CLASSES:
        raise IrisMaskError(
            f"{path} holds {len(values)} shades, so its classes cannot be told apart. "
            "Check that it is a mask, and save masks as PNG, with one value for each class."
        )
    if iris_value is None:
        raise IrisMaskError(f"{_describe_classes(path, values)} Name it with --iris-value.")
    return np.asarray(levels == iris_value)


def read_classes(path: Path) -> NDArray[np.uint8] | None:
    """A mask's class numbers. None if it has only two tones."""
    levels = _read_levels(path)
    return None if _has_two_tones(levels, _values_in(levels)) else levels


def read_prediction(path: Path) -> NDArray[np.bool_]:
    """Read a predicted mask, or a probability map cut at one half. White is iris, however much of it there is."""
    levels = _read_levels(path, by_brightest_channel=True)
    values = _values_in(levels)
    if len(values) > _MAX_CLASSES:
        is_grainy = (np.diff(levels.astype(np.int16), 2) != 0).mean() > 0.3
        if is_grainy and ((levels > 40) & (levels < 215)).mean() > 0.5:
            raise IrisMaskError(
                f"{path} is mostly middle tones, as a photograph is. Give the folder of predicted masks."
            )
        return levels > 127
    if not _has_two_tones(levels, values):
        raise IrisMaskError(f"{_describe_classes(path, values)} Save predictions with a white iris on black.")
    return _brighter_tone(levels, values)


def mask_picture(mask: NDArray[np.bool_]) -> NDArray[np.uint8]:
    return np.asarray(mask * np.uint8(255), np.uint8)


def looks_inverted(mask: NDArray[np.bool_]) -> bool:
    """An iris is round, so even a close crop leaves most of the border to the background."""
    return bool(np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]]).mean() > 2 / 3)


def iris_level(iris_value: int | str | None, masks: Iterable[Path]) -> int | None:
    """The value that masks are read by, for a number, or for a colour as in green, 0,255,0 or #00ff00."""
    if iris_value is None or re.fullmatch(r"\s*[-+]?\d+\s*", str(iris_value)):
        if iris_value is not None and not 0 <= int(iris_value) <= 255:
            raise UsageError(f"--iris-value is {iris_value}, but masks are read as values from 0 to 255 (white).")
        return None if iris_value is None else int(iris_value)
    text = str(iris_value).strip("() ").lower()
    try:
        exact = ImageColor.getrgb(f"rgb({text})" if "," in text else text)[:3]
    except ValueError:
        raise UsageError(
            f"--iris-value is {iris_value!r}. Give a number, or a colour: green, 0,255,0 or #00ff00."
        ) from None
    for path in islice((path for path in masks if path.suffix.lower() in IMAGE_SUFFIXES), _MASKS_SEARCHED):
        colours = _colours_of(path)
        found = [level for level, colour in colours.items() if colour == exact]
        if len(found := found or [level for level, colour in colours.items() if _hue(colour) == text]) == 1:
            return found[0]
    raise UsageError(
        f"--iris-value is {iris_value}, but the masks have no one class of that colour. Leave it out to see theirs."
    )


def _colours_of(path: Path) -> dict[int, tuple[int, ...]]:
    """Each value's colour."""
    colours, levels = np.array(decode(path).convert("RGB")), _read_levels(path)
    found = {value: colours[levels == value] for value in _values_in(levels)[: _MAX_CLASSES + 1]}
    return {value: tuple(pixels[0].tolist()) for value, pixels in found.items()}


def _hue(colour: tuple[int, ...]) -> str:
    """Nothing for a grey or a mixed colour."""
    if (
        max(colour) < 64
        or 0 < min(colour) == max(colour) < 255
        or any(0.4 < each / max(colour) < 0.7 for each in colour)
    ):
        return "black" * (max(colour) == 0)
    red, green, blue = (each > max(colour) / 2 for each in colour)
    return _COLOURS[red + 2 * green + 4 * blue]


def _read_array(path: Path) -> NDArray[np.uint8]:
    """Mapped, so that a false header allocates nothing. Pickles are never loaded."""
    try:
        array = np.squeeze(np.load(path, mmap_mode="r", allow_pickle=False))
    except (OSError, ValueError, EOFError, TypeError) as error:
        raise IrisMaskError(f"{path} is not a plain array ({error}). Save class numbers with numpy.save.") from error
    require_within_limit(array.size, path)
    if array.ndim != 2 or array.dtype.kind not in "buif" or not np.isin(array, range(256)).all():
        raise IrisMaskError(f"{path} is {array.shape} of {array.dtype}. Save H×W class numbers from 0 to 255.")
    return np.array(array, np.uint8)


def _read_levels(path: Path, *, by_brightest_channel: bool = False) -> NDArray[np.uint8]:
    if path.suffix.lower() == ARRAY:
        return _read_array(path)
    picture = decode(path)
    if picture.mode == "P" and _numbers_classes(picture):
        return np.array(picture)
    pixels = pixels_of(picture, path)
    levels = to_grey(pixels)
    if pixels.ndim == 3 and by_brightest_channel and len(_values_in(levels)) > _MAX_CLASSES:
        levels = pixels.max(axis=2)
    elif (
        pixels.ndim == 3
        and len(picture.getcolors(_MAX_CLASSES) or ()) > len(_values_in(levels))
        and picture.mode == "RGB"
    ):
        raise IrisMaskError(f"{path} has two colours of one brightness. Save it with a palette, or change one of them.")
    return _without_transparent_parts(levels, picture) if picture.has_transparency_data else levels


def _numbers_classes(picture: Image.Image) -> bool:
    """Labelling tools number the classes from a dark 0, and use the palette only to show them in colour."""
    palette = np.array(picture.getpalette()).reshape(-1, 3)
    brightness = palette.sum(axis=1)
    used = np.array(picture.histogram()[: len(palette)]) > 0
    return bool(np.ptp(palette, axis=1).any() and (brightness[used] >= brightness[0]).all())


def _without_transparent_parts(levels: NDArray[np.uint8], picture: Image.Image) -> NDArray[np.uint8]:
    alpha = np.array(picture.convert("RGBA").getchannel("A"))
    opaque = alpha > alpha.max() // 2
    if opaque.all():
        return levels
    shown = levels * opaque
    return shown if shown.any() else alpha


def _values_in(levels: NDArray[np.uint8]) -> list[int]:
    return [int(value) for value in np.flatnonzero(cv2.calcHist([levels], [0], None, [256], [0, 256]))]


def _has_two_tones(levels: NDArray[np.uint8], values: list[int]) -> bool:
    """Ringing and smoothing put other values only along edges, while a third class fills an area."""
    if len(values) <= 2:
        return True
    low, high = values[0], values[-1]
    if high - low < _MIN_CONTRAST:
        return False
    is_lossy = len(values) > _MAX_CLASSES or {low + 1, high - 1} <= set(values)
    margin = (high - low) // 4 if is_lossy else 0
    between = (levels > low + margin) & (levels < high - margin)
    flat = cv2.morphologyEx(levels, cv2.MORPH_GRADIENT, _PLATEAU) == 0
    return bool(between.mean() < _MAX_EDGE_SHARE and not (between & flat).any())


def _brighter_tone(levels: NDArray[np.uint8], values: list[int]) -> NDArray[np.bool_]:
    if len(values) == 1:
        return np.full(levels.shape, values[0] == 1 or values[0] > 127)
    return levels > (values[0] + values[-1]) // 2


def _is_black_and_white(values: list[int]) -> bool:
    return values[-1] <= 1 or values == [255] or (values[0] == 0 and values[-1] == 255)


def _describe_classes(path: Path, values: list[int]) -> str:
    colours = {} if path.suffix.lower() == ARRAY else _colours_of(path)
    classes = f"the values {', '.join(map(str, values))}"
    if any(len(set(colour)) > 1 for colour in colours.values()):
        classes = ", ".join(f"{_hue(colour)} {colour} as {value}".strip() for value, colour in colours.items())
    return f"{path} holds {classes}, so the iris could be any of them."
