"""A grid's jobs, and where each keeps its work.

A folder's name ends in a digest of all that decides its content: the settings, the images and masks, and the weights
of the model upstream. So other settings lead to another folder, and a finished one is never written to again.
"""

import json
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from irismask import __version__, runs
from irismask.data.datasets import Dataset
from irismask.data.splits import Split
from irismask.evaluation.formats import SUMMARY
from irismask.evaluation.protocols import Protocol
from irismask.files import digest, file_digest
from irismask.nets.recipes import RECIPES
from irismask.reproduction.grid.sets import Contents, label_of

CHECKED = "checked"


@dataclass(frozen=True, eq=False)
class Check:
    """Reading every pair of a set once, before any job uses it."""

    dataset: Dataset
    contents: Contents
    upstream: None = None

    @property
    def name(self) -> str:
        return f"check-{self.dataset.name}"


@dataclass(frozen=True, eq=False)
class Training:
    arguments: dict[str, Any]
    split: Split
    contents: Contents
    engine: str
    upstream: Training | None
    """Its detector."""

    @property
    def method(self) -> str:
        return str(self.arguments["net"])

    @property
    def name(self) -> str:
        return f"{self.method}-{label_of(self.split)}"


@dataclass(frozen=True, eq=False)
class Scoring:
    method: str
    protocol: Protocol
    split: Split
    """Its test side is scored."""
    contents: Contents
    upstream: Training | None
    """None for a conventional method."""

    @property
    def name(self) -> str:
        model = self.upstream.name if self.upstream else self.method
        return f"{self.protocol.name}-{model}-on-{self.split.dataset.name}"


Job = Check | Training | Scoring


@dataclass
class Store:
    out: Path
    _weights: dict[Training, str] = field(default_factory=dict)
    _finished: set[Job] = field(default_factory=set)

    def folder_of(self, job: Job) -> Path | None:
        """Unknown until the model upstream is trained."""
        if isinstance(job, Check):
            return self._named("checks", job)
        if job.upstream and not self.is_finished(job.upstream):
            return None
        # The upstream folder stands for its settings and data, and the digest tells one training of it from another.
        model = job.upstream and [self.place_of(job.upstream).name, self._weights_of(job.upstream)]
        if isinstance(job, Scoring):
            return self._named("results", job, model)
        return self._named("runs", job, model, settings_of(job))

    def place_of(self, job: Job) -> Path:
        folder = self.folder_of(job)
        assert folder
        return folder

    def is_finished(self, job: Job) -> bool:
        if job not in self._finished and (folder := self.folder_of(job)) and holds_finished(job, folder):
            self._finished.add(job)
        return job in self._finished

    def _named(self, kind: str, job: Job, *deciding: object) -> Path:
        key = digest(json.dumps([__version__, job.contents.digest, *deciding]).encode())
        return self.out / kind / f"{job.name}-{key[:12]}"

    def _weights_of(self, job: Training) -> str:
        if job not in self._weights:
            self._weights[job] = file_digest(self.place_of(job) / runs.WEIGHTS)
        return self._weights[job]


def settings_of(job: Training) -> list[object]:
    first = Path(job.arguments["weights"] or "")
    arguments = job.arguments | ({"weights": _first_weights_digest(first)} if first.is_file() else {})
    return [job.engine, arguments, dict(RECIPES[job.method].solver)]


def holds_finished(job: Job, folder: Path) -> bool:
    if not isinstance(job, Training):
        return (folder / (CHECKED if isinstance(job, Check) else SUMMARY)).exists()
    try:
        return (folder / runs.WEIGHTS).exists() and bool(json.loads((folder / runs.RECORD).read_bytes())["finished_at"])
    except OSError, ValueError, KeyError:  # The job then fails with the reason.
        return False


_first_weights_digest = cache(file_digest)
