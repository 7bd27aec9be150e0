"""What is written for one image or frame: its rows, and its files by their paths."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from irismask.data.images import content_digest, read_image
from irismask.errors import IrisMaskError
from irismask.inference.eye import Eye
from irismask.inference.own_masks import OwnMasks
from irismask.inference.result import Result
from irismask.inference.segmenter import Segmenter
from irismask.outputs.exports import LARGEST_FOR_USIT, USIT, export
from irismask.outputs.folder import OTHER_EYES
from irismask.outputs.naming import NamedImage
from irismask.outputs.pictures import CLASSES, MASKS, classes_png, pictures_of, unrolled_pictures
from irismask.outputs.table import DIGEST, EXPORT, SOURCE

Rows = list[dict[str, Any]]
Files = dict[str, bytes]
_NO_PUPIL = "no pupil was found, so the iris was neither unrolled nor exported"
_TOO_LARGE = "USIT fits lids wrongly in a frame this large, so crop the eye and segment it again"


@dataclass(frozen=True)
class Extras:
    masks: bool
    maps: bool
    usable: bool
    classes: bool
    overlays: bool
    unrolled: bool
    quality: bool
    exports: tuple[str, ...]


class Outputs(NamedTuple):
    rows: Rows
    """One for each eye, or one if there is none."""
    pictures: Files
    of_eyes: list[Files]

    def files(self) -> Files:
        """Each eye's go into the folder of the number that its row gives it."""
        files = dict(self.pictures)
        for row, own in zip(self.rows, self.of_eyes, strict=False):
            folder = f"{OTHER_EYES}/{row['eye']}/" if row["eye"] > 1 else ""
            files |= {folder + path: content for path, content in own.items()}
        return files


def segment_batch(extras: Extras, segmenter: Segmenter, places: Sequence[NamedImage]) -> list[tuple[Rows, Files]]:
    read = [_read(segmenter, place) for place in places]
    results = segmenter.segment_batch([found for _, found in read if isinstance(found, np.ndarray)])

    def outputs(place: NamedImage, origin: dict[str, Any], result: Result) -> tuple[Rows, Files]:
        made = outputs_of(result, extras, place.output.as_posix(), place.stem, segmenter.mismatch(result.image))
        return [row | origin for row in made.rows], made.files()

    return [
        ([origin], {})
        if found is None
        else outputs(place, origin, found if isinstance(found, Result) else next(results))
        for place, (origin, found) in zip(places, read, strict=True)
    ]


def _read(segmenter: Segmenter, place: NamedImage) -> tuple[dict[str, Any], NDArray[np.uint8] | Result | None]:
    """Where it is from, and the picture. A user's own mask is a result already."""
    origin: dict[str, Any] = {"file": place.name.as_posix(), SOURCE: str(place.source)}
    try:
        origin[DIGEST], image = content_digest(place.source), read_image(place.source)
        # An engine's failure is no fault of the file, but a mask of the user's is a file too.
        return origin, segmenter.segment_file(image, place.source) if isinstance(segmenter, OwnMasks) else image
    except IrisMaskError as error:
        return origin | {"status": "unreadable", "note": str(error)}, None


def outputs_of(result: Result, extras: Extras, name: str, stem: str, note: str) -> Outputs:
    """Pictures are called `name`, and exports start with `stem`."""
    pictures = pictures_of(result, masks=extras.masks, maps=extras.maps, usable=extras.usable, overlays=extras.overlays)
    files = {f"{kind}/{name}": picture for kind, picture in pictures}
    if extras.classes:
        files[f"{CLASSES}/{name}"] = classes_png(result)
    facts = {"mask": f"{MASKS}/{name}" if extras.masks else None, "note": note}
    rows: Rows = [{**record, **facts} for record in result.records(quality=extras.quality)]
    of_eyes = [_files_of_eye(eye, extras, name, stem) for eye in result.eyes]
    for own, row in zip(of_eyes, rows, strict=False):
        problem = ""
        if own and extras.exports:
            row[EXPORT] = stem
            problem = _TOO_LARGE * (USIT in extras.exports and result.mask.size > LARGEST_FOR_USIT)
        elif not own and (extras.unrolled or extras.exports):
            problem = _NO_PUPIL
        row["note"] = "; ".join(filter(None, (note, problem)))
    return Outputs(rows, files, of_eyes)


def _files_of_eye(eye: Eye, extras: Extras, name: str, stem: str) -> Files:
    pictures = unrolled_pictures(eye) if extras.unrolled else ()
    files = {f"{kind}/{name}": picture for kind, picture in pictures}
    for recogniser in extras.exports:
        files |= {f"{recogniser}/{stem}{end}": content for end, content in export(eye, recogniser).items()}
    return files
