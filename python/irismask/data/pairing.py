"""Telling masks from images, and finding the two files that are about the same picture, by their paths alone.

All paths here are relative to the folder that was searched, so that the folders above it play no part.
"""

import re
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from functools import lru_cache
from itertools import chain, takewhile
from pathlib import Path, PurePath
from typing import NamedTuple

from irismask.data import circles
from irismask.data.catalogue import SUBJECT_NAMINGS, Naming
from irismask.data.decoding import IMAGE_SUFFIXES
from irismask.data.images import find_files
from irismask.data.text import composed
from irismask.errors import IrisMaskError

_MASK_WORD = r"(?:masks?|labels?|gt|(?:ground[ _-]?)?truths?|annotations?|seg|segmentations?|pred|predictions?)"
_IMAGE_WORD = r"(?:images?|imgs?)"
_GAP = r"[ _.-]"
_MASK_AFFIX = re.compile(rf"^(?:operator[a-z]|{_MASK_WORD})(?:{_GAP}+|(?=\d)|$)|(?:{_GAP}+|(?<=\d)){_MASK_WORD}$")
_IMAGE_AFFIX = re.compile(rf"^{_IMAGE_WORD}(?:{_GAP}+|(?=\d)|$)|(?:{_GAP}+|(?<=\d)){_IMAGE_WORD}$")
_LETTER_M = re.compile(rf"(?<=\d){_GAP}?m$")
_MASK_FOLDER = re.compile(rf"(?<![a-z]){_MASK_WORD}(?![a-z])|annot$")  # SegNet has train/ and trainannot/.
_IMAGE_FOLDER = re.compile(rf"(?<![a-z]){_IMAGE_WORD}(?![a-z])")
DATASET_SUFFIXES = IMAGE_SUFFIXES | {circles.SUFFIX, ".txt", ".json", ".npy"}


class _Entry(NamedTuple):
    path: PurePath
    folders: tuple[str, ...]
    """Innermost first, without the words that only say "images" or "masks"."""


def list_files(folder: Path, suffixes: Container[str]) -> list[PurePath]:
    return [PurePath(name) for name in find_files(folder, suffixes)]


def list_pictures(folder: Path) -> list[PurePath]:
    return list_files(folder, IMAGE_SUFFIXES)


def separate(files: Sequence[PurePath]) -> tuple[list[PurePath], list[PurePath]]:
    """Return the images and the masks."""
    # A folder that holds everything, such as "Iris segmentation", tells no file from another.
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, zip(*(f.parts[:-1] for f in files), strict=False))))
    masks = [file for file in files if _is_marked_as_mask(file, shared)] or _masks_ending_in_m(files)
    marked = set(masks)
    images = [file for file in files if file not in marked]
    # IRISSEG-EP has a second operator's masks for some images.
    if any(_stem(mask).startswith("operatora_") for mask in masks):
        masks = [mask for mask in masks if not re.match(r"operator[b-z]_", _stem(mask))]
    return images, masks


def pair(left: Sequence[PurePath], right: Sequence[PurePath]) -> dict[PurePath, PurePath]:
    """Map each file on the left to its partner on the right, if it has one. Folders decide between equal names."""
    if not left or not right:
        return {}
    naming = _naming_with_respelled_masks([*left, *right])
    lefts, rights = _group_by_name(left, naming), _group_by_name(right, naming)
    shared_folders = _telling_folders(lefts, rights)
    partners = {
        one.path: other.path
        for name, entries in lefts.items()
        for one, other in _pair_namesakes(entries, rights.get(name, []))
        if not any(a != b and {a, b} & shared_folders for a, b in zip(one.folders, other.folders, strict=False))
    }
    return {path: partners[path] for path in left if path in partners}


def name_some(paths: Sequence[PurePath]) -> str:
    """A few of the paths, for a message."""
    shown = ", ".join(path.as_posix() for path in paths[:3])
    return shown if len(paths) <= 3 else f"{shown} and {len(paths) - 3:,} more"


