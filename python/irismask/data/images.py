"""Finding, reading and writing pictures. In memory a picture is uint8: H×W if grey, H×W×3 RGB otherwise."""

import re
from collections.abc import Container
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageOps

from irismask.data.decoding import IMAGE_SUFFIXES, decode, require_within_limit, unreadable
from irismask.data.depth import depth_of, to_eight_bits
from irismask.errors import IrisMaskError
from irismask.files import digest, file_digest, kept_until_changed, walk, write_bytes

_shared_file_digest = kept_until_changed(file_digest)


def read_image(path: Path) -> NDArray[np.uint8]:
    """The same picture gives the same array, whatever its format, depth and orientation tag."""
    return pixels_of(decode(path), path)


def content_digest(path: Path) -> str:
    try:
        # One COCO file holds the labels of all its images.
        return _shared_file_digest(path) if path.suffix == ".json" else file_digest(path)
    except OSError as error:
        raise unreadable(path, error) from error


def pixel_digest(image: NDArray[np.uint8]) -> str:
    """No lossless conversion changes it."""
    return digest(repr(image.shape).encode() + image.tobytes())


def pixels_of(picture: Image.Image, source: Path | str, depth: int | None = None) -> NDArray[np.uint8]:
    is_plain = picture.mode in ("1", "L", "RGB", "F") or picture.mode.startswith("I")
    # Pillow converts premultiplied grey only to its plain form.
    picture = picture if is_plain else (picture.convert("LA") if picture.mode == "La" else picture).convert("RGBA")
    return normalise(np.array(picture), str(source), depth)


def as_image(given: ArrayLike | Image.Image | bytes | bytearray | memoryview) -> NDArray[np.uint8]:
    """Accept a Pillow picture, a file's content, or a grey, RGB or RGBA array of integers or floats."""
    if isinstance(given, bytes | bytearray | memoryview):
        return pixels_of(decode(bytes(given)), "The encoded image")
    if isinstance(given, Image.Image):
        return pixels_of(ImageOps.exif_transpose(given), "The picture")
    return normalise(np.asarray(given), "The array")


def normalise(pixels: NDArray[Any], source: str, depth: int | None = None) -> NDArray[np.uint8]:
    """The frames of a recording share a `depth`."""
    has_channels = pixels.ndim == 3 and pixels.shape[2] in (1, 3, 4)
    if not (pixels.ndim == 2 or has_channels) or pixels.size == 0 or pixels.dtype.kind not in "buif":
        raise IrisMaskError(
            f"{source} has the shape {pixels.shape} and the type {pixels.dtype}. "
            "An image is H×W, H×W×3 (RGB) or H×W×4 (RGBA), and holds numbers."
        )
    require_within_limit(pixels.shape[0] * pixels.shape[1], source)
    if has_channels:
        pixels = pixels[..., :3]
        if all(np.array_equal(pixels[..., 0], pixels[..., channel]) for channel in range(1, pixels.shape[2])):
            pixels = pixels[..., 0]
    if pixels.dtype != np.uint8:
        pixels = to_eight_bits(pixels, depth_of(pixels, source) if depth is None else depth)
    return np.ascontiguousarray(pixels)


def find_images(folder: Path) -> list[Path]:
    """Every picture below `folder`, as `find_files` lists them."""
    return [folder / name for name in find_files(folder, IMAGE_SUFFIXES)]


def find_files(folder: Path, suffixes: Container[str]) -> list[str]:
    """Paths from `folder`, in natural order. Links are followed; hidden files and folders are skipped."""
    found: list[str] = []
    for parent, _, names in walk(folder):
        start = "".join(f"{part}/" for part in Path(parent).relative_to(folder).parts)
        found += (start + name for name in names if name[0] != "." and _suffix(name) in suffixes)
    return sorted(found, key=lambda name: (natural_key(name), name.split("/")))


def _suffix(name: str) -> str:
    return name[name.rfind(".") :].lower() if "." in name else ""


def natural_key(text: str) -> tuple[str | int, ...]:
    """Order r9 before r10, and take S01 and s1 for the same."""
    return tuple(int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", text.casefold()))


def to_grey(image: NDArray[np.uint8]) -> NDArray[np.uint8]:
    return image if image.ndim == 2 else np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), np.uint8)


def encode(picture: NDArray[np.uint8], suffix: str) -> bytes:
    return cv2.imencode(suffix, picture if picture.ndim == 2 else cv2.cvtColor(picture, cv2.COLOR_RGB2BGR))[1].tobytes()


def write_png(path: Path, picture: NDArray[np.uint8]) -> None:
    write_bytes(path, encode(picture, ".png"))
