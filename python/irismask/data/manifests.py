"""Reading the files that list images: manifests and splits, as programs, people and spreadsheets write them."""

import csv
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path, PurePath
from typing import Literal

from irismask.data import lists
from irismask.data.text import read_lines, typed_path
from irismask.errors import IrisMaskError
from irismask.files import unguard_cell

Side = Literal["train", "validation", "test"]

_DELIMITERS = ",;\t|"
_HEADINGS = {
    "image": r"(images?|img)(path|file|name|filename)?|file|filename|path",
    "mask": r"(masks?|groundtruth)(path|file|name|filename)?",
    "subject": r"(subjects?|person|participant)(id)?",
    "split": r"split|subset",
    "merged_from": r"mergedfrom",
}
_SIDES: dict[str, Side] = {
    "train": "train",
    "training": "train",
    "val": "validation",
    "valid": "validation",
    "validation": "validation",
    "test": "test",
    "testing": "test",
}


@dataclass(frozen=True)
class Row:
    place: str
    """The file and the line, for messages."""
    image: PurePath
    mask: PurePath | None
    subject: str | None
    side: Side | None
    merged_from: str
    """In a merged set's split: the set, and after a colon the iris's value in its masks if it has one."""

    def on_both_sides(self) -> IrisMaskError:
        return IrisMaskError(f"{self.place}, puts {self.image} on a second side of the split. List each image once.")


def read_rows(path: Path, required: Sequence[str]) -> list[Row]:
    """Read the columns image, mask, subject and split. Each is either filled in every row or in none.

    One of SegNet's lists is read together with that of the split's other side.
    """
    if is_list(path):
        return _read_lists(path, required)
    try:
        records = dict(_records(path, read_lines(path), required))
    except csv.Error as error:
        raise IrisMaskError(
            f"{path} is not valid CSV ({error}). Check its quotation marks, and save it as CSV."
        ) from error
    if not records:
        raise IrisMaskError(f"{path} lists no images. Add a row for each, below the header.")
    in_use = [name for name in _HEADINGS if name in required or any(name in cells for cells in records.values())]
    return [_to_row(f"{path}, line {number}", cells, in_use) for number, cells in records.items()]


def is_list(path: Path) -> bool:
    """A text file is one of SegNet's lists, unless a CSV header comes before its first image."""
    if path.suffix.lower() != lists.SUFFIX:
        return False
    for line in takewhile(lambda line: not lists.parse_entry(line), read_lines(path)):
        columns = set(_columns_named(re.split(f"[{_DELIMITERS}]", line.replace('"', ""))))
        if "image" in columns and columns & {"mask", "split"}:
            return False
    return True


def read_sides(path: Path) -> dict[PurePath, Row]:
    """Read a split file, giving each image's row."""
    rows: dict[PurePath, Row] = {}
    for row in read_rows(path, required=("image", "split")):
        if rows.setdefault(row.image, row).side != row.side:
            raise row.on_both_sides()
    return rows


def locate(root: Path, listed: PurePath) -> Path:
    """The absolute path of a listed file."""
    return Path(os.path.abspath(os.path.join(root, listed)))  # noqa: PTH100, PTH118 (pathlib would parse it thrice)


def relative_name(path: Path, root: Path) -> PurePath:
    """How a list in `root` names the file: the inverse of `locate`."""
    return PurePath(os.path.relpath(path, root))


def _read_lists(path: Path, required: Sequence[str]) -> list[Row]:
    other = lists.other_side(path)
    if "split" in required and not lists.side_of(path):
        raise IrisMaskError(
            f"{path} lists images, but not their sides of the split. Name the lists train.txt and test.txt, "
            "or give a CSV file with the columns image and split."
        )
    rows = []
    for source in filter(None, (path, other)):
        side = lists.side_of(source) if other or "split" in required else None
        for entry in lists.parse_list(source, read_lines(source)):
            place = f"{source}, line {entry.line}"
            image, mask = _find_listed(place, path.parent, entry) if "mask" in required else (entry.image, None)
            rows.append(Row(place, image, mask, None, side, ""))
    return rows


def _find_listed(place: str, folder: Path, entry: lists.Entry) -> tuple[PurePath, PurePath]:
    if entry.label and entry.label.suffix:
        image, label = lists.find_moved(folder, entry.image), lists.find_moved(folder, entry.label)
        if image != label:
            return image, label
    raise IrisMaskError(
        f"{place}, names no label file for {entry.image}. Write its path after the image's, "
        "or give the dataset's folder, and this list as --split."
    )


def _records(path: Path, lines: list[str], required: Sequence[str]) -> Iterator[tuple[int, dict[str, str]]]:
    header_index, delimiter, columns = _find_header(path, lines, required)
    # Strict, or a quotation mark that is never closed would swallow the rows below it.
    reader = csv.reader(lines[header_index + 1 :], delimiter=delimiter, skipinitialspace=True, strict=True)
    for cells in reader:
        filled = [cell.strip() for cell in cells if cell.strip()]
        is_comment = len(filled) == 1 and filled[0].startswith("#")
        is_header = _columns_named(cells[:1]) == columns[:1] and _columns_named(cells) == columns  # the first is quick
        if filled and not is_comment and not is_header:
            named = zip(columns, map(str.strip, cells), strict=False)
            yield (
                header_index + 1 + reader.line_num,
                {name: unguard_cell(cell) for name, cell in named if name and cell},
            )


def _find_header(path: Path, lines: list[str], required: Sequence[str]) -> tuple[int, str, list[str | None]]:
    """The header is the first line that names the required columns, and it shows the delimiter."""
    for index, line in enumerate(lines):
        for delimiter in _DELIMITERS:
            columns = _columns_named(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)))
            if set(required) <= set(columns):
                if repeated := [name for name in _HEADINGS if columns.count(name) > 1]:
                    raise IrisMaskError(f"{path}, line {index + 1}, has two {repeated[0]} columns. Remove one.")
                return index, delimiter, columns
    raise IrisMaskError(
        f"{path} has no header with the columns {' and '.join(required)}. "
        f"Start it with the line {','.join(required)} and save it as CSV in UTF-8."
    )


def _columns_named(cells: list[str]) -> list[str | None]:
    words = (re.sub(r"[\s_.#-]", "", cell.lower()) for cell in cells)
    return [next((name for name, heading in _HEADINGS.items() if re.fullmatch(heading, word)), None) for word in words]


def _to_row(place: str, cells: dict[str, str], in_use: list[str]) -> Row:
    if empty := [name for name in in_use if name not in cells and (name != "subject" or "merged_from" not in cells)]:
        raise IrisMaskError(f"{place}, has no {empty[0]}. Fill it in, or remove the row.")
    side = cells.get("split")
    if side and side.lower() not in _SIDES:
        raise IrisMaskError(f"{place}, has the split {side!r}. Write train or test.")
    paths = {name: typed_path(cells[name]) for name in ("image", "mask") if name in cells}
    listed_side = _SIDES[side.lower()] if side else None
    return Row(
        place, paths["image"], paths.get("mask"), cells.get("subject"), listed_side, cells.get("merged_from", "")
    )
