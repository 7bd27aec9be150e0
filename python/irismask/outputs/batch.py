"""Segmenting files and folders into an output folder."""

import os
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Literal

from irismask.classical import METHODS
from irismask.data.recordings import is_recording
from irismask.data.sources import find_sources
from irismask.errors import UsageError
from irismask.inference import models
from irismask.inference.defaults import NONE
from irismask.inference.many import map_images
from irismask.inference.methods import MethodSegmenter
from irismask.inference.nets import NetSegmenter
from irismask.inference.own_masks import own_masks_factory
from irismask.inference.records import QUALITY_COLUMNS
from irismask.inference.region import RegionSegmenter
from irismask.inference.segmenter import Segmenter
from irismask.outputs.coco import COCO, require_unedited, write_coco
from irismask.outputs.exports import ENDINGS
from irismask.outputs.folder import RECORDINGS, OutputFolder
from irismask.outputs.naming import NamedImage, name_outputs, without_masks
from irismask.outputs.per_image import Extras, Files, Rows, segment_batch
from irismask.outputs.pictures import (
    CLASSES,
    MASKS,
    OVERLAYS,
    UNROLLED,
    UNROLLED_MASKS,
    USABLE,
)
from irismask.outputs.recordings import RecordingWriter, SegmentedRecording
from irismask.outputs.table import (
    EXPORT,
    FRAME_COLUMNS,
)
from irismask.parallel import check_workers
from irismask.parallel.cluster import Cluster

_Path = str | os.PathLike[str]


@dataclass(frozen=True, slots=True)
class SegmentedFile:
    source: Path
    status: Literal["ok", "no_iris", "unreadable"]
    mask: Path | None
    """Where its mask is. None for an unreadable file."""
    note: str
    is_renamed: bool
    """Whether the mask has another name than it would have in an empty folder."""


def segment_files(
    inputs: _Path | Iterable[_Path],
    out: _Path,
    model: models.ModelName | None = None,
    engine: str | None = None,
    *,
    masks: _Path | None = None,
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
    frame_masks: bool = False,
    export: str | Iterable[str] = (),
    workers: int | None = None,
    scheduler: str | None = None,
    on_file: Callable[[SegmentedFile | SegmentedRecording, int], None] = lambda *_: None,
    on_frame: Callable[[int, int], None] = lambda *_: None,
    on_waiting: Callable[[str], None] = lambda _: None,
) -> list[SegmentedFile | SegmentedRecording]:
    """Segment images and recordings, and those below folders, into the folder `out`, as `irismask segment` does.

    The options from `model` to `iris_radius` are those of `load`, and the others are the command's.
    No output of another image is replaced. A file that cannot be read gets the status "unreadable", and stops nothing.
    `on_file` gets each file once it is written, with the number of all, and `on_frame` the like counts of a recording's
    frames. `on_waiting` is told of an empty cluster.
    """
    check_workers(workers, scheduler)
    exports = (export,) if isinstance(export, str) else tuple(dict.fromkeys(export))
    if unknown := set(exports).difference(ENDINGS, [COCO]):
        raise UsageError(f"There is no export for {min(unknown)!r}. Choose from: {', '.join([*ENDINGS, COCO])}.")
    if scheduler is not None:
        model, detector = model and _as_seen_from_anywhere(model), detector and _as_seen_from_anywhere(detector)
    radii = {"pupil_radius": pupil_radius, "iris_radius": iris_radius}
    factory: Callable[[], Segmenter] = partial(
        models.load, model, engine, samples=samples, seed=seed, detector=detector, **radii
    )
    extras = Extras(True, maps, usable, classes, overlays, unrolled, quality, tuple(set(exports) & ENDINGS.keys()))
    asked = {UNROLLED: unrolled, UNROLLED_MASKS: unrolled, OVERLAYS: overlays, USABLE: usable, CLASSES: classes}
    wanted = [*filter(asked.get, asked), *exports]
    found, recordings = _find(
        [inputs] if isinstance(inputs, str | os.PathLike) else inputs, OutputFolder(Path(out), [])
    )
    if recordings and (scheduler is not None or COCO in exports):
        option = "--export coco" if scheduler is None else "--scheduler"
        raise UsageError(f"{recordings[0].source} is a recording, and {option} is only for images. Segment it apart.")
    if masks is not None:
        if recordings or any((model, engine, samples, seed, detector, pupil_radius, iris_radius)):
            raise UsageError(
                "--masks takes the place of a model, for images. Leave out recordings and models' options."
            )
        found = without_masks(found, Path(masks))
        factory = own_masks_factory(Path(masks), {image.name: image.source for image in found})
    if frame_masks and not recordings:
        raise UsageError("--frame-masks is for recordings, and none was given. Images get their masks anyway.")
    folder = OutputFolder(Path(out), wanted * bool(found) + [RECORDINGS] * bool(recordings))
    done: list[SegmentedFile | SegmentedRecording] = []

    def report(file: SegmentedFile | SegmentedRecording) -> None:
        done.append(file)
        on_file(file, len(found) + len(recordings))

    with ExitStack() as stack:
        cluster = None if scheduler is None else stack.enter_context(closing(Cluster(scheduler, on_waiting)))
        segmenter = stack.enter_context(factory())
        require_effect(segmenter, engine, samples, seed)
        table = stack.enter_context(folder.held())
        if COCO in exports:
            require_unedited(folder.path)
        images = folder.claim(segmenter, found, table)
        columns = [*FRAME_COLUMNS * bool(recordings), *QUALITY_COLUMNS * quality, *[EXPORT] * bool(extras.exports)]
        add_row = stack.enter_context(table.adding(columns))
        batches = [images[at : at + segmenter.batch_size] for at in range(0, len(images), segmenter.batch_size)]
        outcomes = map_images(partial(segment_batch, extras), batches, segmenter, factory, cluster or workers)
        stack.enter_context(closing(outcomes))

        def keep(image: NamedImage, rows: Rows, files: Files) -> None:
            """Only this process writes, so that whenever it stops, the files and the table agree."""
            folder.store(image, files)
            for row in rows:
                add_row(f"{MASKS}/{image.output.as_posix()}", row)

        for usual, image, (rows, files) in zip(found, images, chain.from_iterable(outcomes), strict=True):
            try:
                keep(image, rows, files)
            except KeyboardInterrupt:
                keep(image, rows, files)
                raise
            row = max(rows, key=lambda row: len(row["note"]))
            mask = folder.path / row["mask"] if files else None
            is_renamed = bool(mask) and image.output != usual.output
            report(SegmentedFile(image.source, row["status"], mask, row["note"], is_renamed))
        if COCO in exports:
            write_coco(folder.path, folder.masks_with_sources(table))
        of_frames = replace(extras, masks=frame_masks)
        writer = RecordingWriter(folder.path, table, of_frames, segmenter, factory, workers, on_frame)
        for recording in recordings:
            report(writer.write(recording))
            if done[-1].status == "stopped":
                raise KeyboardInterrupt
    return done


