"""The files of labelling tools, whose classes have names. The path of a sample's label file tells its format."""

from pathlib import Path

from irismask.data.annotations import coco, labelme, per_class, voc, yolo
from irismask.data.annotations.regions import EyeRegions, eye_regions
from irismask.data.frames import Size
from irismask.errors import IrisMaskError

JSON = ".json"


def read_regions(path: Path, image: Path, size: Size | None, iris_value: int | None) -> EyeRegions | None:
    """None for a plain mask. `size` is the image's, which only YOLO's files do not state."""
    if path.suffix.lower() == JSON:
        if not (coco.is_coco(path) or labelme.is_labelme(path)):
            raise unknown_json(path)
        shapes = coco.read_shapes(path, image, iris_value) if coco.is_coco(path) else labelme.read_shapes(path)
    elif yolo.is_yolo_file(path):
        if size is None:
            raise IrisMaskError(f"{path} does not state its image's size. Give the folder with the images too.")
        shapes = yolo.read_shapes(path, size, iris_value)
    elif (labelmap := voc.labelmap_of(path)) and voc.has_class(labelmap, iris_value):
        shapes = voc.read_shapes(path, labelmap, iris_value)
    elif any(per_class.other_classes(path)):
        shapes = per_class.read_shapes(path, iris_value)
    else:
        return None
    return eye_regions(shapes, Size.of(shapes[0].region), path, iris_value)


def companions(path: Path) -> list[Path]:
    """The other files that `read_regions` opens."""
    names = yolo.names_file(path) if yolo.is_yolo_file(path) else voc.labelmap_of(path)
    return [names] if names else [other for _, other in per_class.other_classes(path)]


def unknown_json(path: Path) -> IrisMaskError:
    return IrisMaskError(f"{path} is in a layout that irismask does not know. Export the labels as COCO or LabelMe.")
