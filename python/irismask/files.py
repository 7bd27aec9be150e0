"""Writing files so that a half-written one never passes for whole, and CSV that spreadsheets leave as text."""

import csv
import errno
import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from irismask.errors import IrisMaskError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Name the file and the remedy when the disk is full, which the system's error does not."""
    try:
        yield
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        raise IrisMaskError(
            f"{path} could not be written: {error.strerror}. Free some disk space and run this again."
        ) from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path, which takes the place of `path` only if the block completes."""
    scratch = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            yield scratch
            scratch.replace(path)
    finally:
        with suppress(FileNotFoundError, NotADirectoryError):
            scratch.unlink()


def remove_scratch(folder: Path, suffixes: Iterable[str]) -> None:
    """Delete what killed writers left of such files. No other command may be writing them."""
    for suffix in suffixes:
        for path in folder.rglob(f".[0-9]*{suffix}"):
            if re.match(r"\.\d+\.", path.name):
                path.unlink()


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def write_json(path: Path, content: object) -> None:
    write_bytes(path, (json.dumps(content, indent=2) + "\n").encode())


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    with replacing(path) as scratch, scratch.open("w", newline="", encoding="utf-8", errors="surrogateescape") as file:
        writer = csv.DictWriter(file, columns, lineterminator="\n")
        writer.writeheader()
        writer.writerows({column: guard_cell(value) for column, value in row.items()} for row in rows)


def guard_cell(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and value.lstrip("'").startswith(_FORMULA_STARTS) else value


def unguard_cell(text: str) -> str:
    """Undo the apostrophe that `write_csv` puts before text which a spreadsheet would run as a formula."""
    return text.removeprefix("'") if text.lstrip("'").startswith(_FORMULA_STARTS) else text
