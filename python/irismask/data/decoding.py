"""From a picture's file to Pillow's picture of it, upright and with all its bits."""

import io
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageFile, ImageOps, UnidentifiedImageError

from irismask.data.depth import depth_of, to_eight_bits
from irismask.errors import IrisMaskError
from irismask.host import BorrowedSetting, owns_process

_SUFFIXES_BY_FORMAT = {
    "BMP": (".bmp", ".dib"),
    "GIF": (".gif",),
    "JPEG": (".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"),
    "JPEG2000": (".jp2", ".j2k", ".j2c", ".jpf", ".jpx"),
    "PNG": (".png", ".apng"),
    "PPM": (".pbm", ".pgm", ".ppm", ".pnm"),
    "TIFF": (".tif", ".tiff"),
    "WEBP": (".webp",),
    "AVIF": (".avif",),
}
IMAGE_SUFFIXES = frozenset({".heic", ".heif", ".hif"}.union(*_SUFFIXES_BY_FORMAT.values()))
MAX_PIXELS = 250_000_000  # Phones take up to 200 million.
ORIENTATION = "applied orientation"
"""In a picture's `info`: the EXIF tag that it was turned by, where 1 is none."""
_OVER_PILLOWS_LIMIT = (Image.DecompressionBombError, Image.DecompressionBombWarning)
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"mif1", b"msf1")
_WHITE_IS_ZERO, _REDUCED_COPY = 0, 1


def decode(source: Path | bytes) -> Image.Image:
    """Load a file, or a file's content, that holds one picture."""
    name = "The encoded image" if isinstance(source, bytes) else str(source)

    def load() -> Image.Image:
        # Given a path, Pillow maps plain TIFFs into memory and scrambles those with an orientation tag.
        with io.BytesIO(source) if isinstance(source, bytes) else source.open("rb") as file:
            picture = open_picture(file, name)
            if has_frames(picture):
                raise IrisMaskError(
                    f"{name} holds several frames, not one image. Give it to `irismask segment` or `segment_each`."
                )
            return load_frame(picture, name, file)

    return decoding(load, name)


def decoding[Value](load: Callable[[], Value], name: str) -> Value:
    """Call it within irismask's limit on size, and explain its failure."""
    if owns_process():
        warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
    try:
        try:
            return load()
        except _OVER_PILLOWS_LIMIT:
            with _OWN_LIMIT:
                return load()
    except IrisMaskError:
        raise
    except _OVER_PILLOWS_LIMIT as error:
        raise _too_large(name) from error
    except MemoryError as error:
        raise IrisMaskError(f"{name} does not fit into the free memory. Scale it down or crop it.") from error
    except UnidentifiedImageError as error:
        raise IrisMaskError(f"{name} is not an image that irismask reads. Save it as PNG, JPEG or TIFF.") from error
    except Exception as error:  # Decoders raise many kinds of error on damaged files.
        raise unreadable(name, error) from error


def open_picture(file: BinaryIO, name: str) -> ImageFile.ImageFile:
    """Read only the header."""
    header = file.read(64)
    file.seek(0)
    require_within_limit(_webp_pixel_count(header), name)
    if header[4:8] == b"ftyp" and header[8:12] in _HEIF_BRANDS and b"avif" not in header:
        # Registering the plugin would change what the host program's Pillow opens.
        from pi_heif.as_plugin import HeifImageFile

        picture: ImageFile.ImageFile = HeifImageFile(file)
    else:
        picture = Image.open(file, formats=list(_SUFFIXES_BY_FORMAT))
    require_within_limit(picture.width * picture.height, name)
    return picture


def has_frames(picture: ImageFile.ImageFile) -> bool:
    """A phone's JPEG or HEIC may hold further views, and a TIFF a thumbnail, which are no frames."""
    if picture.format in ("MPO", "HEIF") or not getattr(picture, "is_animated", False):
        return False
    if picture.format != "TIFF":
        return True
    try:
        for page in count(1):
            picture.seek(page)
            if not is_reduced_copy(picture):
                break
    except EOFError:
        page = 0
    picture.seek(0)
    return page > 0


def is_reduced_copy(picture: Image.Image) -> bool:
    return picture.format == "TIFF" and bool(picture.getexif().get(ExifTags.Base.NewSubfileType, 0) & _REDUCED_COPY)