def require_effect(segmenter: Segmenter, engine: str | None, samples: int | None, seed: int = 0) -> None:
    """Refuse the options that this model has no use for."""
    if engine and isinstance(segmenter, MethodSegmenter):
        raise UsageError(f"{segmenter.name} is a conventional method, and runs on no engine. Leave out --engine.")
    inner = segmenter.inner if isinstance(segmenter, RegionSegmenter) else segmenter
    is_fixed = isinstance(inner, MethodSegmenter) or (isinstance(inner, NetSegmenter) and not inner.samples)
    if is_fixed and (samples is not None or seed):
        raise UsageError(f"This model draws no Monte Carlo samples. Leave out {'--seed' if seed else '--samples'}.")


def _find(inputs: Iterable[_Path], folder: OutputFolder) -> tuple[list[NamedImage], list[NamedImage]]:
    """The images, and the recordings."""
    paths = [Path(os.path.abspath(path)) for path in inputs]  # noqa: PTH100 (links keep the names that they were given)
    if missing := [path for path in paths if not path.exists()]:
        raise UsageError(f"{missing[0]} does not exist.")
    found = dict.fromkeys(source for path in paths for source in (find_sources(path) if path.is_dir() else [path]))
    if not (sources := folder.without_outputs(found)):
        places = ", ".join(map(str, paths)) or "an empty list"
        raise UsageError(f"There are no images in {places}, leaving aside the outputs in {folder.path}.")
    folders = [path if path.is_dir() else path.parent for path in paths]
    recordings = dict.fromkeys(filter(is_recording, sources))
    images = [source for source in sources if source not in recordings]
    return name_outputs(images, folders), name_outputs(list(recordings), folders)


def _as_seen_from_anywhere(model: models.ModelName) -> models.ModelName:
    """A cluster's workers have working directories of their own."""
    path = Path(model).expanduser()
    return path.absolute() if path.exists() and model not in (NONE, *METHODS, *models.bundled_models()) else model
