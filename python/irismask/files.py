"""Files: writing that never leaves half of one, CSV that spreadsheets leave as text, digests and searching."""

import csv
import errno
import hashlib
import io
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path, PurePath
from typing import TextIO

from irismask.errors import IrisMaskError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def file_digest(path: Path) -> str:
    content = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            content.update(block)
    return content.hexdigest()


def common_folder[Place: PurePath](folders: Sequence[Place]) -> Place | None:
    """The deepest that holds all these absolute paths. None if they are on two of Windows's drives."""
    above = (folders[0], *folders[0].parents)
    return next((each for each in above if all(folder.is_relative_to(each) for folder in folders)), None)


def path_below[Place: PurePath](path: Place, folder: Place | None) -> Place:
    """Without a folder, the whole path as a relative one, which starts with its drive's letter if it has one."""
    return path.relative_to(folder) if folder else type(path)(*re.findall(r"[^\\/:?]+", path.drive), *path.parts[1:])


def kept_until_changed[Value](read: Callable[[Path], Value]) -> Callable[[Path], Value]:
    """Remember what `read` gave for the last few files, each until it is written to."""
    remembered = lru_cache(8)(lambda path, *_: read(path))
    return lambda path: remembered(path, (state := path.stat()).st_mtime_ns, state.st_size, state.st_ino)


def walk(folder: Path) -> Iterator[tuple[str, list[str], list[str]]]:
    """As `os.walk`, in sorted order. It follows links, but enters no folder twice and no hidden one."""
    visited = set()
    for parent, subfolders, names in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(parent)) in visited:
            subfolders.clear()
            continue
        visited.add(real)
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        yield parent, subfolders, names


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
            if not path.parent.is_dir():
                path.parent.mkdir(parents=True, exist_ok=True)
            yield scratch
            scratch.replace(path)
    except BaseException:
        with suppress(FileNotFoundError, NotADirectoryError):
            scratch.unlink()
        raise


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
        print_csv(file, columns, rows)


def print_csv(file: TextIO, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    file.write(csv_line(columns))
    file.writelines(csv_line(guard_cell(row.get(column)) for column in columns) for row in rows)


def csv_line(cells: Iterable[object]) -> str:
    csv.writer(line := io.StringIO(), lineterminator="\n").writerow(cells)
    return line.getvalue()


def read_csv(path: Path) -> Iterator[dict[str, str]]:
    """Read what `write_csv` wrote. A short row is filled with empty cells, and a long one is cut."""
    with path.open(newline="", encoding="utf-8-sig", errors="surrogateescape") as file:
        for row in csv.DictReader(file, restval=""):
            yield {column: unguard_cell(cell) for column, cell in row.items() if column is not None}


def guard_cell(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and value.lstrip("'").startswith(_FORMULA_STARTS) else value


def unguard_cell(text: str) -> str:
    """Undo the apostrophe that `write_csv` puts before text which a spreadsheet would run as a formula."""
    return text.removeprefix("'") if text.lstrip("'").startswith(_FORMULA_STARTS) else text
