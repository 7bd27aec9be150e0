"""results.csv, which gains a row as each image is finished, so that a stopped run keeps its work."""

import csv
import io
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from irismask.files import guard_cell, read_csv, write_csv, writing
from irismask.recognition.quality import Quality

CIRCLE_COLUMNS = ("pupil_x", "pupil_y", "pupil_r", "iris_x", "iris_y", "iris_r")
QUALITY_COLUMNS = Quality._fields
EXPORT_COLUMN = "export"
_USUAL_COLUMNS = ("file", "status", "mask", "iris_pixels", "note", *CIRCLE_COLUMNS)
_OPTIONAL_COLUMNS = (*QUALITY_COLUMNS, EXPORT_COLUMN)


def read_rows(path: Path) -> Iterator[dict[str, str]]:
    """The rows that name a file, with whichever columns the table has."""
    if path.exists():
        yield from (row for row in read_csv(path) if row.get("file"))


@contextmanager
def adding_rows(path: Path, optional_columns: Sequence[str]) -> Iterator[Callable[[Mapping[str, object]], None]]:
    """Yield a function that adds a row, which replaces any earlier one for the same file or mask."""
    wanted = {*optional_columns, *next(read_rows(path), ())}
    columns = [*_USUAL_COLUMNS, *(column for column in _OPTIONAL_COLUMNS if column in wanted)]
    _rewrite(path, columns)
    try:
        with path.open("ab", buffering=0) as file:

            def add(row: Mapping[str, object]) -> None:
                line = io.StringIO()
                csv.writer(line, lineterminator="\n").writerow([guard_cell(row.get(column)) for column in columns])
                with writing(path):
                    _append_whole(file, line.getvalue().encode(errors="surrogateescape"))

            yield add
    finally:
        _rewrite(path, columns)


def _append_whole(file: io.FileIO, content: bytes) -> None:
    """A full disk takes a part of a row, which would read as a row with other numbers."""
    end = file.tell()
    try:
        while content:
            content = content[file.write(content) :]
    except OSError:
        file.truncate(end)
        raise


def _rewrite(path: Path, columns: Sequence[str]) -> None:
    """Keep the last row for each file and each mask."""

    def keys(row: Mapping[str, str]) -> list[tuple[str, str]]:
        return [(column, row[column]) for column in ("file", "mask") if row.get(column)]

    last = {key: number for number, row in enumerate(read_rows(path)) for key in keys(row)}
    rows = (row for number, row in enumerate(read_rows(path)) if all(last[key] == number for key in keys(row)))
    write_csv(path, columns, ({column: _typed(column, row.get(column, "")) for column in columns} for row in rows))


def _typed(column: str, text: str) -> object:
    """Left as text, a negative number would be taken for a formula and get an apostrophe."""
    if text.startswith("-") and column in (*CIRCLE_COLUMNS, *QUALITY_COLUMNS):
        with suppress(ValueError):
            if math.isfinite(number := float(text)):
                return number
    return text
