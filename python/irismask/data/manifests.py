"""Reading the files that list images: manifests and splits, as programs, people and spreadsheets write them."""

import csv
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product, takewhile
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
    "eye": r"eye",
    "merged_from": r"mergedfrom",
}
_SPLIT_LIKE = ("set", "partition", "phase")
"""Under these headings, one test image is enough for the column to be the split."""
SIDES: dict[str, Side] = {
    "train": "train",
    "training": "train",
    "val": "validation",
    "valid": "validation",
    "validation": "validation",
    "test": "test",
    "testing": "test",
}


@dataclass(frozen=True)
class Listing:
    """One row of a manifest, a split or a list."""

    place: str
    """The file and the line, for messages."""
    image: PurePath
    mask: PurePath | None
    subject: str | None
    side: Side | None
    merged_from: str
    """In a merged set's split: the set, and after a colon the iris's value in its masks if it has one."""
    eye: str | None = None

    def on_both_sides(self) -> IrisMaskError:
        return IrisMaskError(f"{self.place}, puts {self.image} on a second side of the split. List each image once.")


def read_rows(path: Path, required: Sequence[str], root: Path | None = None) -> list[Listing]:
    """Read the columns image, mask, subject and split. Each is either filled in every row or in none.

    The paths start from `root`. One of SegNet's lists is read together with that of the split's other side.
    """
    if is_list(path):
        return _read_lists(path, required)
    try:
        records = _records(path, read_lines(path), required)
    except csv.Error as error:
        raise IrisMaskError(
            f"{path} is not valid CSV ({error}). Check its quotation marks, and save it as CSV."
        ) from error
    if not records:
        raise IrisMaskError(f"{path} lists no images. Add a row for each, below the header.")
    in_use = [name for name in _HEADINGS if name in required or any(name in cells for cells in records.values())]
    # Only matching reads the eyes, and it needs no masks.
    in_use = [name for name in in_use if name != "eye" or tuple(required) == ("image",)]
    return [_to_row(f"{path}, line {number}", cells, in_use, root) for number, cells in records.items()]


def is_list(path: Path) -> bool:
    """A text file is one of SegNet's lists, unless a CSV header comes before its first image."""
    if path.suffix.lower() != lists.SUFFIX:
        return False
    for line in takewhile(lambda line: not lists.parse_entry(line), read_lines(path)):
        columns = set(_columns_named(re.split(f"[{_DELIMITERS}]", line.replace('"', ""))))
        if "image" in columns and columns & {"mask", "split"}:
            return False
    return True


def read_sides(path: Path, root: Path | None = None) -> dict[PurePath, Listing]:
    """Read a split file, giving each image's row."""
    rows: dict[PurePath, Listing] = {}
    for row in read_rows(path, ("image", "split"), root):
        if rows.setdefault(row.image, row).side != row.side:
            raise row.on_both_sides()
    return rows


def locate(root: Path, listed: PurePath) -> Path:
    """The absolute path of a listed file."""
    return Path(os.path.abspath(os.path.join(root, listed)))  # noqa: PTH100, PTH118 (pathlib would parse it thrice)


def relative_name(path: Path, root: Path) -> PurePath:
    """How a list in `root` names the file: the inverse of `locate`."""
    return PurePath(os.path.relpath(path, root))


def _read_lists(path: Path, required: Sequence[str]) -> list[Listing]:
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
            rows.append(Listing(place, image, mask, None, side, ""))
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


def _records(path: Path, lines: list[str], required: Sequence[str]) -> dict[int, dict[str, str]]:
    """The filled cells by column, for each line's number."""
    header_index, delimiter, columns = _find_header(path, lines, required)
    # Strict, or a quotation mark that is never closed would swallow the rows below it.
    reader = csv.reader(lines[header_index + 1 :], delimiter=delimiter, skipinitialspace=True, strict=True)
    rows = {}
    for cells in reader:
        filled = [cell.strip() for cell in cells if cell.strip()]
        is_comment = len(filled) == 1 and filled[0].startswith("#")
        is_header = _columns_named(cells[:1]) == columns[:1] and _columns_named(cells) == columns  # the first is quick
        if filled and not is_comment and not is_header:
            rows[header_index + 1 + reader.line_num] = list(map(str.strip, cells))
    if "split" not in columns:
        headings = next(csv.reader([lines[header_index]], delimiter=delimiter, skipinitialspace=True))
        columns = _with_split_column(path, headings, list(rows.values()))
    if not set(required) <= set(columns):
        raise _no_header(path, required)
    return {
        number: {name: unguard_cell(cell) for name, cell in zip(columns, cells, strict=False) if name and cell}
        for number, cells in rows.items()
    }


def _with_split_column(path: Path, headings: list[str], rows: list[list[str]]) -> list[str | None]:
    """A column that says train for some images, and test or validation for others, is the split by any heading."""

    def sides_in(place: int) -> set[Side]:
        return {SIDES[word] for cells in rows if len(cells) > place and (word := cells[place].lower()) in SIDES}

    columns = _columns_named(headings)
    places = [place for place, name in enumerate(columns) if name is None and sides_in(place) - {"train"}]
    places = [each for each in places if "train" in sides_in(each) or headings[each].strip().lower() in _SPLIT_LIKE]
    if len(places) > 1:
        raise IrisMaskError(f"{path} has {len(places)} columns that say train or test. Head the one to use `split`.")
    return ["split" if place in places else name for place, name in enumerate(columns)]


def _find_header(path: Path, lines: list[str], required: Sequence[str]) -> tuple[int, str, list[str | None]]:
    """The header is the first line that names the required columns, and it shows the delimiter."""
    # A split's column may go by any heading, which a title above the header must not pass for.
    for needed, (index, line) in product((set(required), set(required) - {"split"}), enumerate(lines)):
        for delimiter in _DELIMITERS:
            columns = _columns_named(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)))
            if needed <= set(columns) and (len(columns) > 1 or (len(required) == 1 and delimiter == _DELIMITERS[-1])):
                if repeated := [name for name in _HEADINGS if columns.count(name) > 1]:
                    raise IrisMaskError(f"{path}, line {index + 1}, has two {repeated[0]} columns. Remove one.")
                return index, delimiter, columns
    raise _no_header(path, required)


def _no_header(path: Path, required: Sequence[str]) -> IrisMaskError:
    return IrisMaskError(
        f"{path} has no header with the columns {' and '.join(required)}. "
        f"Start it with the line {','.join(required)} and save it as CSV in UTF-8."
    )


def _columns_named(cells: list[str]) -> list[str | None]:
    words = (re.sub(r"[\s_.#-]", "", cell.lower()) for cell in cells)
    return [next((name for name, heading in _HEADINGS.items() if re.fullmatch(heading, word)), None) for word in words]


def _to_row(place: str, cells: dict[str, str], in_use: list[str], root: Path | None) -> Listing:
    if empty := [name for name in in_use if name not in cells and (name != "subject" or "merged_from" not in cells)]:
        raise IrisMaskError(f"{place}, has no {empty[0]}. Fill it in, or remove the row.")
    side = cells.get("split")
    if side and side.lower() not in SIDES:
        raise IrisMaskError(f"{place}, has the split {side!r}. Write train or test.")
    paths = {name: typed_path(cells[name], root) for name in ("image", "mask") if name in cells}
    listed_side = SIDES[side.lower()] if side else None
    return Listing(
        place,
        paths["image"],
        paths.get("mask"),
        cells.get("subject"),
        listed_side,
        cells.get("merged_from", ""),
        cells.get("eye"),
    )
