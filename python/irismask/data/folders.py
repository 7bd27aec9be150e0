"""Finding each image's ground truth in a folder: a labelling tool's files, a mask, or IRISSEG-CC's circles."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path, PurePath

from irismask.data import circles
from irismask.data.annotations import JSON, unknown_json, yolo
from irismask.data.annotations.finding import Labelled, labelled_in_folder
from irismask.data.annotations.json_files import read_json
from irismask.data.catalogue import KnownSet
from irismask.data.decoding import IMAGE_SUFFIXES
from irismask.data.manifests import SIDES, Side
from irismask.data.masks import ARRAY
from irismask.data.pairing import DATASET_SUFFIXES, list_files, name_some, pair, separate
from irismask.data.segmented import leave_out_outputs
from irismask.errors import IrisMaskError
from irismask.files import common_folder

_UNREAD_LABELS = {".xml", ".npz", ".pkl", ".pickle", ".ndjson", ".jsonl", ".roi"}
_KIND = r"(?:images?|imgs?|set|data|dataset|split)"
_SIDE_FOLDER = re.compile(rf"(?:{_KIND}[ _.-]?)?({'|'.join(SIDES)})(?:[ _.-]?{_KIND}|20\d\d)?")


def dataset_files(folder: Path) -> list[PurePath]:
    """The masks that `segment` wrote there are ground truth only where there is no other."""
    files = list_files(folder, DATASET_SUFFIXES | _UNREAD_LABELS)
    if len(others := leave_out_outputs(folder, files)) == len(files):
        return files
    images, masks = separate(_pictures_among(others))
    drawn = [file for file in others if file.suffix.lower() not in {*IMAGE_SUFFIXES, JSON}]
    has_labels = masks or labelled_in_folder(folder, others, needs_images=False) or pair(images, drawn)
    return others if has_labels else files


def pair_folder(folder: Path, known: KnownSet | None) -> list[Labelled]:
    files = dataset_files(folder)
    if labelled := labelled_in_folder(folder, files):
        return labelled
    pairs = {folder / image: folder / truth for image, truth in _pair_by_name(folder, files, known).items()}
    subsets = yolo.subsets(pairs)
    return [Labelled(image, truth, subsets.get(image, "")) for image, truth in pairs.items()]


def _pair_by_name(folder: Path, files: list[PurePath], known: KnownSet | None) -> dict[PurePath, PurePath]:
    if not (pictures := _pictures_among(files)):
        raise IrisMaskError(f"{folder} holds no images. Unpack the images and their masks anywhere below it.")
    images, masks = separate([file for file in pictures if not known or known.includes(file)])
    masks = masks or _arrays_among(files, images)
    # The package covers several databases, so files without an image are expected.
    pairs = pair(images, _iris_files_among(folder, files))
    if pairs and masks:
        raise mixed_truth(folder, masks[0], next(iter(pairs.values())))
    if pairs:  # It also omits a few images of each.
        _require_all(folder, [] if known else images, pairs, "circle file", "Add IRISSEG-CC's files for each image")
        return pairs
    if masks or not images:
        return _pair_masks(folder, images, masks, known)
    if pairs := pair(images, list(filter(yolo.is_yolo_file, files))):
        _require_all(folder, images, pairs, "label file", "Add one for each image, empty where it shows no iris")
        return pairs
    for file in files:
        if file.suffix.lower() == JSON:
            read_json(folder / file)
            raise unknown_json(folder / file)
        if file.suffix.lower() in _UNREAD_LABELS:
            raise IrisMaskError(
                f"{folder / file} is in a layout that irismask does not know. Export the labels as COCO, or as masks."
            )
    raise IrisMaskError(
        f"{folder} holds pictures, such as {images[0]}, but not both images and masks. Put them in the folders "
        "images/ and masks/ under the same names, or list them in a CSV manifest with the columns image and mask."
    )


def sides_by_name(pairs: Sequence[Labelled], root: Path) -> dict[Path, Side]:
    """What a tool's subsets, or folders such as train/ and test/, say. Validation stands in for a missing test."""
    if any(each.labels.suffix.lower() == JSON for each in pairs):  # Their images may lie outside the root.
        root = common_folder(list({each.image.parent for each in pairs})) or root

    @cache
    def side_of(folder: Path, subset: str) -> Side:
        below = folder.relative_to(root).parts if folder.is_relative_to(root) else ()
        names = [*re.split(r"[ _.-]", subset), *reversed(below)]
        return next((SIDES[match[1]] for name in names if (match := _SIDE_FOLDER.fullmatch(name.lower()))), "train")

    sides = {each.image: side_of(each.image.parent, each.subset) for each in pairs}
    if "test" not in sides.values():
        sides = {image: "test" if side == "validation" else side for image, side in sides.items()}
    return sides if {"train", "test"} <= set(sides.values()) else {}