def _pair_namesakes(left: list[_Entry], right: list[_Entry], depth: int = 0) -> Iterator[tuple[_Entry, _Entry]]:
    if len(left) == len(right) == 1:
        yield left[0], right[0]
    elif left and right:
        if any(all(len(entry.folders) <= depth for entry in side) for side in (left, right)):
            rivals, single = (left, right) if len(left) > 1 else (right, left)
            raise IrisMaskError(
                f"{name_some([entry.path for entry in rivals])} could each belong to {single[0].path.as_posix()}. "
                "Remove the duplicates, or give the files of each pair the same name and subfolders."
            )
        others = _group_by_folder(right, depth)
        for folder, entries in _group_by_folder(left, depth).items():
            yield from _pair_namesakes(entries, others[folder], depth + 1)


def _group_by_folder(entries: list[_Entry], depth: int) -> defaultdict[tuple[str, ...], list[_Entry]]:
    groups = defaultdict(list)
    for entry in entries:
        groups[entry.folders[depth : depth + 1]].append(entry)
    return groups


def _group_by_name(paths: Sequence[PurePath], naming: Naming | None) -> dict[str, list[_Entry]]:
    groups = defaultdict(list)
    for path in paths:
        if naming and (fields := naming.fields(path)):
            groups["/".join(fields.values())].append(_Entry(path, ()))
        else:
            name = _LETTER_M.sub("", _IMAGE_AFFIX.sub("", _MASK_AFFIX.sub("", _stem(path))))
            folders = filter(None, map(_neutral_folder_name, reversed(path.parts[:-1])))
            groups[name].append(_Entry(path, tuple(folders)))
    return groups


def _telling_folders(lefts: dict[str, list[_Entry]], rights: dict[str, list[_Entry]]) -> set[str]:
    """Those on both sides, such as a subject's, but not one that merely holds everything."""
    left, right = ({entry.folders for entry in chain(*groups.values())} for groups in (lefts, rights))
    return (set(chain(*left)) & set(chain(*right))) - set.intersection(*map(set, left | right))


def _naming_with_respelled_masks(paths: Sequence[PurePath]) -> Naming | None:
    for naming in SUBJECT_NAMINGS:
        if naming.mask_pattern and any(re.search(naming.mask_pattern, path.stem, re.IGNORECASE) for path in paths):
            return naming
    return None


def _is_marked_as_mask(path: PurePath, shared_folders: int) -> bool:
    if _MASK_AFFIX.search(_stem(path)):
        return True
    for folder in map(_fold, reversed(path.parts[shared_folders:-1])):
        says_masks, says_images = bool(_MASK_FOLDER.search(folder)), bool(_IMAGE_FOLDER.search(folder))
        if says_masks != says_images:
            return says_masks
    return False


def _masks_ending_in_m(files: Sequence[PurePath]) -> list[PurePath]:
    """A lone letter is weak evidence, so it counts only where some such file has a namesake without it."""
    stems = set(map(_stem, files))
    candidates = [file for file in files if _LETTER_M.search(_stem(file))]
    return candidates if any(_LETTER_M.sub("", _stem(file)) in stems for file in candidates) else []


@lru_cache(maxsize=1024)
def _neutral_folder_name(folder: str) -> str:
    if folder.endswith(circles.IRIS_FOLDER):
        return ""
    return _IMAGE_FOLDER.sub("", _MASK_FOLDER.sub("", _fold(folder))).strip(" _.-")


def _stem(path: PurePath) -> str:
    """The name without its extensions: some tools call the mask of a.jpg a.jpg.png."""
    name = _fold(path.name)
    while (suffix := name[name.rfind(".") :]) in DATASET_SUFFIXES:
        name = name.removesuffix(suffix)
    return name.removesuffix(circles.IRIS_ENDING)


def _fold(text: str) -> str:
    return composed(text).casefold()
