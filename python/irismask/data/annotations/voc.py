"""The PASCAL VOC layout, as CVAT exports it: coloured masks in SegmentationClass/, named in labelmap.txt."""

from pathlib import Path, PurePath

import numpy as np

from irismask.data.annotations.regions import Shape, require_iris_class
from irismask.data.decoding import decode
from irismask.data.text import read_lines
from irismask.errors import IrisMaskError

MASKS = "SegmentationClass"


def labelmap_of(mask: Path) -> Path | None:
    above = (folder.parent / "labelmap.txt" for folder in mask.parents if folder.name == MASKS)
    return next(filter(Path.is_file, above), None) if MASKS in mask.parts else None


def listed_subsets(folder: Path) -> dict[PurePath, str]:
    """The list that names each mask, by its path in SegmentationClass/ without the ending."""
    lists = sorted(folder.glob("ImageSets/Segmentation/*.txt"), key=lambda path: path.stem != "trainval")
    return {PurePath(line.strip().strip('"')): path.stem for path in lists for line in read_lines(path)}


def has_class(labelmap: Path, iris_value: int | None) -> bool:
    """A greater value is a colour's, by which the file is read as any other mask."""
    return iris_value is None or iris_value < len(_read_labelmap(labelmap))


def read_shapes(path: Path, labelmap: Path, iris_value: int | None) -> list[Shape]:
    classes = _read_labelmap(labelmap)
    require_iris_class({number: name for number, (name, _) in enumerate(classes)}, labelmap, iris_value)
    picture = decode(path)
    if picture.mode == "L" and np.asarray(picture).max() < len(classes):
        return [Shape(name, number, np.asarray(picture) == number) for number, (name, _) in enumerate(classes)]
    codes = np.asarray(picture.convert("RGBA")).view("<u4")[..., 0] & 0xFFFFFF
    shapes = [Shape(name, number, codes == code) for number, (name, code) in enumerate(classes)]
    # VOC's own masks have a thin outline of no class.
    if np.isin(codes, [0, *(code for _, code in classes)]).mean() < 0.95:
        raise IrisMaskError(
            f"{path} has colours that {labelmap} does not name. Export both again, and keep them as PNG."
        )
    return shapes


def _read_labelmap(path: Path) -> list[tuple[str, int]]:
    """Each line is name:red,green,blue:parts:actions."""
    rows = [line.strip().split(":") for line in read_lines(path) if line.strip() and not line.lstrip().startswith("#")]
    try:
        return [(row[0], int.from_bytes(bytes(map(int, row[1].split(","))), "little")) for row in rows]
    except (IndexError, ValueError) as error:
        raise IrisMaskError(f"{path} is not a label map. Write a line for each class, as in iris:0,255,0::") from error
