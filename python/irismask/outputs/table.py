"""results.csv, which gains a row for each eye as its image is finished, and keeps whatever its user has added."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path

from irismask.errors import UsageError
from irismask.files import csv_line, guard_cell, replacing, unguard_cell, writing
from irismask.inference.records import ELLIPSE_COLUMNS, EYE_COLUMNS, QUALITY_COLUMNS
from irismask.outputs.pictures import MASKS

EYE, FRAME = "eye", "frame"
FRAME_COLUMNS = (FRAME, "time", "state", "brightness")
EXPORT, SOURCE, DIGEST = "export", "source_path", "source_sha256"
_USUAL_COLUMNS = ("file", "status", "mask", "iris_pixels", "note", *EYE_COLUMNS, FRAME, "time")
_OWN_COLUMNS = (*_USUAL_COLUMNS, *FRAME_COLUMNS, *QUALITY_COLUMNS, EXPORT, SOURCE, DIGEST)
_NUMBERS = (*EYE_COLUMNS, *QUALITY_COLUMNS, "time", "brightness")

_Cells = dict[str | int, str]
"""As the file has them: irismask's by their column's name, and the user's by its position."""


class ResultsTable:
    """Images' rows are held in memory. Frames' rows, of which there may be millions, stay in the file."""

    def __init__(self, path: Path) -> None:
        """Read it, also as a spreadsheet saved it. Nothing is written yet."""
        self._path = path
        self._headings: _Cells = {}
        self._rows: dict[object, _Cells] = {}
        self._recordings: dict[str, str] = {}
        """Their digests, by their names."""
        self._annotated: set[str] = set()
        """The recordings with cells of the user's."""
        for row in self._stored_rows():
            if name := _recording_of(row):
                self._recordings[name] = row.get(DIGEST, "").strip()
                self._annotated.update([name] * bool(_users_cells(row)))
                continue
            if EYE not in self._headings:
                self._number_eye(row)
            self._keep(row, [_key(row)])

    def rows(self) -> Iterator[dict[str, str]]:
        """The cells that say whose outputs the folder holds."""
        for row in self._rows.values():
            yield {column: unguard_cell(row.get(column, "")).strip() for column in ("mask", EXPORT, SOURCE, DIGEST)}

    def clear(self) -> None:
        if self._annotated or any(isinstance(key, int) or _users_cells(row) for key, row in self._rows.items()):
            raise UsageError(
                f"{self._path} is for another model or other settings, and holds cells that you added. "
                "Choose another -o folder, or move that file."
            )
        self._rows.clear()
        self._recordings.clear()

    @contextmanager
    def adding(self, optional_columns: Sequence[str]) -> Iterator[Callable[[str, Mapping[str, object]], None]]:
        """Yield a function that takes an image's mask and a row, which replaces any earlier one of that eye."""
        self._headings |= {column: column for column in (*_USUAL_COLUMNS, *optional_columns, SOURCE, DIGEST)}
        self._save()
        held = len(self._rows)

        def add(mask: str, values: Mapping[str, object]) -> None:
            row = _cells(values)
            self._keep(
                row, [("mask", mask, _eye_number(row)), (SOURCE, row[SOURCE].strip()), ("file", row["file"].strip())]
            )
            self._append([row])

        try:
            yield add
        finally:
            if held:  # Rows may have been replaced.
                self._save()

    def start_recording(self, name: str, digest: str, has_files: Callable[[str], bool]) -> str:
        """Drop the rows of this very recording, and give its name. Files without rows may be another recording's."""
        names = chain([name], (f"{name}.{number}" for number in count(2)))
        taken = {each.casefold(): its for each, its in self._recordings.items()}
        name = next(each for each in names if taken.get(each.casefold(), None if has_files(each) else digest) == digest)
        if name in self._annotated:
            raise UsageError(f"{self._path} has cells of yours in the rows of {name}. Choose another -o folder.")
        if name in self._recordings:
            self._save(without=name)
        self._recordings[name] = digest
        return name

    def add_frame(self, rows: Iterable[Mapping[str, object]]) -> None:
        self._append(map(_cells, rows))

    def _append(self, rows: Iterable[_Cells]) -> None:
        with writing(self._path), self._path.open("ab", buffering=0) as file:
            _append_whole(file, self._encode(rows))

    def _stored_rows(self) -> Iterator[_Cells]:
        if not self._path.exists():
            return
        with self._path.open(encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
            if not (header := file.readline()).strip() and not file.read().strip():
                return
            file.seek(0)
            reader = csv.reader(file, delimiter=max(",;\t|", key=header.count), strict=True)
            try:
                headings: _Cells = {}
                for position, heading in enumerate(next(reader)):
                    name = heading.strip().lower()
                    headings[name if name in _OWN_COLUMNS and name not in headings else position] = heading
                if not {"file", "mask"} <= headings.keys():
                    raise csv.Error("its first line lacks the columns file and mask")
                self._require_no_clash(headings)
                self._headings |= headings
                for cells in filter(any, reader):
                    beyond: _Cells = dict.fromkeys(range(len(headings), len(cells)), "")
                    headings |= beyond
                    self._headings |= beyond
                    yield _with_decimal_points(dict(zip(headings, cells, strict=False)))
            except csv.Error as error:
                advice = "Save it as CSV in UTF-8, with the header in its first line, or choose another -o folder."
                raise UsageError(f"{self._path} cannot be added to ({error}). {advice}") from error

    def _require_no_clash(self, headings: _Cells) -> None:
        """In a table of irismask 0.2.0 or earlier, columns of these names are its user's."""
        if headings.keys().isdisjoint((SOURCE, DIGEST, *ELLIPSE_COLUMNS)):
            for name in {EYE, "confidence", "openness"}.intersection(headings):
                raise UsageError(f"{self._path} has a column {name} of yours, and irismask now writes one. Rename it.")

    def _number_eye(self, row: _Cells) -> None:
        """Without the column, the rows of an image's eyes still differ in their place."""
        while (other := self._rows.get(_key(row))) and row.get("iris_x", "") != other.get("iris_x", ""):
            if not row.get("mask", "").strip().startswith(f"{MASKS}/"):
                return
            row[EYE] = str(_eye_number(row) + 1)

    def _keep(self, row: _Cells, replaced: Sequence[object]) -> None:
        """The row takes over the user's cells from those that it replaces, and the note on its mask."""
        key = _key(row)
        for earlier in filter(self._rows.__contains__, replaced):
            row |= _users_cells(self._rows[earlier]) | _users_cells(row)
            if earlier != key:
                del self._rows[earlier]
        old, new = self._rows.get(key, {}).get("note", ""), row.get("note", "")
        if row.get("mask") and old not in new:
            row["note"] = old if new in old else f"{old}; {new}"
        self._rows[key] = row

    def _encode(self, rows: Iterable[_Cells]) -> bytes:
        lines = (csv_line(row.get(column, "") for column in self._headings) for row in rows)
        return "".join(lines).encode(errors="surrogateescape")

    def _save(self, without: str = "") -> None:
        with replacing(self._path) as scratch, scratch.open("wb") as file:
            file.write(self._encode([self._headings, *self._rows.values()]))
            for row in self._stored_rows() if self._recordings else ():
                if _recording_of(row) not in ("", without):
                    file.write(self._encode([row]))


def _cells(values: Mapping[str, object]) -> _Cells:
    return {name: str(guard_cell(value)) for name, value in values.items() if value is not None}


def _with_decimal_points(row: _Cells) -> _Cells:
    for column in _NUMBERS:
        if "," in row.get(column, "") and re.fullmatch(r"\s*-?\d+,\d+\s*", row[column]):
            row[column] = row[column].replace(",", ".")
    return row


def _recording_of(row: _Cells) -> str:
    """Its name, for a frame's row. An image's has a mask in masks/, whatever its user has put under `frame`."""
    is_frame = row.get(FRAME, "").strip() and not row.get("mask", "").strip().startswith(f"{MASKS}/")
    return unguard_cell(row.get("file", "")) if is_frame else ""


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
    """irismask leaves the columns of frames empty for an image."""
    unused = () if _recording_of(row) else FRAME_COLUMNS
    return {column: cell for column, cell in row.items() if (isinstance(column, int) or column in unused) and cell}


def _append_whole(file: io.FileIO, content: bytes) -> None:
    """A full disk takes a part of a row, which would read as a row with other numbers."""
    end = file.tell()
    try:
        while content:
            content = content[file.write(content) :]
    except OSError:
        file.truncate(end)
        raise