def list_truths(folder: Path, files: list[PurePath]) -> dict[PurePath, PurePath | None]:
    """The ground truth in a folder that need not hold the images. Circles come with their image, if it is there."""
    unmarked, masks = separate(_pictures_among(files))
    masks = masks or _arrays_among(files, unmarked)
    if iris_files := _iris_files_among(folder, files):
        images = {truth: image for image, truth in pair(unmarked, iris_files).items()}
        if masks and (both := pair(masks, iris_files)):
            raise mixed_truth(folder, *next(iter(both.items())))
        if not masks:
            return dict(images) or dict.fromkeys(iris_files)
    if not masks and (pairs := pair(unmarked, list(filter(yolo.is_yolo_file, files)))):
        return {truth: image for image, truth in pairs.items()}
    if not masks and not unmarked:
        raise IrisMaskError(f"{folder} holds no masks. Give a folder of PNG, TIFF or other image files.")
    return dict.fromkeys(masks or unmarked)


def mixed_truth(source: Path, mask: PurePath, circle_file: PurePath) -> IrisMaskError:
    return IrisMaskError(
        f"{source} has two kinds of ground truth, which give different scores: masks, such as {mask}, and circles, "
        f"such as {circle_file}. Keep one kind there, or list one kind in a manifest."
    )


def _pictures_among(files: list[PurePath]) -> list[PurePath]:
    return [file for file in files if file.suffix.lower() in IMAGE_SUFFIXES]


def _arrays_among(files: list[PurePath], images: list[PurePath]) -> list[PurePath]:
    arrays = [file for file in files if file.suffix.lower() == ARRAY]
    return arrays if not images or pair(images, arrays) else []


def _iris_files_among(folder: Path, files: list[PurePath]) -> list[PurePath]:
    return [file for file in filter(circles.is_circle_file, files) if circles.is_iris_file(folder.absolute() / file)]


def _pair_masks(
    folder: Path, images: list[PurePath], masks: list[PurePath], known: KnownSet | None
) -> dict[PurePath, PurePath]:
    pairs = pair(images, masks)
    if not (known and known.partly_labelled and pairs):
        _require_all(folder, images, pairs, "mask", "Add a mask named after each image")
    # A known set's masks are a download of their own, so a partial copy of the images leaves some over.
    used = set(pairs.values())
    if (strays := [mask for mask in masks if mask not in used]) and not (known and pairs):
        raise IrisMaskError(
            f"In {folder} there is no image for the mask {name_some(strays)}. "
            "Add the images, or move the masks without one out of the folder."
        )
    return pairs


def _require_all(folder: Path, images: list[PurePath], pairs: dict[PurePath, PurePath], kind: str, remedy: str) -> None:
    if unlabelled := [image for image in images if image not in pairs]:
        raise IrisMaskError(
            f"In {folder} there is no {kind} for {name_some(unlabelled)}. "
            f"{remedy}, or move the images without one out of the folder."
        )
