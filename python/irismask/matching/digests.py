"""What an evaluation and a matching share if they are of the same masks, whatever the files are called."""

from collections.abc import Iterable
from pathlib import Path

from irismask.data.images import content_digest
from irismask.errors import IrisMaskError
from irismask.files import digest
from irismask.parallel import ordered_map


def digest_of_images(images: Iterable[Path]) -> str:
    return digest(ascii(sorted(ordered_map(_content, list(images)))).encode())


def digest_of_masks(pairs: Iterable[tuple[Path, Path | None]]) -> str:
    """Of each image with the user's mask for it, if there is one."""
    return digest(ascii(sorted((_content(image), _content(mask)) for image, mask in pairs)).encode())


def _content(path: Path | None) -> str:
    try:
        return content_digest(path) if path else ""
    except IrisMaskError:  # A matching goes on without the file.
        return f"unreadable {path}"
