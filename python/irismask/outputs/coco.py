"""An output folder's masks as COCO polygons, for correcting in a labelling tool."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from irismask.data.annotations.coco import draw
from irismask.data.annotations.regions import CUT_OUT, IRIS, PUPIL
from irismask.data.frames import Box, Size
from irismask.data.images import read_image
from irismask.data.segmented import WRITTEN, is_edited
from irismask.errors import UsageError
from irismask.files import common_folder, digest, file_digest, path_below, write_bytes
from irismask.inference.eye import eyes_in_mask
from irismask.parallel import ordered_map

COCO = "coco"
ANNOTATIONS = "annotations.json"
_CLASSES = (IRIS, PUPIL, CUT_OUT)
_TOLERANCES = (4.0, 2.0, 1.0, 0.6, 0.3, 0)
"""In pixels. The first that keeps a shape gives the fewest corners to move."""
_MOST_CHANGED = 0.006
_ENLARGED_TO = 600


def require_unedited(folder: Path) -> None:
    if (path := folder / COCO / ANNOTATIONS).exists() and is_edited(path):
        raise UsageError(f"{path} was edited, and would be overwritten. Move it away, or choose another -o folder.")


def write_coco(folder: Path, masks: Iterable[tuple[Path, Path]]) -> None:
    """`masks` are the folder's, each with its image's path."""
    pairs, images, annotations = list(masks), [], list[dict[str, Any]]()
    if not pairs:
        return
    base = common_folder(list({source.parent for _, source in pairs}))
    drawn = ordered_map(_shapes_in, [mask for mask, _ in pairs])
    for number, ((_, source), (size, shapes)) in enumerate(zip(pairs, drawn, strict=True), start=1):
        name = path_below(source, base).as_posix()
        images.append({"id": number, "file_name": name, **size._asdict(), "path": str(source)})
        annotations += ({"id": len(annotations) + 1, "image_id": number, **shape} for shape in shapes)
    categories = [{"id": number, "name": name, "supercategory": ""} for number, name in enumerate(_CLASSES, start=1)]
    facts = {"info": {"description": "Model-labelled by irismask"}, "licenses": [], "categories": categories}
    content = json.dumps(facts | {"images": images, "annotations": annotations}).encode()
    path = folder / COCO / ANNOTATIONS
    require_unedited(folder)
    # Both digests, so that a kill between the two files does not look like an edit.
    write_bytes(folder / COCO / WRITTEN, f"{digest(content)} {file_digest(path) if path.exists() else ''}".encode())
    write_bytes(path, content)


def _shapes_in(path: Path) -> tuple[Size, list[dict[str, Any]]]:
    """Polygons have no holes, so each iris is filled, and its pupil and other holes lie on top."""
    picture, shapes = read_image(path), list[dict[str, Any]]()
    for eye in eyes_in_mask(picture, picture > 0, np.zeros(picture.shape, np.float32)):
        box = Box(*cv2.boundingRect(eye.mask.view(np.uint8)))
        for name, polygons in _outline(
            eye.mask[box.window], eye.pupil and (eye.pupil.x - box.left, eye.pupil.y - box.top)
        ):
            corners = np.concatenate(polygons) + box[:2]
            shapes.append(
                {
                    "category_id": _CLASSES.index(name) + 1,
                    "segmentation": [(polygon + box[:2]).round(2).ravel().tolist() for polygon in polygons],
                    "area": round(sum(cv2.contourArea(polygon.astype(np.float32)) for polygon in polygons), 1),
                    "bbox": np.concatenate([corners.min(0), np.ptp(corners, axis=0)]).round(2).tolist(),
                    "iscrowd": 0,
                }
            )
    return Size.of(picture), shapes


def _outline(mask: NDArray[np.bool_], pupil: tuple[float, float] | None) -> Iterator[tuple[str, list[NDArray[Any]]]]:
    # OpenCV's contours run through pixels' centres and COCO's along their edges. Enlarging brings them together.
    size = Size.of(mask)
    factor = min(max(_ENLARGED_TO // max(size), 1), 8)
    large = cv2.resize(mask.view(np.uint8), None, fx=factor, fy=factor, interpolation=cv2.INTER_NEAREST)
    contours, hierarchy = cv2.findContours(large, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)

    def name_of(contour: NDArray[Any], parent: int) -> str:
        is_pupil = pupil and cv2.pointPolygonTest(contour, (pupil[0] * factor, pupil[1] * factor), False) >= 0
        return IRIS if parent < 0 else PUPIL if is_pupil else CUT_OUT

    names = list(map(name_of, contours, hierarchy[0, :, 3], strict=True))
    for tolerance in _TOLERANCES:
        simple = [(cv2.approxPolyDP(each, tolerance * factor, True)[:, 0] + 0.5) / factor for each in contours]
        parts = {
            name: [one for one, its in zip(simple, names, strict=True) if its == name and len(one) > 2]
            for name in _CLASSES
        }
        iris, *holes = (draw([one.ravel().tolist() for one in part], size) for part in parts.values())
        if np.count_nonzero((iris & ~holes[0] & ~holes[1]) != mask) <= 2 * _MOST_CHANGED * np.count_nonzero(mask):
            break
    return ((name, part) for name, part in parts.items() if part)
