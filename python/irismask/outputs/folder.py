"""The output folder: which files in it are irismask's, which model made them, and what each image's are called."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import chain, count
from pathlib import Path

from irismask.data.images import find_images
from irismask.errors import UsageError
from irismask.files import replacing, write_bytes
from irismask.outputs.exports import ENDINGS
from irismask.outputs.pictures import MASKS, OVERLAYS, PROBABILITY, UNCERTAINTY, UNROLLED, UNROLLED_MASKS
from irismask.outputs.table import EXPORT_COLUMN, read_rows
from irismask.runs import RESULTS_LOCK
from irismask.runs.folder import locked

RESULTS = "results.csv"
_MODEL_MARK = ".irismask"
_CLAIMED_BY_MARK = (MASKS, PROBABILITY, UNCERTAINTY)
# These are claimed one by one when first asked for, since until then a folder of that name may be the user's.
_CLAIMED_BY_LIST = (UNROLLED, UNROLLED_MASKS, OVERLAYS, *ENDINGS)
_FOLDER_LIST = ".irismask-folders"
_LONGEST_STEM = 200  # Bytes. File systems allow 255, with the ending and the scratch file's prefix.


@dataclass(frozen=True, slots=True)
class Task:
    source: Path
    name: Path
    """The source's path below the inputs' common folder."""
    output: Path
    stem: str = ""
    """What its files are called in the flat folders of exports."""

    @property
    def base(self) -> Path:
        """The folder that `name` starts from."""
        return self.source.parents[len(self.name.parts) - 1]

    def __str__(self) -> str:
        return str(self.source)


class OutputFolder:
    def __init__(self, path: Path, wanted: Iterable[str]) -> None:
        """Make sure that writing the `wanted` subfolders destroys nothing of the user's. Nothing is written yet."""
        self.path, self._wanted = path, set(wanted)
        self._survey()

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep other commands out. One may have written here since the folder was surveyed."""
        with locked(self.path, RESULTS_LOCK):
            self._survey()
            yield

    def _survey(self) -> None:
        path, wanted = self.path, self._wanted
        if path.is_file():
            raise UsageError(f"{path} is a file. Name a folder with -o.")
        is_marked = (path / _MODEL_MARK).exists()
        listed = (path / _FOLDER_LIST).read_text().split() if (path / _FOLDER_LIST).exists() else []
        owned = {*_CLAIMED_BY_MARK, RESULTS, *listed} if is_marked else set()
        for name in (*_CLAIMED_BY_MARK, RESULTS, *sorted(wanted)):
            if name not in owned and (path / name).exists():
                raise UsageError(
                    f"{path / name} was not made by irismask, and would be overwritten. Choose another -o folder."
                )
        self._earlier = [
            name for name in (*_CLAIMED_BY_MARK, *_CLAIMED_BY_LIST) if name in owned and (path / name).exists()
        ]
        self._claimed = [name for name in _CLAIMED_BY_LIST if name in wanted or name in self._earlier]

    def without_outputs(self, sources: Iterable[Path]) -> list[Path]:
        outputs = tuple(f"{(self.path / name).resolve()}{os.sep}" for name in self._earlier)
        return [source for source in sources if not (outputs and os.path.realpath(source).startswith(outputs))]

    def with_stems(self, tasks: Sequence[Task]) -> Sequence[Task]:
        """Give each task a stem that no other image's exports have, in this call or an earlier one."""
        if ENDINGS.keys().isdisjoint(self._claimed):
            return tasks
        rows = [row for row in read_rows(self.path / RESULTS) if _is_plain_name(row.get(EXPORT_COLUMN, ""))]
        by_file = {row["file"]: row[EXPORT_COLUMN] for row in rows}
        by_mask = {row.get("mask"): row[EXPORT_COLUMN] for row in rows}
        taken = {stem.casefold() for stem in by_file.values()}
        uses = Counter(task.name.stem.casefold() for task in tasks)
        reused: set[str] = set()

        def stem_of(task: Task) -> str:
            earlier = by_file.get(task.name.as_posix()) or by_mask.get((MASKS / task.output).as_posix())
            if earlier and earlier not in reused:
                reused.add(earlier)
                return earlier
            plain, joined = task.name.stem, "_".join(task.output.with_suffix("").parts)
            joined = joined if len(os.fsencode(joined)) <= _LONGEST_STEM else plain
            choices = chain([plain] * (uses[plain.casefold()] == 1), [joined], (f"{joined}_{n}" for n in count(2)))
            stem = next(choice for choice in choices if choice.casefold() not in taken)
            taken.add(stem.casefold())
            return stem

        return [replace(task, stem=stem_of(task)) for task in tasks]

    def claim(self, model: str, tasks: Sequence[Task]) -> None:
        """Make sure that the folder will hold one model's outputs, since they are scored and matched together."""
        mark = self.path / _MODEL_MARK
        if mark.exists() and mark.read_text() != model:
            if kept := set(self._all_files()).difference(*map(self._files_of, tasks)):
                raise UsageError(
                    f"{self.path} holds outputs made with another model or other settings, such as {min(kept)}, "
                    "which this command would not replace. Choose another -o folder, or delete that one."
                )
            for task in tasks:
                self.store(task, {})
            (self.path / RESULTS).unlink(missing_ok=True)
        write_bytes(mark, model.encode())
        if self._claimed or (self.path / _FOLDER_LIST).exists():
            write_bytes(self.path / _FOLDER_LIST, "\n".join(self._claimed).encode())

    def store(self, task: Task, files: Mapping[str, bytes]) -> None:
        """Make these, named by their paths in the folder, the task's only files. If the disk is full, the old stay."""
        with ExitStack() as stack:
            for name, content in files.items():
                stack.enter_context(replacing(self.path / name)).write_bytes(content)
            for path in self._files_of(task):
                path.unlink(missing_ok=True)

    def _files_of(self, task: Task) -> Iterator[Path]:
        """Where an earlier call may have left files for the task."""
        for name in self._earlier:
            if name in ENDINGS:
                yield from (self.path / name / f"{task.stem}{ending}" for ending in ENDINGS[name])
            else:
                yield self.path / name / task.output

    def _all_files(self) -> Iterator[Path]:
        for name in self._earlier:
            if name in ENDINGS:
                yield from (path for ending in ENDINGS[name] for path in (self.path / name).glob(f"[!.]*{ending}"))
            else:
                yield from find_images(self.path / name)


def _is_plain_name(stem: str) -> bool:
    """The table may have been edited, and its stems decide which files are deleted."""
    return bool(stem) and Path(stem).name == stem
