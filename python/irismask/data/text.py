"""Reading the text files that users write."""

import os
import unicodedata
from pathlib import Path, PurePath

from irismask.errors import UsageError


def read_lines(path: Path) -> list[str]:
    """Bytes that are not UTF-8 are kept, as they are in file names."""
    try:
        with path.open(encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
            return file.readlines()
    except OSError as error:
        raise UsageError(f"{path} cannot be read ({error.strerror}). Give the path of a text file.") from error


def typed_path(text: str, root: Path | None = None) -> PurePath:
    """A backslash is Windows' separator, unless a file in `root` has it in its name."""
    if "\\" in text and root and os.path.isfile(root / text):  # noqa: PTH113
        return PurePath(text)
    return PurePath(text.replace("\\", "/"))


def as_on_disk(folder: Path, typed: PurePath) -> PurePath | None:
    """The spelling of the path that names a file: macOS stores é as two characters, and keyboards type one."""
    text = str(typed)
    spellings = dict.fromkeys((text, unicodedata.normalize("NFC", text), unicodedata.normalize("NFD", text)))
    # Unlike Path.is_file, this does not raise for another user's folder.
    return next((PurePath(name) for name in spellings if os.path.isfile(folder / name)), None)  # noqa: PTH113


def composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)
