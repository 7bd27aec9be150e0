"""Giving out a plan's jobs as their needs are met, and carrying on past those that fail."""

import shutil
import traceback
from collections import Counter
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from irismask import runs
from irismask.errors import IrisMaskError
from irismask.files import write_bytes
from irismask.parallel import Workers
from irismask.parallel.calls import WorkerDied
from irismask.parallel.cluster import ClusterFailed
from irismask.reproduction.grid.jobs import Job, Store, Training
from irismask.reproduction.grid.plan import Plan
from irismask.reproduction.grid.work import work

_MOST_DEATHS = 2


class JobFailure(NamedTuple):
    job: Job
    reason: str
    log: Path


@dataclass
class GridOutcome:
    failures: list[JobFailure] = field(default_factory=list)
    skipped: list[Job] = field(default_factory=list)
    """Those that need one that failed."""
    unusable_sets: list[str] = field(default_factory=list)
    results: list[Path] = field(default_factory=list)
    report: Path | None = None


def is_on_gpu(job: Job) -> bool:
    return isinstance(job, Training) or job.upstream is not None


def run_plan(
    plan: Plan, store: Store, workers: Workers, on_end: Callable[[Job, JobFailure | None], None]
) -> GridOutcome:
    outcome = GridOutcome()
    waiting = [job for job in plan.jobs if not store.is_finished(job)]
    unfinished, lost = set(waiting), set[Job]()
    running: dict[Future[None], Job] = {}
    deaths: Counter[Job] = Counter()
    while True:
        for job in list(waiting):
            needs = plan.needs_of(job)
            if lost.intersection(needs):
                waiting.remove(job)
                lost.add(job)
                outcome.skipped.append(job)
            elif unfinished.isdisjoint(needs) and workers.has_room(on_gpu=is_on_gpu(job)):
                waiting.remove(job)
                upstream = store.place_of(job.upstream) if job.upstream else None
                running[workers.submit(partial(work, job, store.place_of(job), upstream), on_gpu=is_on_gpu(job))] = job
        _free_disk(plan, store, unfinished, lost)
        if not running:
            return outcome
        ended = wait(running, return_when=FIRST_COMPLETED).done.pop()
        job, error = running.pop(ended), ended.exception()
        if isinstance(error, ClusterFailed):
            raise error
        deaths[job] += isinstance(error, WorkerDied)
        if isinstance(error, WorkerDied) and deaths[job] < _MOST_DEATHS:
            waiting.insert(0, job)
        elif error := error or _unless_seen(store, job):
            lost.add(job)
            outcome.failures.append(_log_failure(store, job, error))
            on_end(job, outcome.failures[-1])
        else:
            unfinished.remove(job)
            _log_of(store, job).unlink(missing_ok=True)
            on_end(job, None)


def _unless_seen(store: Store, job: Job) -> Exception | None:
    folder = store.place_of(job)
    # Listing a folder makes NFS forget that a file was missing from it.
    for each in (folder.parent, folder):
        list(each.glob("*"))
    if store.is_finished(job):
        return None
    return IrisMaskError(f"Its work is not in {folder}. The workers must share that folder with this machine.")


def _free_disk(plan: Plan, store: Store, unfinished: set[Job], lost: set[Job]) -> None:
    """A finished run keeps its weights, nets, split and log. Its LMDB stays while another training can link to it."""
    trainings = plan.trainings
    in_use = {job.contents for job in trainings if job in unfinished and job not in lost}
    for job in trainings:
        if job not in unfinished:
            folder = store.place_of(job)
            (folder / runs.FIRST_WEIGHTS).unlink(missing_ok=True)
            shutil.rmtree(folder / runs.SNAPSHOTS, ignore_errors=True)
            if job.contents not in in_use:
                shutil.rmtree(folder / runs.LMDB, ignore_errors=True)


def _log_of(store: Store, job: Job) -> Path:
    return store.out / "logs" / f"{store.place_of(job).name}.log"


def _log_failure(store: Store, job: Job, error: BaseException) -> JobFailure:
    reason = str(error) if isinstance(error, IrisMaskError) else repr(error)
    if isinstance(error, WorkerDied):
        reason = f"Its worker died, and so did the next ({error}). If memory ran out, use fewer workers."
    lines = [f"{job.name} failed in {store.place_of(job)}", reason]
    if not isinstance(error, IrisMaskError):
        lines += getattr(error, "__notes__", None) or traceback.format_exception(error)
    if (engine_log := store.place_of(job) / runs.LOG).is_file():
        lines += ["", f"The end of {engine_log}:", *engine_log.read_text(errors="replace").splitlines()[-40:]]
    write_bytes(_log_of(store, job), "\n".join([*lines, ""]).encode(errors="backslashreplace"))
    return JobFailure(job, reason.partition("\n")[0], _log_of(store, job))
