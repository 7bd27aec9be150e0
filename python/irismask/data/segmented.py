"""Knowing the files that `segment` wrote, so that they pass neither for images nor for someone's labels."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path, PurePath

from irismask.files import file_digest

MODEL_MARK, FOLDER_LIST = ".irismask", ".irismask-folders"
CLAIMED_BY_MARK = ("masks", "probability", "uncertainty")
WRITTEN = ".written"
"""Beside the exported COCO file: its digest."""


def own_folders(out: Path) -> list[str]:
    """The subfolders of an output folder that are irismask's."""
    if not (out / MODEL_MARK).exists():
        return []
    return [*CLAIMED_BY_MARK, *((out / FOLDER_LIST).read_text().split() if (out / FOLDER_LIST).exists() else ())]


def is_edited(export: Path) -> bool:
    mark = export.with_name(WRITTEN)
    return not (mark.exists() and file_digest(export) in mark.read_text().split())


def leave_out_outputs(folder: Path, files: Sequence[PurePath]) -> list[PurePath]:
    """Of the output folders at or below `folder`, where the paths start. Polygons that were corrected stay."""

    @cache
    def is_output(parts: tuple[str, ...]) -> bool:
        return bool(parts) and (is_output(parts[:-1]) or parts[-1] in own_folders(folder.joinpath(*parts[:-1])))

    return [
        file
        for file in files
        if not is_output(file.parts[:-1]) or (file.suffix == ".json" and is_edited(folder / file))
    ]
