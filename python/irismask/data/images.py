"""Finding, reading and writing pictures. In memory a picture is uint8: H×W if grey, H×W×3 RGB otherwise."""

import re
import warnings
from collections.abc import Container, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import ExifTags, Image, ImageFile, ImageOps, UnidentifiedImageError

from irismask.errors import IrisMaskError
from irismask.files import file_digest, walk, write_bytes
from irismask.host import BorrowedSetting, owns_process

_SUFFIXES_BY_FORMAT = {
    "BMP": (".bmp",),
    "GIF": (".gif",),
    "JPEG": (".jpg", ".jpeg", ".jfif"),
    "JPEG2000": (".jp2", ".j2k", ".j2c", ".jpf", ".jpx"),
    "PNG": (".png",),
    "PPM": (".pbm", ".pgm", ".ppm", ".pnm"),
    "TIFF": (".tif", ".tiff"),
    "WEBP": (".webp",),
}
IMAGE_SUFFIXES = frozenset(suffix for suffixes in _SUFFIXES_BY_FORMAT.values() for suffix in suffixes)
MAX_PIXELS = 250_000_000  # Phones take up to 200 million.
_SENSOR_DEPTHS = (8, 10, 12, 16)
_OVER_PILLOWS_LIMIT = (Image.DecompressionBombError, Image.DecompressionBombWarning)


def read_image(path: Path) -> NDArray[np.uint8]:
    """The same picture gives the same array, whatever its format, depth and orientation tag."""
    return pixels_of(decode(path), path)


def decode(path: Path) -> Image.Image:
    """Load a file's first frame, upright."""
    if owns_process():
        warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
    try:
        try:
            return _load(path)
        except _OVER_PILLOWS_LIMIT:
            with _OWN_LIMIT:
                return _load(path)
    except IrisMaskError:
        raise
    except _OVER_PILLOWS_LIMIT as error:
        raise _too_large(path) from error
    except MemoryError as error:
        raise IrisMaskError(f"{path} does not fit into the free memory. Scale it down or crop it.") from error
    except UnidentifiedImageError as error:
        raise IrisMaskError(f"{path} is not an image that irismask reads. Save it as PNG, JPEG or TIFF.") from error
    except Exception as error:  # Pillow's decoders raise many kinds of error on damaged files.
        raise _unreadable(path, error) from error


def _load(path: Path) -> Image.Image:
    # Given a path, Pillow maps plain TIFFs into memory and scrambles those with an orientation tag.
    with path.open("rb") as file:
        _require_within_limit(_webp_pixel_count(file), path)
        with Image.open(file, formats=list(_SUFFIXES_BY_FORMAT)) as picture:
            _require_within_limit(picture.width * picture.height, path)
            is_deep_colour = _is_deep_colour(picture)
            picture.load()
            ImageOps.exif_transpose(picture, in_place=True)
    return _with_low_bytes(picture, path) if is_deep_colour else picture


@contextmanager
def _own_limit() -> Iterator[None]:
    """Pillow's limit is a global, so it is lifted only while a file above it is read."""
    before, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, MAX_PIXELS
    try:
        yield
    finally:
        Image.MAX_IMAGE_PIXELS = before


_OWN_LIMIT = BorrowedSetting(_own_limit)


def _require_within_limit(pixel_count: int, source: Path | str) -> None:
    if pixel_count > MAX_PIXELS:
        raise _too_large(source)


def _too_large(source: Path | str) -> IrisMaskError:
    return IrisMaskError(f"{source} has more than {MAX_PIXELS:,} pixels. Scale it down or crop it.")


def _webp_pixel_count(file: BinaryIO) -> int:
    """Pillow allocates a WebP's canvas before it tells the size. Other formats give 0."""
    header = file.read(30)
    # For each kind of first chunk: where the size starts, the bits from width to height, those in use, what to add.
    layouts = {b"WEBPVP8 ": (26, 16, 14, 0), b"WEBPVP8L": (21, 14, 14, 1), b"WEBPVP8X": (24, 24, 24, 1)}
    start, stride, bits, offset = layouts.get(header[8:16], (0, 0, 0, 0))
    fields = int.from_bytes(header[start:], "little")
    return (fields % (1 << bits) + offset) * ((fields >> stride) % (1 << bits) + offset)


def _is_deep_colour(picture: ImageFile.ImageFile) -> bool:
    if picture.mode not in ("RGB", "RGBA"):
        return False
    if picture.format == "TIFF":
        return 16 in np.ravel(picture.getexif().get(ExifTags.Base.BitsPerSample, ()))
    return picture.format == "PNG" and ";16" in str(picture.tile[0][3])


