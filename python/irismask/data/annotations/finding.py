"""Recognising a labelling tool's layout in a folder, and pairing its images with their label files."""

from pathlib import Path, PurePath
from typing import NamedTuple

from irismask.data.annotations import JSON, coco, labelme, per_class, unknown_json, voc
from irismask.data.decoding import IMAGE_SUFFIXES
from irismask.data.manifests import locate
from irismask.data.pairing import list_pictures, name_some, pair, separate
from irismask.data.text import as_on_disk
from irismask.errors import IrisMaskError

_NO_MASKS = ("captions_", "person_keypoints_", "panoptic_")
"""The other files of an export in COCO's format."""


class Labelled(NamedTuple):
    image: Path
    labels: Path
    subset: str = ""
    """What the tool calls the part of the set that it is in, such as train."""


def labelled_in_file(path: Path, *, needs_images: bool = True) -> list[Labelled]:
    if labelme.is_labelme(path):
        return _from_labelme([path], [], needs_images)
    if not coco.is_coco(path):
        raise unknown_json(path)
    # Tools keep it in annotations/, beside the folder of images.
    above = path.parents[path.parent.name.lower() == "annotations"]
    return _from_coco([path], [above / name for name in list_pictures(above)], needs_images)


def labelled_in_folder(folder: Path, files: list[PurePath], *, needs_images: bool = True) -> list[Labelled]:
    """Empty for plain masks, and for YOLO's files. Images that the tool has no labels for are left out."""
    pictures = [file for file in files if file.suffix.lower() in IMAGE_SUFFIXES]
    if masks := [file for file in pictures if voc.MASKS in file.parts]:
        return _from_voc(folder, pictures, masks, needs_images)
    others, irises = per_class.split_by_class(pictures)
    # Images may be called a_iris.png too, and their plain masks after them.
    if (
        irises
        and not pair(*separate(list(irises.values())))
        and ((pairs := pair(separate(others)[0], list(irises))) or not (others or needs_images))
    ):
        images = {name: image for image, name in pairs.items()}
        return _with_images(
            folder, {mask: images.get(name, None if needs_images else name) for name, mask in irises.items()}
        )
    documents = [folder / file for file in files if file.suffix.lower() == JSON and not file.name.startswith(_NO_MASKS)]
    if not documents or pair(*separate(pictures)) or not any(map(_is_known, documents)):
        return []
    # Now a file that is not valid is an error, as it may hold labels.
    everywhere = [folder / picture for picture in pictures]
    if found := list(filter(coco.is_coco, documents)):
        return _from_coco(found, everywhere, needs_images)
    return _from_labelme(list(filter(labelme.is_labelme, documents)), everywhere, needs_images)


def _is_known(path: Path) -> bool:
    try:
        return coco.is_coco(path) or labelme.is_labelme(path)
    except IrisMaskError:
        return False


def _from_coco(documents: list[Path], pictures: list[Path], needs_images: bool) -> list[Labelled]:
    found: dict[Path, Labelled] = {}
    for path in documents:
        for image in coco.locate_images(path, pictures, required=needs_images):
            if image in found:
                raise IrisMaskError(f"{image} is listed twice, in {found[image].labels} and {path}. Keep one of them.")
            found[image] = Labelled(image, path, path.stem)
    return list(found.values())


def _from_labelme(documents: list[Path], pictures: list[Path], needs_images: bool) -> list[Labelled]:
    """A file is for the image of its own name, which may since have moved or been renamed with it."""
    namesakes = pair([path.with_suffix(".png") for path in documents], pictures)
    found = []
    for path in documents:
        stated = labelme.image_name(path)
        image = namesakes.get(path.with_suffix(".png")) or as_on_disk(path.parent, stated)
        if not image and needs_images:
            raise IrisMaskError(f"{path} is for {stated}, which is not there. Put the image beside it.")
        found.append(Labelled(locate(path.parent, image or PurePath(stated.name)), path))
    return found


def _from_voc(folder: Path, pictures: list[PurePath], masks: list[PurePath], needs_images: bool) -> list[Labelled]:
    def within(mask: PurePath) -> PurePath:
        return PurePath(*mask.parts[mask.parts.index(voc.MASKS) + 1 :])

    others = [each for each in pictures if not any(part.startswith("Segmentation") for part in each.parts[:-1])]
    images = {name: image for image, name in pair(others, list(map(within, masks))).items()}
    subsets = voc.listed_subsets(folder.joinpath(*masks[0].parts[: masks[0].parts.index(voc.MASKS)]))
    found = _with_images(
        folder, {mask: images.get(within(mask)) or (None if needs_images else within(mask)) for mask in masks}
    )
    return [each._replace(subset=subsets.get(within(each.labels).with_suffix(""), "")) for each in found]


def _with_images(folder: Path, images: dict[PurePath, PurePath | None]) -> list[Labelled]:
    if missing := [mask for mask, image in images.items() if image is None]:
        raise IrisMaskError(f"In {folder} there is no image for the mask {name_some(missing)}. Add the images.")
    return [Labelled(folder / image, folder / mask) for mask, image in images.items() if image]
