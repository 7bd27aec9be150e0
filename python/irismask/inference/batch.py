"""Segmenting files and folders into an output folder."""

import csv
import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path

from irismask.data.images import find_images, read_image
from irismask.errors import IrisMaskError, UsageError
from irismask.files import unguard_cell, write_bytes, write_csv
from irismask.inference.pictures import MASKS, PROBABILITY, UNCERTAINTY, write_result
from irismask.inference.segmenter import Segmenter

RESULTS = "results.csv"
UNREADABLE = "unreadable"
_PICTURES = (MASKS, PROBABILITY, UNCERTAINTY)
_OUTPUTS = (*_PICTURES, RESULTS)
_OWNER_MARK = ".irismask"


@dataclass(frozen=True)
class Task:
    source: Path
    name: Path
    """The source's path below the inputs' common folder."""
    output: Path


@dataclass(frozen=True)
class Row:
    file: str
    status: str
    mask: str = ""
    iris_pixels: int | None = None
    note: str = ""


_COLUMNS = [column.name for column in fields(Row)]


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


def plan(inputs: Sequence[Path], out: Path) -> list[Task]:
    """List the images to segment, after making sure that writing to `out` destroys nothing of the user's."""
    for name in _OUTPUTS:
        if (out / name).exists() and not (out / _OWNER_MARK).exists():
            raise UsageError(
                f"{out / name} was not made by irismask, and would be overwritten. Choose another -o folder."
            )
    if missing := [path for path in inputs if not path.exists()]:
        raise UsageError(f"{missing[0]} does not exist.")
    inputs = [Path(os.path.abspath(path)) for path in inputs]  # noqa: PTH100 (links keep the names that they were given)
    found = dict.fromkeys(source for path in inputs for source in (find_images(path) if path.is_dir() else [path]))
    earlier_outputs = tuple(f"{(out / name).resolve()}{os.sep}" for name in _OUTPUTS)
    sources = [source for source in found if not str(source.resolve()).startswith(earlier_outputs)]
    if not sources:
        raise UsageError(f"There are no images in {', '.join(map(str, inputs))}, leaving aside the outputs in {out}.")
    return name_outputs(sources, [path for path in inputs if path.is_dir()])


def segment_files(
    segmenter: Segmenter, tasks: Sequence[Task], out: Path, *, maps: bool, on_row: Callable[[Row], None]
) -> None:
    """Add each task's mask to `out`, and its row to results.csv. An unreadable file's row says why."""

    def rows() -> Iterator[Mapping[str, object]]:
        yield from _rows_to_keep(out / RESULTS, tasks)
        for task in tasks:
            row = _segment_file(segmenter, task, out, maps)
            on_row(row)
            yield asdict(row)

    _claim(out, segmenter.identity, tasks)
    write_csv(out / RESULTS, _COLUMNS, rows())


def _claim(out: Path, model: str, tasks: Sequence[Task]) -> None:
    """Make sure that the folder will hold one model's masks, since they are scored together."""
    mark = out / _OWNER_MARK
    if mark.exists() and mark.read_text() != model:
        earlier = find_images(out / MASKS)
        if kept := set(earlier) - {out / MASKS / task.output for task in tasks}:
            raise UsageError(
                f"{out} holds masks made with another model or other settings, such as {min(kept)}, "
                "which this command would not replace. Choose another -o folder, or delete that one."
            )
        (out / RESULTS).unlink(missing_ok=True)
        for task in tasks:
            _remove_pictures(out, task)
    write_bytes(mark, model.encode())


def _rows_to_keep(results: Path, tasks: Sequence[Task]) -> Iterator[dict[str, str]]:
    if not results.exists():
        return
    replaced = {path.as_posix() for task in tasks for path in (task.name, MASKS / task.output)}
    with results.open(newline="", encoding="utf-8-sig", errors="surrogateescape") as file:
        for cells in csv.DictReader(file):
            row = {column: unguard_cell(cells.get(column) or "") for column in _COLUMNS}
            if row["file"] and replaced.isdisjoint((row["file"], row["mask"])):
                yield row


def _remove_pictures(out: Path, task: Task) -> None:
    for kind in _PICTURES:
        (out / kind / task.output).unlink(missing_ok=True)


def _segment_file(segmenter: Segmenter, task: Task, out: Path, maps: bool) -> Row:
    _remove_pictures(out, task)
    try:
        image = read_image(task.source)
    except IrisMaskError as error:
        return Row(task.name.as_posix(), UNREADABLE, note=str(error))
    result = segmenter(image)
    write_result(out, task.output, result, maps=maps)
    note = segmenter.mismatch(image)
    return Row(task.name.as_posix(), result.status, (MASKS / task.output).as_posix(), int(result.mask.sum()), note)
