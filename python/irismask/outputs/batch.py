"""Segmenting files and folders into an output folder."""

import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from irismask.data.images import encode, find_images, read_image
from irismask.errors import IrisMaskError, UsageError
from irismask.inference.many import map_images
from irismask.inference.result import Result
from irismask.inference.segmenter import Segmenter
from irismask.outputs.exports import export
from irismask.outputs.folder import RESULTS, OutputFolder, Task
from irismask.outputs.pictures import MASKS, OVERLAYS, UNROLLED, UNROLLED_MASKS, pictures_of
from irismask.outputs.table import CIRCLE_COLUMNS, EXPORT_COLUMN, QUALITY_COLUMNS, adding_rows
from irismask.parallel import Cluster

UNREADABLE = "unreadable"
_NO_PUPIL = "the mask has no pupil, so it was neither unrolled nor exported"


@dataclass(frozen=True)
class Extras:
    """What to write beside the masks and the circles."""

    maps: bool = False
    unrolled: bool = False
    overlays: bool = False
    quality: bool = False
    exports: tuple[str, ...] = ()

    @property
    def folders(self) -> list[str]:
        """Those that are not claimed together with masks/."""
        return [*[UNROLLED, UNROLLED_MASKS] * self.unrolled, *[OVERLAYS] * self.overlays, *self.exports]

    @property
    def columns(self) -> list[str]:
        return [*QUALITY_COLUMNS * self.quality, *[EXPORT_COLUMN] * bool(self.exports)]


@dataclass(frozen=True)
class Plan:
    tasks: Sequence[Task]
    folder: OutputFolder
    extras: Extras


@dataclass(frozen=True)
class Row:
    file: str
    status: str
    note: str = ""
    details: Mapping[str, object] = field(default_factory=dict)
    """The other cells, by column."""


def name_outputs(sources: Sequence[Path], folders: Sequence[Path]) -> list[Task]:
    """Name each picture after its source's path from the folder that holds all `sources` and `folders`.

    Two sources that differ only in their extension keep it, as in a.jpg.png.
    """
    base = os.path.commonpath([*folders, *{source.parent for source in sources}])
    names = [source.relative_to(base) for source in sources]
    outputs = [name.with_suffix(".png") for name in names]
    # The second round is for a file that is itself called a.jpg.png.
    for _ in range(2):
        uses = Counter(str(output).lower() for output in outputs)
        outputs = [
            Path(f"{name}.png") if uses[str(output).lower()] > 1 else output
            for name, output in zip(names, outputs, strict=True)
        ]
    return list(map(Task, sources, names, outputs))


def plan(inputs: Sequence[Path], out: Path, extras: Extras) -> Plan:
    """List the images to segment, after making sure that writing to `out` destroys nothing of the user's."""
    folder = OutputFolder(out, extras.folders)
    if missing := [path for path in inputs if not path.exists()]:
        raise UsageError(f"{missing[0]} does not exist.")
    inputs = [Path(os.path.abspath(path)) for path in inputs]  # noqa: PTH100 (links keep the names that they were given)
    found = dict.fromkeys(source for path in inputs for source in (find_images(path) if path.is_dir() else [path]))
    if not (sources := folder.without_outputs(found)):
        raise UsageError(f"There are no images in {', '.join(map(str, inputs))}, leaving aside the outputs in {out}.")
    return Plan(folder.with_stems(name_outputs(sources, [path for path in inputs if path.is_dir()])), folder, extras)


def segment_files(
    factory: Callable[[], Segmenter],
    job: Plan,
    *,
    workers: int | None = None,
    executor: Cluster | None = None,
    on_row: Callable[[Row], None],
) -> None:
    """Add each task's files to the folder, and its row to results.csv. An unreadable file's row says why.

    Only this process writes, so that whenever it stops, the files and the table agree.
    """
    with factory() as segmenter, job.folder.held():
        job.folder.claim(segmenter.identity, job.tasks)
        outcomes = map_images(partial(_segment_file, job.extras), job.tasks, segmenter, factory, executor or workers)
        with adding_rows(job.folder.path / RESULTS, job.extras.columns) as add_row, closing(outcomes):

            def keep(task: Task, row: Row, files: Mapping[str, bytes]) -> None:
                job.folder.store(task, files)
                add_row({"file": row.file, "status": row.status, "note": row.note, **row.details})

            for task, (row, files) in zip(job.tasks, outcomes, strict=True):
                try:
                    keep(task, row, files)
                except KeyboardInterrupt:
                    keep(task, row, files)
                    raise
                on_row(row)


def _segment_file(extras: Extras, segmenter: Segmenter, task: Task) -> tuple[Row, dict[str, bytes]]:
    """The task's row, and its files by their paths in the output folder."""
    try:
        image = read_image(task.source)
    except IrisMaskError as error:
        return Row(task.name.as_posix(), UNREADABLE, str(error)), {}
    result = segmenter(image)
    output = task.output.as_posix()
    pictures = pictures_of(result, maps=extras.maps, unrolled=extras.unrolled, overlays=extras.overlays)
    files = {f"{kind}/{output}": encode(picture, ".png") for kind, picture in pictures}
    details = {"mask": f"{MASKS}/{output}", **_measurements(result, extras)}
    for recogniser in extras.exports:
        for ending, content in export(result, recogniser).items():
            files[f"{recogniser}/{task.stem}{ending}"] = content
            details[EXPORT_COLUMN] = task.stem
    lacks_pupil = (extras.unrolled or extras.exports) and result.limbus and not result.pupil
    notes = segmenter.mismatch(image), _NO_PUPIL if lacks_pupil else ""
    return Row(task.name.as_posix(), result.status, "; ".join(filter(None, notes)), details), files


def _measurements(result: Result, extras: Extras) -> dict[str, object]:
    missing = (None, None, None)
    values = dict(zip(CIRCLE_COLUMNS, (*(result.pupil or missing), *(result.limbus or missing)), strict=True))
    if extras.quality:
        values |= result.quality._asdict()
    rounded = {column: round(value, 2) for column, value in values.items() if value is not None}
    return {"iris_pixels": int(np.count_nonzero(result.mask)), **rounded}