def _with_low_bytes(picture: Image.Image, path: Path) -> Image.Image:
    """Pillow keeps the high byte of 16-bit colour, which is all but black if 12 bits or fewer are used."""
    if np.asarray(picture)[..., :3].max() >= 16:
        return picture
    deep = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
    return Image.fromarray(_normalise(deep[..., ::-1], str(path))) if deep is not None and deep.any() else picture


def content_digest(path: Path) -> str:
    try:
        return file_digest(path)
    except OSError as error:
        raise _unreadable(path, error) from error


def _unreadable(path: Path, error: Exception) -> IrisMaskError:
    reason = getattr(error, "strerror", None) or error
    return IrisMaskError(f"{path} cannot be read ({reason}). Put a whole, readable copy there.")


def pixels_of(picture: Image.Image, path: Path) -> NDArray[np.uint8]:
    is_plain = picture.mode in ("1", "L", "RGB", "F") or picture.mode.startswith("I")
    return _normalise(np.array(picture if is_plain else picture.convert("RGBA")), str(path))


def as_image(array: ArrayLike) -> NDArray[np.uint8]:
    """Accept a grey, RGB or RGBA array: integers of up to 16 bits, or floats from 0 to 1 or on an integer scale."""
    return _normalise(np.asarray(array), "The array")


def _normalise(pixels: NDArray[Any], source: str) -> NDArray[np.uint8]:
    has_channels = pixels.ndim == 3 and pixels.shape[2] in (1, 3, 4)
    if not (pixels.ndim == 2 or has_channels) or pixels.size == 0 or pixels.dtype.kind not in "buif":
        raise IrisMaskError(
            f"{source} has the shape {pixels.shape} and the type {pixels.dtype}. "
            "An image is H×W, H×W×3 (RGB) or H×W×4 (RGBA), and holds numbers."
        )
    _require_within_limit(pixels.shape[0] * pixels.shape[1], source)
    if has_channels:
        pixels = pixels[..., :3]
        if all(np.array_equal(pixels[..., 0], pixels[..., channel]) for channel in range(1, pixels.shape[2])):
            pixels = pixels[..., 0]
    return np.ascontiguousarray(_to_eight_bits(pixels, source))


def _to_eight_bits(pixels: NDArray[Any], source: str) -> NDArray[np.uint8]:
    if pixels.dtype == np.uint8:
        return pixels
    low, high = float(pixels.min()), float(pixels.max())
    if pixels.dtype.kind in "bf" and -0.5 < low <= high < 1.5:  # Resampling overshoots 0 and 1 a little.
        return np.asarray(np.rint(np.clip(pixels, 0.0, 1.0) * 255.0), np.uint8)
    if not 0 <= low <= high <= 65535:
        raise IrisMaskError(f"{source} holds values from {low:g} to {high:g}. Scale them to 0–1, 0–255 or 0–65535.")
    # Cameras store 10 or 12 bits in 16, which would be black if taken for 16.
    depth = next(depth for depth in _SENSOR_DEPTHS if round(high) < 1 << depth)
    whole = np.rint(pixels) if pixels.dtype.kind == "f" else pixels
    return (whole.astype(np.uint16) >> (depth - 8)).astype(np.uint8)


def find_images(folder: Path) -> list[Path]:
    """Every picture below `folder`, as `find_files` lists them."""
    return [folder / name for name in find_files(folder, IMAGE_SUFFIXES)]


def find_files(folder: Path, suffixes: Container[str]) -> list[str]:
    """Paths from `folder`, in natural order. Links are followed; hidden files and folders are skipped."""
    found: list[str] = []
    for parent, _, names in walk(folder):
        start = "".join(f"{part}/" for part in Path(parent).relative_to(folder).parts)
        found += (start + name for name in names if name[0] != "." and name[name.rfind(".") :].lower() in suffixes)
    return sorted(found, key=lambda name: (natural_key(name), name.split("/")))


def natural_key(text: str) -> tuple[str | int, ...]:
    """Order r9 before r10, and take S01 and s1 for the same."""
    return tuple(int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", text.casefold()))


def to_grey(image: NDArray[np.uint8]) -> NDArray[np.uint8]:
    return image if image.ndim == 2 else np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), np.uint8)


def encode(picture: NDArray[np.uint8], suffix: str) -> bytes:
    return cv2.imencode(suffix, picture if picture.ndim == 2 else cv2.cvtColor(picture, cv2.COLOR_RGB2BGR))[1].tobytes()


def write_png(path: Path, picture: NDArray[np.uint8]) -> None:
    write_bytes(path, encode(picture, ".png"))
