"""How long a plan will take, from a short trial of each method on the workers that will run it."""

import json
import platform
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import NamedTuple

from irismask.engines import load_trainer
from irismask.evaluation.protocols import CROSS
from irismask.files import digest, write_json
from irismask.inference.defaults import NONE
from irismask.parallel import Workers
from irismask.parallel.cluster import ClusterFailed
from irismask.reproduction.grid.jobs import Check, Job, Scoring, Store, Training, settings_of
from irismask.reproduction.grid.running import is_on_gpu
from irismask.reproduction.grid.sets import spread
from irismask.reproduction.grid.work import ONE_AT_A_TIME, prepare_run, score
from irismask.runs import SNAPSHOTS
from irismask.runs.folder import iteration_of
from irismask.training import solving
from irismask.training.listener import TrainingListener

_IMAGES, _MOST_STEPS, _LEAST_STEPS, _ENOUGH_SECONDS, _LARGEST_BATCH = 6, 12, 3, 2, 16


class Costs(NamedTuple):
    """In seconds."""

    reading: float
    """One image and its mask."""
    scoring: float
    """One image."""
    loading: float
    step: float = 0
    starting: float = 0
    """All of a training but its images and its steps."""


class TimeEstimate(NamedTuple):
    seconds: float
    slots: int
    by_method: dict[str, float]
    """Workers' time."""
    unmeasured: dict[str, str]
    """The methods whose trial failed, each with the reason."""


def estimate_time(
    jobs: Sequence[Job], store: Store, workers: Workers, place: str, on_trial: Callable[[str], None]
) -> TimeEstimate:
    """`place` names the workers. Their trials are kept, so that a resumed grid starts at once."""
    timed = [job for job in jobs if not isinstance(job, Check)]
    costs, unmeasured = _costs_of(timed, store, workers, f"{platform.node()} {place}", on_trial)
    seconds = {job: _seconds_of(job, store, costs) for job in timed if job.method in costs}
    by_method = {name: sum(each for job, each in seconds.items() if job.method == name) for name in costs}
    on_gpus = sum(each for job, each in seconds.items() if is_on_gpu(job)) / workers.slots(on_gpu=True)
    chains = (each + (seconds.get(job.upstream, 0) if job.upstream else 0) for job, each in seconds.items())
    slots = workers.slots()
    return TimeEstimate(max(sum(seconds.values()) / slots, on_gpus, *chains), slots, by_method, unmeasured)


def _costs_of(
    jobs: Sequence[Training | Scoring], store: Store, workers: Workers, place: str, on_trial: Callable[[str], None]
) -> tuple[dict[str, Costs], dict[str, str]]:
    examples: dict[str, Training | Scoring] = {}
    for job in jobs:
        model = job if isinstance(job, Training) else job.upstream or job
        for each in filter(None, (model, model.upstream)):
            examples.setdefault(each.method, each)
    folder, files = store.out / ".trials", {}
    for method, job in examples.items():
        key = [place, job.split.dataset.name, settings_of(job) if isinstance(job, Training) else None]
        files[method] = folder / f"{method}-{digest(json.dumps(key).encode())[:12]}.json"
    trials: dict[str, Future[Costs]] = {}
    if untried := [method for method, file in files.items() if not file.exists()]:
        on_trial("Trying each method, to estimate the time.")
    for method in untried:
        while not workers.has_room(on_gpu=is_on_gpu(examples[method])):
            wait([trial for trial in trials.values() if not trial.done()], return_when=FIRST_COMPLETED)
        trials[method] = workers.submit(partial(_try, examples[method], folder), on_gpu=is_on_gpu(examples[method]))
    unmeasured = {}
    for method, trial in trials.items():
        try:
            write_json(files[method], trial.result())
        except ClusterFailed:
            raise
        except Exception as error:
            unmeasured[method] = str(error).partition("\n")[0]
    costs = {method: Costs(*json.loads(file.read_bytes())) for method, file in files.items() if file.exists()}
    return costs, unmeasured


def _seconds_of(job: Training | Scoring, store: Store, costs: dict[str, Costs]) -> float:
    own, split = costs[job.method], job.split
    detector = job.upstream if isinstance(job, Training) else job.upstream and job.upstream.upstream
    detecting = costs[detector.method].scoring if detector and detector.method in costs else 0
    if isinstance(job, Scoring):
        return own.loading + len(split.test) * (own.scoring + detecting)
    folder = store.folder_of(job)
    done = max(map(iteration_of, (folder / SNAPSHOTS).glob("*.caffemodel")), default=0) if folder else 0
    steps = int(job.arguments["iterations"]) - done
    return own.starting + len(split.train) * (own.reading + detecting) + steps * own.step


def _try(job: Training | Scoring, scratch: Path) -> Costs:
    split = job.split
    few = replace(split, train=spread(split.train, _IMAGES), test=spread(split.test, _IMAGES))
    scratch.mkdir(parents=True, exist_ok=True)
    with ONE_AT_A_TIME, tempfile.TemporaryDirectory(dir=scratch) as name:
        folder, step, starting = Path(name), 0.0, 0.0
        model = replace(job, split=few, upstream=None) if isinstance(job, Training) else None
        if model:
            step, starting = _try_training(model, folder / "run")
        clock = [time.perf_counter()]
        scoring = Scoring(job.method, CROSS, few, job.contents, model)
        score(
            scoring, folder / "result", folder / "run" if model else None, lambda *_: clock.append(time.perf_counter())
        )
        start = time.perf_counter()
        for sample in few.train:
            sample.read()
        reading = (time.perf_counter() - start) / len(few.train)
    return Costs(reading, _usual_gap(clock[1:]), clock[1] - clock[0], step, starting)


def _try_training(job: Training, folder: Path) -> tuple[float, float]:
    batch_size = int(job.arguments["batch_size"])
    shortened = {"iterations": _MOST_STEPS, "batch_size": min(batch_size, _LARGEST_BATCH), "weights": NONE}
    engine = load_trainer(job.engine)  # Not timed, as a worker imports it only once.
    start, clock = time.perf_counter(), list[float]()

    class Clock(TrainingListener):
        def stepped(self, *_: object) -> None:
            clock.append(time.perf_counter())

    solving.train(
        prepare_run(replace(job, arguments=job.arguments | shortened), folder, None),
        engine,
        Clock(),
        lambda: len(clock) >= _LEAST_STEPS and clock[-1] - clock[0] > _ENOUGH_SECONDS,
        monitored=False,
    )
    step = _usual_gap(clock)
    return step * max(batch_size / _LARGEST_BATCH, 1), max(time.perf_counter() - start - step * len(clock), 0)


def _usual_gap(clock: Sequence[float]) -> float:
    return median([later - earlier for earlier, later in pairwise(clock)] or [0])