def load_frame(picture: ImageFile.ImageFile, name: str, file: BinaryIO | None = None) -> Image.Image:
    """The frame that the picture is at. Given its `file`, colour keeps its low bits."""
    require_within_limit(picture.width * picture.height, name)
    tags = dict(picture.getexif()) if picture.format == "TIFF" else {}  # Loading turns a TIFF, and drops the tag.
    is_deep_colour = picture.mode in ("RGB", "RGBA") and _may_be_deep(picture, tags)
    picture.load()
    orientation = (tags or picture.getexif()).get(ExifTags.Base.Orientation, picture.info.get("original_orientation"))
    frame = ImageOps.exif_transpose(picture) if picture.getexif().get(ExifTags.Base.Orientation, 1) != 1 else picture
    if is_deep_colour and file:
        frame = _with_low_bytes(frame, file, name)
    # Pillow inverts only those of up to 8 bits.
    if tags.get(ExifTags.Base.PhotometricInterpretation) == _WHITE_IS_ZERO and frame.mode.startswith("I;16"):
        stored = np.asarray(frame)
        white = (1 << depth_of(stored, name)) - 1
        frame = Image.fromarray(white - np.minimum(stored, white))
    frame.info[ORIENTATION] = orientation if orientation in range(2, 9) else 1
    return frame


def is_deep_colour_page(picture: ImageFile.ImageFile) -> bool:
    """Asked before the page is loaded."""
    is_colour_tiff = picture.format == "TIFF" and picture.mode in ("RGB", "RGBA")
    return is_colour_tiff and bool(picture.tile) and ";16" in str(picture.tile[0].args)


def low_bytes_of_page(picture: ImageFile.ImageFile, page: int, name: str) -> NDArray[np.uint8]:
    """Pillow keeps the high byte of 16-bit colour, and so the low one if it is told the other byte order."""
    other = {"L": "B", "B": "L", "N": "B" if sys.byteorder == "little" else "L"}
    picture.seek(page)
    for place, tile in enumerate(picture.tile):
        assert isinstance(tile.args, tuple)
        layout = re.sub("(?<=;16).", lambda order: other[order[0]], tile.args[0])
        picture.tile[place] = tile._replace(args=(layout, *tile.args[1:]))
    return np.asarray(load_frame(picture, name))


def _may_be_deep(picture: ImageFile.ImageFile, tags: dict[int, object]) -> bool:
    if picture.format == "TIFF":
        return 16 in np.ravel(np.asarray(tags.get(ExifTags.Base.BitsPerSample, ())))
    arguments = str(picture.tile[0][3]) if picture.format in ("PNG", "PPM") else ""
    return picture.format == "JPEG2000" or ";16" in arguments or "65535" in arguments


def _with_low_bytes(picture: Image.Image, file: BinaryIO, name: str) -> Image.Image:
    """Pillow keeps the high byte of 16-bit colour, which is dark if 14 bits or fewer are used."""
    rounded_down = np.maximum(np.asarray(picture)[..., :3], 1).astype(np.uint16) - 1
    if depth_of(rounded_down << 8, name) == 16:
        return picture
    file.seek(0)
    deep = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
    if deep is None or deep.dtype == np.uint8 or not deep.any():
        return picture
    return Image.fromarray(to_eight_bits(deep[..., ::-1], depth_of(deep, name)))


@contextmanager
def _own_limit() -> Iterator[None]:
    """Pillow's limit is a global, so it is lifted only while a file above it is read."""
    before, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, MAX_PIXELS
    try:
        yield
    finally:
        Image.MAX_IMAGE_PIXELS = before


_OWN_LIMIT = BorrowedSetting(_own_limit)


def require_within_limit(pixel_count: int, source: Path | str) -> None:
    if pixel_count > MAX_PIXELS:
        raise _too_large(source)


def _too_large(source: Path | str) -> IrisMaskError:
    return IrisMaskError(f"{source} has more than {MAX_PIXELS:,} pixels. Scale it down or crop it.")


def _webp_pixel_count(header: bytes) -> int:
    """Pillow allocates a WebP's canvas before it tells the size. Other formats give 0."""
    # For each kind of first chunk: where the size starts, the bits from width to height, those in use, what to add.
    layouts = {b"WEBPVP8 ": (26, 16, 14, 0), b"WEBPVP8L": (21, 14, 14, 1), b"WEBPVP8X": (24, 24, 24, 1)}
    start, stride, bits, offset = layouts.get(header[8:16], (0, 0, 0, 0))
    fields = int.from_bytes(header[start:30], "little")
    return (fields % (1 << bits) + offset) * ((fields >> stride) % (1 << bits) + offset)


def unreadable(source: Path | str, error: Exception) -> IrisMaskError:
    reason = getattr(error, "strerror", None) or error
    return IrisMaskError(f"{source} cannot be read ({reason}). Put a whole, readable copy there.")
