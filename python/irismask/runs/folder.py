"""The run folder: Caffe's files, and the record that describes them. docs/runs.md gives the format."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from irismask.caffeio.caffe_pb2 import SolverParameter
from irismask.caffeio.prototxt import read_net, read_solver
from irismask.caffeio.weights import Weights, all_finite, ends_early, read_weights
from irismask.data.splits import Split, read_split
from irismask.errors import IrisMaskError, UsageError
from irismask.files import digest, write_bytes, write_json, writing
from irismask.nets.builder import TRAINING_ONLY
from irismask.runs import DEPLOY_NET, RECORD, SNAPSHOTS, SOLVER, SPLIT, TRAIN_NET, WEIGHTS
from irismask.runs.record import DataRecord, Origin, Record, Settings, Stint

FORMAT_VERSION = 2


class Checkpoint(NamedTuple):
    path: Path
    iteration: int
    weights: Weights


@dataclass(frozen=True)
class Run:
    folder: Path
    record: Record

    @classmethod
    def open(cls, folder: Path) -> "Run":
        path = folder / RECORD
        if not path.is_file():
            raise UsageError(
                f"{folder} is not a run: it has no {RECORD}. Make one with `make train` or `make prepare`."
            )
        try:
            stored = json.loads(path.read_bytes())
            if (version := stored.pop("format_version")) > FORMAT_VERSION:
                raise IrisMaskError(f"{folder} has format {version}, from a later irismask. Upgrade irismask.")
            stored["settings"] = Settings(**stored["settings"])
            stored["data"] = DataRecord(**stored["data"])
            stored["stints"] = [Stint(**stint) for stint in stored["stints"]]
            stored["imported"] = Origin(**stored["imported"]) if stored.get("imported") else None
            return cls(folder, Record(**stored))
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise IrisMaskError(f"{path} is damaged ({error}). Restore it from a copy.") from error

    def save(self) -> None:
        write_json(self.folder / RECORD, {"format_version": FORMAT_VERSION, **asdict(self.record)})

    @property
    def finished(self) -> bool:
        return self.record.finished_at is not None

    @property
    def engine(self) -> str:
        """The engine that trained it last. Plain `caffe train` leaves no stint."""
        return self.record.stints[-1].engine if self.record.stints else "caffe"

    def edited_files(self) -> list[str]:
        return [
            name
            for name, generated in self.record.generated.items()
            if (self.folder / name).exists() and digest((self.folder / name).read_bytes()) != generated
        ]

    def solver(self) -> SolverParameter:
        return read_solver(self.folder / SOLVER, strict=False)

    def split(self) -> Split:
        """Its images, at the place where they were when it was prepared."""
        return read_split(self.folder / SPLIT, Path(self.record.data.root or ""), self.record.settings.iris_value)

    def is_last(self, iteration: int) -> bool:
        """Whether training ends there, by the record or else by the solver, which a user may have edited."""
        last = self.record.finished_at
        return iteration >= (self.solver().max_iter if last is None else last)

    def snapshot_paths(self) -> list[Path]:
        """The caffemodels where the solver puts them, newest first."""
        place = Path(self.solver().snapshot_prefix).parent if (self.folder / SOLVER).exists() else SNAPSHOTS
        found = (self.folder / place).glob("[!.]*_iter_*.caffemodel")
        return sorted(filter(iteration_of, found), key=iteration_of, reverse=True)

    def newest_iteration(self) -> int:
        return max(map(iteration_of, self.snapshot_paths()), default=0)

    def snapshots(self) -> Iterator[Checkpoint]:
        """The snapshots that are whole and finite, newest first. Caffe writes them in place, so a kill can cut one."""
        for path in self.snapshot_paths():
            try:
                weights = read_weights(path)
            except (IrisMaskError, FileNotFoundError):  # A training may prune it meanwhile.
                continue
            net = self.folder / TRAIN_NET
            if all_finite(weights) and not (net.exists() and ends_early(weights, read_net(net, strict=False))):
                yield Checkpoint(path, iteration_of(path), weights)

    def checkpoint(self, snapshot: Path | None = None) -> Checkpoint:
        """The named snapshot; else the final weights; else, for an unfinished run, its newest snapshot."""
        if snapshot:
            path, iteration = snapshot, iteration_of(snapshot)
        elif self.record.finished_at is not None:
            path, iteration = self.folder / WEIGHTS, self.record.finished_at
        elif newest := next(self.snapshots(), None):
            return newest._replace(weights=_for_predicting(newest.weights))
        else:
            raise IrisMaskError(
                f"{self.folder} has no usable weights yet. Train it with `make train` or `caffe train`."
            )
        weights = read_weights(path)
        if not all_finite(weights):
            raise IrisMaskError(f"{path} holds weights that are not finite. Use an earlier snapshot.")
        return Checkpoint(path, iteration, _for_predicting(weights))

    def copy_for_predicting(self, folder: Path, weights: Path, iteration: int) -> None:
        """A run of its own that holds only these weights, and no path."""
        write_bytes(folder / WEIGHTS, weights.read_bytes())
        write_bytes(folder / DEPLOY_NET, (self.folder / DEPLOY_NET).read_bytes())
        if (self.folder / SPLIT).exists():  # It says which images the weights have seen.
            write_bytes(folder / SPLIT, (self.folder / SPLIT).read_bytes())
        Run(folder, replace(self.record, finished_at=iteration, data=replace(self.record.data, root=None))).save()

    def keep_newest_snapshots(self, count: int, *, up_to: int) -> None:
        """Snapshots after `up_to` do not count: the training went back because they are unusable."""
        for old in [path for path in self.snapshot_paths() if iteration_of(path) <= up_to][count:]:
            for suffix in (".solverstate", ".caffemodel"):
                for path in old.parent.rglob(f"*_iter_{iteration_of(old)}{suffix}"):
                    path.unlink()


def _for_predicting(weights: Weights) -> Weights:
    return {name: blobs for name, blobs in weights.items() if not name.startswith(TRAINING_ONLY)}


def open_run_or_snapshot(path: Path) -> tuple[Run, Path | None]:
    """Open a run given by its folder or by a caffemodel in it. The second value is the snapshot, if one was named."""
    if path.suffix != ".caffemodel":
        return Run.open(path), None
    if not path.is_file():
        raise UsageError(f"{path} does not exist.")
    for folder in path.absolute().parents[:2]:
        if (folder / RECORD).is_file():
            return Run.open(folder), None if path.name == WEIGHTS else path
    raise UsageError(f"{path} is not in a run folder. Put it in the {SNAPSHOTS}/ of the run that `make prepare` made.")


def iteration_of(snapshot: Path) -> int:
    found = re.search(r"_iter_(\d+)$", snapshot.stem)
    return int(found[1]) if found else 0


@contextmanager
def locked(folder: Path, name: str = ".lock") -> Iterator[None]:
    """Keep out other commands that take the lock of this name. The system lifts it if this process dies."""
    try:
        with writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
            lock = FileLock(folder / name).acquire(timeout=0)
    except Timeout:
        raise IrisMaskError(f"Another irismask command is working on {folder}. Wait for it, or stop it.") from None
    with lock:
        yield
