"""What a worker does for a job. Any job can be cut short and given out again."""

import shutil
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path

from filelock import FileLock

from irismask.data.datasets import check_dataset
from irismask.engines import load_trainer
from irismask.evaluation import models as evaluation
from irismask.evaluation.heldout import HeldOut
from irismask.files import write_bytes
from irismask.inference.models import load
from irismask.reproduction.grid.jobs import CHECKED, Check, Job, Scoring, Training, holds_finished
from irismask.runs.folder import Run
from irismask.training import solving
from irismask.training.listener import TrainingListener
from irismask.training.prepare import prepare
from irismask.training.request import Request

ONE_AT_A_TIME = threading.Lock()
"""The engines' settings belong to the process, and a Dask worker may have several threads."""


def work(job: Job, folder: Path, upstream: Path | None) -> None:
    source = job.source if isinstance(job, Check) else job.division.source
    folder.parent.mkdir(parents=True, exist_ok=True)
    # A cluster's worker may still be at this job for a command that was killed.
    with ONE_AT_A_TIME, FileLock(folder.with_name(f".{folder.name}.lock")):
        if holds_finished(job, folder):
            return
        source.require_unchanged()
        if isinstance(job, Check):
            check_dataset(source.dataset)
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
            source.require_unchanged()
        except Exception:
            shutil.rmtree(folder)  # Its name stands for data that it was not made from.
            raise


def prepare_run(job: Training, folder: Path, detector: Path | None) -> Run:
    division = job.division
    request = Request(
        **job.arguments,
        dataset=division.source.text,
        fold=division.fold,
        detector=str(detector) if detector else None,
        out=folder,
    )
    return prepare(request, checked=division.split)


def score(job: Scoring, folder: Path, run: Path | None, on_image: Callable[..., None] = lambda *_: None) -> None:
    held_out = HeldOut.of_split(job.division.source.dataset, job.division.split, job.division.fold)
    factory = partial(load, run or job.method, job.upstream.engine if job.upstream else None)
    evaluation.evaluate(factory, held_out, folder, protocol=job.protocol, overlays=False, on_image=on_image)
