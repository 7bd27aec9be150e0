"""results.csv, which gains a row for each eye as its image is finished, and keeps whatever its user has added."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from irismask.errors import UsageError
from irismask.files import csv_line, guard_cell, unguard_cell, write_bytes, writing
from irismask.outputs.pictures import MASKS
from irismask.recognition.quality import Quality

CIRCLE_COLUMNS = ("pupil_x", "pupil_y", "pupil_r", "iris_x", "iris_y", "iris_r")
EYE = "eye"
ELLIPSE_COLUMNS = tuple(f"{shape}_{part}" for shape in ("pupil", "iris") for part in ("major", "minor", "angle"))
_EYE_MEASURES = ("confidence", "openness", *ELLIPSE_COLUMNS)
QUALITY_COLUMNS = Quality._fields
EXPORT, SOURCE, DIGEST = "export", "source_path", "source_sha256"
_USUAL_COLUMNS = ("file", "status", "mask", "iris_pixels", "note", *CIRCLE_COLUMNS, EYE, *_EYE_MEASURES)
_OWN_COLUMNS = (*_USUAL_COLUMNS, *QUALITY_COLUMNS, EXPORT, SOURCE, DIGEST)

_Cells = dict[str | int, str]
"""As the file has them: irismask's by their column's name, and the user's by its position."""


class ResultsTable:
    def __init__(self, path: Path) -> None:
        """Read it, also as a spreadsheet saved it. Nothing is written yet."""
        self._path = path
        self._headings: _Cells = {}
        self._rows: dict[object, _Cells] = {}
        text = path.read_bytes().decode("utf-8-sig", "surrogateescape") if path.exists() else ""
        try:
            if text.strip():
                self._read(text)
        except csv.Error as error:
            advice = "Save it as CSV in UTF-8, with the header in its first line, or choose another -o folder."
            raise UsageError(f"{path} cannot be added to ({error}). {advice}") from error

    def rows(self) -> Iterator[dict[str, str]]:
        """The cells that say whose outputs the folder holds."""
        for row in self._rows.values():
            yield {column: unguard_cell(row.get(column, "")).strip() for column in ("mask", EXPORT, SOURCE, DIGEST)}

    def clear(self) -> None:
        if any(isinstance(key, int) or _users_cells(row) for key, row in self._rows.items()):
            raise UsageError(
                f"{self._path} is for another model or other settings, and holds cells that you added. "
                "Choose another -o folder, or move that file."
            )
        self._rows.clear()

    @contextmanager
    def adding(self, optional_columns: Sequence[str]) -> Iterator[Callable[[str, Mapping[str, object]], None]]:
        """Yield a function that takes an image's mask and a row, which replaces any earlier one of that eye."""
        self._headings |= {column: column for column in (*_USUAL_COLUMNS, *optional_columns, SOURCE, DIGEST)}
        self._save()
        try:
            with self._path.open("ab", buffering=0) as file:

                def add(mask: str, values: Mapping[str, object]) -> None:
                    row: _Cells = {name: str(guard_cell(value)) for name, value in values.items() if value is not None}
                    own = ("mask", mask, _eye_number(row))
                    self._keep(row, [own, (SOURCE, row[SOURCE].strip()), ("file", row["file"].strip())])
                    with writing(self._path):
                        _append_whole(file, self._encode([row]))

                yield add
        finally:
            self._save()

    def _read(self, text: str) -> None:
        header = text.splitlines()[0]
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=max(",;\t|", key=header.count), strict=True)
        for position, heading in enumerate(next(reader)):
            name = heading.strip().lower()
            self._headings[name if name in _OWN_COLUMNS and name not in self._headings else position] = heading
        if not {"file", "mask"} <= self._headings.keys():
            raise csv.Error("its first line lacks the columns file and mask")
        for cells in filter(any, reader):
            self._headings |= dict.fromkeys(range(len(self._headings), len(cells)), "")
            row = dict(zip(self._headings, cells, strict=False))
            for column in (*CIRCLE_COLUMNS, *_EYE_MEASURES, *QUALITY_COLUMNS):
                if "," in row.get(column, "") and re.fullmatch(r"\s*-?\d+,\d+\s*", row[column]):
                    row[column] = row[column].replace(",", ".")
            if EYE not in self._headings:
                self._number_eye(row)
            self._keep(row, [_key(row)])

    def _number_eye(self, row: _Cells) -> None:
        """Without the column, the rows of an image's eyes still differ in their place."""
        while (other := self._rows.get(_key(row))) and row.get("iris_x", "") != other.get("iris_x", ""):
            if not row.get("mask", "").strip().startswith(f"{MASKS}/"):
                return
            row[EYE] = str(_eye_number(row) + 1)

    def _keep(self, row: _Cells, replaced: Sequence[object]) -> None:
        """The row takes over the user's cells from those that it replaces, and the note on its mask."""
        key = _key(row)
        for earlier in replaced:
            row |= _users_cells(self._rows.get(earlier, {})) | _users_cells(row)
            if earlier != key:
                self._rows.pop(earlier, None)
        old, new = self._rows.get(key, {}).get("note", ""), row.get("note", "")
        if row.get("mask") and old not in new:
            row["note"] = old if new in old else f"{old}; {new}"
        self._rows[key] = row

    def _encode(self, rows: Iterable[_Cells]) -> bytes:
        lines = (csv_line(row.get(column, "") for column in self._headings) for row in rows)
        return "".join(lines).encode(errors="surrogateescape")

    def _save(self) -> None:
        write_bytes(self._path, self._encode([self._headings, *self._rows.values()]))


def _key(row: _Cells) -> object:
    """Which image and eye the row is for. One that names none is the user's, and like no other."""
    mask, status, source, file = (row.get(column, "").strip() for column in ("mask", "status", SOURCE, "file"))
    if mask.startswith(f"{MASKS}/"):
        return "mask", mask, _eye_number(row)
    return id(row) if status != "unreadable" else (SOURCE, source) if source else ("file", file)


def _eye_number(row: _Cells) -> int:
    """An image without an eye has the first one's place. A spreadsheet may have saved 2 as 2.0."""
    digits = re.match(r"\s*(\d{1,6})", row.get(EYE, ""))
    return int(digits[1]) if digits else 1


def _users_cells(row: _Cells) -> _Cells:
    return {column: cell for column, cell in row.items() if isinstance(column, int) and cell}


def _append_whole(file: io.FileIO, content: bytes) -> None:
    """A full disk takes a part of a row, which would read as a row with other numbers."""
    end = file.tell()
    try:
        while content:
            content = content[file.write(content) :]
    except OSError:
        file.truncate(end)
        raise
