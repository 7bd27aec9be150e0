"""SegNet's lists: a line for each image, with its path and its label's, and a file for each side of the split."""

import re
from pathlib import Path, PurePath
from typing import Literal, NamedTuple

from irismask.data.decoding import IMAGE_SUFFIXES
from irismask.data.text import as_on_disk, typed_path
from irismask.errors import IrisMaskError

SUFFIX = ".txt"

# The image's path ends at its extension, so it may hold spaces.
_ENTRY = re.compile(
    rf"""["']?(.+?(?:{"|".join(map(re.escape, sorted(IMAGE_SUFFIXES)))}))["']?(?:[\s,;]+["']?(.*?)["']?[\s,;]*)?""",
    re.IGNORECASE,
)
_COMMENT = re.compile(r"^#.*|\s#\s.*")
_FILE_NAME = re.compile(r"[/\\]\S*\.[a-z]|\.[a-z]{3}\s.*\.[a-z]{3}$", re.IGNORECASE)
_SIDE_WORD = re.compile(r"(?<![a-z])(train|test)(?:ing)?(?![a-z])")


class Entry(NamedTuple):
    line: int
    image: PurePath
    label: PurePath | None


def parse_entry(line: str) -> tuple[str, str | None] | None:
    """The image that a line names, and what follows it."""
    match = _ENTRY.fullmatch(_COMMENT.sub("", line.strip()).strip())
    return (match[1], match[2] or None) if match else None


def parse_list(path: Path, lines: list[str]) -> list[Entry]:
    """Each line stands alone: SegNet reads word by word, and so takes the next image for a missing label."""
    entries: list[Entry] = []
    for number, line in enumerate(lines, start=1):
        if named := parse_entry(line):
            image, label = named
            entries.append(Entry(number, typed_path(image), typed_path(label) if label else None))
        elif _COMMENT.sub("", line.strip()) and (entries or _FILE_NAME.search(line)):  # A title may come first.
            raise IrisMaskError(f"{path}, line {number}, names no image. Write an image's path, then its label's.")
    if not entries:
        raise IrisMaskError(
            f"{path} is neither a list of images nor a CSV file with a header. Write an image's path and its label's "
            "on each line, and save it in UTF-8. For Darknet's box files, give the folder that holds the images."
        )
    return entries


def side_of(path: PurePath) -> Literal["train", "test"] | None:
    """What a list's name says: train.txt, casia_test.txt."""
    words = _SIDE_WORD.findall(path.stem.lower())
    return None if len(words) != 1 else "train" if words[0] == "train" else "test"


def other_side(path: Path) -> Path | None:
    """test.txt for train.txt and the reverse, if it lies beside it."""
    if not (side := side_of(path)):
        return None
    rest = _SIDE_WORD.sub("", path.name.lower())
    namesakes = (file for file in path.parent.iterdir() if _SIDE_WORD.sub("", file.name.lower()) == rest)
    return min((file for file in namesakes if side_of(file) not in (side, None)), default=None)


def find_moved(folder: Path, listed: PurePath) -> PurePath:
    """The path as written, or else its longest end that names a file in `folder`: lists come from other machines."""
    ends = (PurePath(*listed.parts[start:]) for start in range(len(listed.parts)))
    return next(filter(None, (as_on_disk(folder, end) for end in ends)), listed)
