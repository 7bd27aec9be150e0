"""What a worker does for a job. Any job can be cut short and given out again."""

import shutil
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path

from filelock import FileLock

from irismask.data.datasets import check_dataset
from irismask.engines import load_trainer
from irismask.errors import IrisMaskError
from irismask.evaluation.models import score_model
from irismask.files import write_bytes
from irismask.inference.models import load
from irismask.reproduction.grid.jobs import CHECKED, Check, Job, Scoring, Training, holds_finished
from irismask.reproduction.grid.sets import stamp_of
from irismask.runs.folder import Run
from irismask.training import solving
from irismask.training.listener import TrainingListener
from irismask.training.prepare import prepare
from irismask.training.request import Request

ONE_AT_A_TIME = threading.Lock()
"""The engines' settings belong to the process, and a Dask worker may have several threads."""


def work(job: Job, folder: Path, upstream: Path | None) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    # A cluster's worker may still be at this job for a command that was killed.
    with ONE_AT_A_TIME, FileLock(folder.with_name(f".{folder.name}.lock")):
        if holds_finished(job, folder):
            return
        _require_unchanged(job)
        if isinstance(job, Check):
            check_dataset(job.dataset)
            write_bytes(folder / CHECKED, b"")
            return
        if isinstance(job, Training):
            engine = load_trainer(job.engine)
            # The report draws the losses, and scores only the last weights.
            solving.train(
                prepare_run(job, folder, upstream), engine, TrainingListener(), lambda: False, monitored=False
            )
        else:
            shutil.rmtree(folder, ignore_errors=True)
            score(job, folder, upstream)
        try:
            _require_unchanged(job)
        except Exception:
            shutil.rmtree(folder)  # Its name stands for data that it was not made from.
            raise


def _require_unchanged(job: Job) -> None:
    dataset = job.dataset if isinstance(job, Check) else job.split.dataset
    if stamp_of(dataset) != job.contents.stamp:
        raise IrisMaskError(f"Files of {dataset.name} have changed since the plan was made. Repeat the command.")


def prepare_run(job: Training, folder: Path, detector: Path | None) -> Run:
    name, upstream = job.split.dataset.name, str(detector) if detector else None
    request = Request(**job.arguments, dataset=name, fold=job.split.fold, detector=upstream, out=folder)
    return prepare(request, checked=job.split)


def score(job: Scoring, folder: Path, run: Path | None, on_image: Callable[[int, int], None] | None = None) -> None:
    factory = partial(load, run or job.method, job.upstream.engine if job.upstream else None)
    score_model(factory, job.split, [folder], protocol=job.protocol, overlays=False, on_image=on_image)
