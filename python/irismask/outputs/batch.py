"""Segmenting files and folders into an output folder."""

import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np

from irismask.classical import METHODS
from irismask.data.images import content_digest, encode, find_images, read_image
from irismask.errors import IrisMaskError, UsageError
from irismask.inference import models
from irismask.inference.defaults import NONE
from irismask.inference.eye import Eye
from irismask.inference.many import map_images
from irismask.inference.methods import MethodSegmenter
from irismask.inference.nets import NetSegmenter
from irismask.inference.region import RegionSegmenter
from irismask.inference.segmenter import Segmenter
from irismask.outputs.exports import ENDINGS, export
from irismask.outputs.folder import OTHER_EYES, OutputFolder
from irismask.outputs.naming import NamedImage, name_outputs
from irismask.outputs.pictures import (
    CLASSES,
    MASKS,
    OVERLAYS,
    UNROLLED,
    UNROLLED_MASKS,
    USABLE,
    classes_png,
    pictures_of,
    unrolled_pictures,
)
from irismask.outputs.table import CIRCLE_COLUMNS, DIGEST, ELLIPSE_COLUMNS, EXPORT, EYE, QUALITY_COLUMNS, SOURCE
from irismask.parallel import Cluster, check_workers

_Path = str | os.PathLike[str]
_NO_PUPIL = "no pupil was found, so the iris was neither unrolled nor exported"


@dataclass(frozen=True, slots=True)
class SegmentedFile:
    source: Path
    status: Literal["ok", "no_iris", "unreadable"]
    mask: Path | None
    """Where its mask is. None for an unreadable file."""
    note: str
    is_renamed: bool
    """Whether the mask has another name than it would have in an empty folder."""


@dataclass(frozen=True)
class _Extras:
    maps: bool
    usable: bool
    classes: bool
    overlays: bool
    unrolled: bool
    quality: bool
    exports: tuple[str, ...]


def segment_files(
    inputs: _Path | Iterable[_Path],
    out: _Path,
    model: models.ModelName | None = None,
    engine: str | None = None,
    *,
    samples: int | None = None,
    seed: int = 0,
    detector: models.ModelName | None = None,
    pupil_radius: tuple[float, float] | None = None,
    iris_radius: tuple[float, float] | None = None,
    maps: bool = False,
    usable: bool = False,
    classes: bool = False,
    overlays: bool = False,
    unrolled: bool = False,
    quality: bool = False,
    export: str | Iterable[str] = (),
    workers: int | None = None,
    scheduler: str | None = None,
    on_file: Callable[[SegmentedFile, int], None] = lambda *_: None,
    on_waiting: Callable[[str], None] = lambda _: None,
) -> list[SegmentedFile]:
    """Segment image files, and the images below folders, into the folder `out`, as `irismask segment` does.

    The options from `model` to `iris_radius` are those of `load`, and the next nine are the command's.
    No output of another image is replaced. A file that cannot be read gets the status "unreadable", and stops nothing.
    `on_file` gets each file once it is written, with the number of all. `on_waiting` is told of an empty cluster.
    """
    check_workers(workers, scheduler)
    exports = (export,) if isinstance(export, str) else tuple(dict.fromkeys(export))
    if unknown := set(exports).difference(ENDINGS):
        raise UsageError(f"There is no export for {min(unknown)!r}. Choose from: {', '.join(ENDINGS)}.")
    if scheduler is not None:
        model, detector = model and _as_seen_from_anywhere(model), detector and _as_seen_from_anywhere(detector)
    radii = {"pupil_radius": pupil_radius, "iris_radius": iris_radius}
    factory = partial(models.load, model, engine, samples=samples, seed=seed, detector=detector, **radii)
    work = partial(_segment_file, _Extras(maps, usable, classes, overlays, unrolled, quality, exports))
    asked = {UNROLLED: unrolled, UNROLLED_MASKS: unrolled, OVERLAYS: overlays, USABLE: usable, CLASSES: classes}
    folder = OutputFolder(Path(out), [*filter(asked.get, asked), *exports])
    found = _find([inputs] if isinstance(inputs, str | os.PathLike) else inputs, folder)
    done = []
    with ExitStack() as stack:
        cluster = None if scheduler is None else stack.enter_context(closing(Cluster(scheduler, on_waiting)))
        segmenter = stack.enter_context(factory())
        require_effect(segmenter, engine, samples, seed)
        table = stack.enter_context(folder.held())
        images = folder.claim(segmenter, found, table)
        add_row = stack.enter_context(table.adding([*QUALITY_COLUMNS * quality, *[EXPORT] * bool(exports)]))
        outcomes = stack.enter_context(closing(map_images(work, images, segmenter, factory, cluster or workers)))

        def keep(image: NamedImage, rows: Sequence[Mapping[str, object]], files: Mapping[str, bytes]) -> None:
            """Only this process writes, so that whenever it stops, the files and the table agree."""
            folder.store(image, files)
            for row in rows:
                add_row(f"{MASKS}/{image.output.as_posix()}", row)

        for usual, image, (rows, files) in zip(found, images, outcomes, strict=True):
            try:
                keep(image, rows, files)
            except KeyboardInterrupt:
                keep(image, rows, files)
                raise
            row = max(rows, key=lambda row: len(row["note"]))
            mask = folder.path / row["mask"] if files else None
            is_renamed = bool(mask) and image.output != usual.output
            done.append(SegmentedFile(image.source, row["status"], mask, row["note"], is_renamed))
            on_file(done[-1], len(images))
    return done


