"""The run folder: Caffe's files, and the record that describes them. docs/training.md gives the format."""

import json
import os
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
from irismask.runs import ADVERSARY_SNAPSHOTS, DEPLOY_NET, RECORD, SNAPSHOTS, SOLVER, SPLIT, TRAIN_NET, WEIGHTS
from irismask.runs.migration import to_format_3
from irismask.runs.record import DataRecord, Origin, Period, Record, Settings, SnapshotScore

FORMAT_VERSION = 3


class Checkpoint(NamedTuple):
    path: Path
    iteration: int
    weights: Weights


@dataclass(frozen=True)
class Run:
    folder: Path
    record: Record

    @classmethod
    def open(cls, folder: Path) -> Run:
        path = folder / RECORD
        if not path.is_file():
            raise UsageError(
                f"{folder} is not a run: it has no {RECORD}. Make one with `make train` or `make prepare`."
            )
        try:
            stored = json.loads(path.read_bytes())
            if (version := stored.pop("format_version")) > FORMAT_VERSION:
                raise IrisMaskError(f"{folder} has format {version}, from a later irismask. Upgrade irismask.")
            if version < FORMAT_VERSION:
                to_format_3(stored, folder)
            stored["settings"] = Settings(**stored["settings"])
            stored["data"] = DataRecord(**stored["data"])
            stored["periods"] = [Period(**period) for period in stored["periods"]]
            stored["scores"] = [SnapshotScore(**score) for score in stored["scores"]]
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
        """The engine that trained it last. Plain `caffe train` leaves no period."""
        return self.record.periods[-1].engine if self.record.periods else "caffe"

    def edited_files(self) -> list[str]:
        return [
            name
            for name, generated in self.record.generated.items()
            if (self.folder / name).exists() and digest((self.folder / name).read_bytes()) != generated
        ]

    def solver(self) -> SolverParameter:
        return read_solver(self.folder / SOLVER, strict=False)

    def split(self, root: Path | None = None) -> Split:
        """Its images, below `root` or else where they were when it was prepared."""
        settings, data = self.record.settings, self.record.data
        listed = read_split(self.folder / SPLIT, root or Path(data.root or ""), settings.iris_value)
        dataset = replace(listed.dataset, name=settings.dataset, known=data.known, partial=data.partial)
        is_as_recorded = (len(listed.train), len(listed.test)) == (data.train_images, data.test_images)
        if SPLIT in self.edited_files() or not is_as_recorded:
            return replace(listed, dataset=dataset)
        return replace(listed, dataset=dataset, method=data.split_method, rule=data.split, fold=settings.fold)

    def is_last(self, iteration: int) -> bool:
        """Whether training ends there, by the record or else by the solver, which a user may have edited."""
        last = self.record.finished_at
        return iteration >= (self.solver().max_iter if last is None else last)

    def snapshot_paths(self) -> list[Path]:
        """The caffemodels where the solver puts them, newest first. Another run's are refused."""
        prefix = self._snapshot_prefix()
        found = [path for path in prefix.parent.glob("[!.]*_iter_*.caffemodel") if iteration_of(path)]
        if owner := self._owner_file():
            found = [path for path in found if path.name.startswith(prefix.name)]
            named = Path(os.fsdecode(owner.read_bytes())) if owner.exists() else None
            is_anothers = named and named != self.folder.resolve() and (named / RECORD).exists()
            if is_anothers or (found and named != self.folder.resolve() and not self.record.periods):
                raise IrisMaskError(
                    f"The snapshots {prefix}* {f'are those of {named}' if is_anothers else 'may be of any run'}. Give "
                    f"{self.folder / SOLVER} a snapshot_prefix of its own, such as {SNAPSHOTS}/net, "
                    "and move there those that are this run's."
                )
        return sorted(found, key=iteration_of, reverse=True)

    def claim_snapshots(self) -> None:
        if owner := self._owner_file():
            self.snapshot_paths()
            write_bytes(owner, os.fsencode(self.folder.resolve()))

    def _snapshot_prefix(self) -> Path:
        prefix = self.solver().snapshot_prefix if (self.folder / SOLVER).exists() else f"{SNAPSHOTS}/"
        return self.folder / f"{prefix}_iter_"

    def _owner_file(self) -> Path | None:
        """Names the run beside snapshots that an edited solver puts outside its folder."""
        prefix = Path(os.path.normpath(self._snapshot_prefix().absolute()))
        is_inside = prefix.is_relative_to(os.path.normpath(self.folder.absolute()))
        return None if is_inside else prefix.with_name(f".{prefix.name}owner")

    def snapshot_at(self, iteration: int) -> Path | None:
        return next((path for path in self.snapshot_paths() if iteration_of(path) == iteration), None)

    def newest_iteration(self) -> int:
        return max(map(iteration_of, self.snapshot_paths()), default=0)

    def snapshots(self) -> Iterator[Checkpoint]:
        """The snapshots that are whole and finite, newest first. Caffe writes them in place, so a kill can cut one."""
        for path in self.snapshot_paths():
            try:
                weights = read_weights(path)
            except IrisMaskError, FileNotFoundError:  # A training may prune it meanwhile.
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
        for name in (DEPLOY_NET, *[TRAIN_NET] * (TRAIN_NET in self.edited_files())):  # It has the dropout ratios.
            write_bytes(folder / name, (self.folder / name).read_bytes())
        Run(folder, replace(self.record, finished_at=iteration, data=replace(self.record.data, root=None))).save()

    def keep_newest_snapshots(self, count: int, *, up_to: int) -> None:
        """The best is kept too. Snapshots after `up_to` do not count: the training went back as they are unusable."""
        best = self.record.best_score
        for old in [path for path in self.snapshot_paths() if iteration_of(path) <= up_to][count:]:
            if not best or iteration_of(old) != best.iteration:
                adversarys = (self.folder / ADVERSARY_SNAPSHOTS).glob(f"*_iter_{iteration_of(old)}.*")
                for path in (old.with_suffix(".solverstate"), old, *adversarys):
                    path.unlink(missing_ok=True)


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