def require_effect(segmenter: Segmenter, engine: str | None, samples: int | None, seed: int = 0) -> None:
    """Refuse the options that this model has no use for."""
    if engine and isinstance(segmenter, MethodSegmenter):
        raise UsageError(f"{segmenter.name} is a conventional method, and runs on no engine. Leave out --engine.")
    inner = segmenter.inner if isinstance(segmenter, RegionSegmenter) else segmenter
    is_fixed = isinstance(inner, MethodSegmenter) or (isinstance(inner, NetSegmenter) and not inner.samples)
    if is_fixed and (samples is not None or seed):
        raise UsageError(f"This model draws no Monte Carlo samples. Leave out {'--seed' if seed else '--samples'}.")


def _find(inputs: Iterable[_Path], folder: OutputFolder) -> list[NamedImage]:
    paths = [Path(os.path.abspath(path)) for path in inputs]  # noqa: PTH100 (links keep the names that they were given)
    if missing := [path for path in paths if not path.exists()]:
        raise UsageError(f"{missing[0]} does not exist.")
    found = dict.fromkeys(source for path in paths for source in (find_images(path) if path.is_dir() else [path]))
    if not (sources := folder.without_outputs(found)):
        places = ", ".join(map(str, paths)) or "an empty list"
        raise UsageError(f"There are no images in {places}, leaving aside the outputs in {folder.path}.")
    return name_outputs(sources, [path for path in paths if path.is_dir()])


def _as_seen_from_anywhere(model: models.ModelName) -> models.ModelName:
    """A cluster's workers have working directories of their own."""
    path = Path(model).expanduser()
    return path.absolute() if path.exists() and model not in (NONE, *METHODS, *models.bundled_models()) else model


def _segment_file(
    extras: _Extras, segmenter: Segmenter, place: NamedImage
) -> tuple[list[dict[str, Any]], dict[str, bytes]]:
    """A row for each eye, or one if there is none, and the image's files by their paths in the output folder."""
    row: dict[str, Any] = {"file": place.name.as_posix(), SOURCE: str(place.source)}
    try:
        row[DIGEST], image = content_digest(place.source), read_image(place.source)
    except IrisMaskError as error:
        return [row | {"status": "unreadable", "note": str(error)}], {}
    result = segmenter(image)
    output = place.output.as_posix()
    pictures = pictures_of(result, maps=extras.maps, usable=extras.usable, overlays=extras.overlays)
    files = {f"{kind}/{output}": encode(picture, ".png") for kind, picture in pictures}
    if extras.classes:
        files[f"{CLASSES}/{output}"] = classes_png(result)
    row |= {"status": result.status, "mask": f"{MASKS}/{output}", "iris_pixels": 0, "note": segmenter.mismatch(image)}
    rows = []
    for number, eye in enumerate(result.eyes, start=1):
        own, folder = _files_of_eye(eye, extras, place), f"{OTHER_EYES}/{number}/" if number > 1 else ""
        files |= {folder + name: content for name, content in own.items()}
        rows.append(row | {EYE: number, **_measurements(eye, extras)})
        if own and extras.exports:
            rows[-1][EXPORT] = place.stem
        elif not own and (extras.unrolled or extras.exports):
            rows[-1]["note"] = "; ".join(filter(None, (row["note"], _NO_PUPIL)))
    return rows or [row], files


def _files_of_eye(eye: Eye, extras: _Extras, place: NamedImage) -> dict[str, bytes]:
    pictures = unrolled_pictures(eye) if extras.unrolled else ()
    files = {f"{kind}/{place.output.as_posix()}": encode(picture, ".png") for kind, picture in pictures}
    for recogniser in extras.exports:
        files |= {f"{recogniser}/{place.stem}{end}": content for end, content in export(eye, recogniser).items()}
    return files


def _measurements(eye: Eye, extras: _Extras) -> dict[str, object]:
    missing = (None, None, None)
    values = dict(zip(CIRCLE_COLUMNS, (*(eye.pupil or missing), *eye.limbus), strict=True))
    pupil, limbus = (
        (shape.major, shape.minor, math.degrees(shape.angle)) if shape else missing
        for shape in (eye.boundaries.pupil, eye.boundaries.limbus)
    )
    values |= zip(ELLIPSE_COLUMNS, (*pupil, *limbus), strict=True)
    values |= {"openness": eye.openness, **(eye.quality._asdict() if extras.quality else {})}
    rounded = {column: round(value, 2) for column, value in values.items() if value is not None}
    confidence = None if eye.confidence is None else round(eye.confidence, 3)
    return {"iris_pixels": int(np.count_nonzero(eye.mask)), "confidence": confidence, **rounded}
