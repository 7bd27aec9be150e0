"""Timing each net on real Caffe, on the torch engine, and on that engine with its rewrites off."""

import multiprocessing
import resource
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import TypeVar

from irismask import runs
from irismask.data.frames import Size
from irismask.data.rendered import render_eye, write_rendered_dataset
from irismask.engines import load_engine
from irismask.engines.base import Engine, TrainingJob
from irismask.experiments.finalise import finalise
from irismask.experiments.prepare import Request, prepare
from irismask.experiments.training import train
from irismask.inference.defaults import DEFAULT_SAMPLES
from irismask.inference.nets import NetSegmenter
from irismask.runs import Run

CONTENDERS = ("caffe", "plain", "torch")
_LEAST_REPEATS, _LEAST_SECONDS = 3, 4.0


@dataclass(frozen=True)
class Measurement:
    seconds: float
    peak_bytes: int


Task = Callable[[Engine, Run], float]
_Result = TypeVar("_Result")


def benchmark(nets: Sequence[str], size: Size) -> Iterator[tuple[str, str, dict[str, Measurement]]]:
    """Yield the net, the task and each contender's measurement. All of them run the same generated files."""
    with TemporaryDirectory() as scratch:
        eyes = Path(scratch) / "eyes"
        write_rendered_dataset(eyes, subjects=3, images_per_subject=1, size=size)
        for net in nets:
            untrained = prepare(Request(net, str(eyes), out=Path(scratch) / net, size=str(size)))
            yield net, "training step", _compare(_time_training_step, untrained)
            trained, finalised = _in_new_process(_train_briefly, net, eyes, size)
            if net == "bayesian_basic":
                yield net, f"one image, {DEFAULT_SAMPLES} samples", _compare(_time_image, trained)
            else:
                yield net, "one image", _compare(_time_image, trained)
                yield net, "one image, finalised", _compare(_time_image, finalised)


def _compare(task: Task, run: Run) -> dict[str, Measurement]:
    return {contender: _in_new_process(_measure, task, contender, run) for contender in CONTENDERS}


def _in_new_process(function: Callable[..., _Result], *arguments: object) -> _Result:
    """A process for each measurement gives each its own peak memory, allocator and threads."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def _measure(task: Task, contender: str, run: Run) -> Measurement:
    seconds = task(load_engine("caffe" if contender == "caffe" else "torch", rewrites=contender != "plain"), run)
    # Caffe computes in a child process, and the torch engine in this one.
    usage = resource.getrusage(resource.RUSAGE_CHILDREN if contender == "caffe" else resource.RUSAGE_SELF)
    return Measurement(seconds, usage.ru_maxrss * 1024)


def _train_briefly(net: str, eyes: Path, size: Size) -> tuple[Run, Run]:
    engine = load_engine("torch")
    run = prepare(Request(net, str(eyes), out=eyes.parent / f"{net}-trained", size=str(size), iterations=1))
    train(run, engine, on_step=lambda *_: None, interrupted=lambda: False)
    return run, finalise(run, engine, on_image=lambda *_: None)


class _Laps:
    """Times repeats from the end of the first, which warms up."""

    def __init__(self) -> None:
        self._ends: list[float] = []

    def mark(self, *_: object) -> None:
        if not self.enough():
            self._ends.append(time.perf_counter())

    def enough(self) -> bool:
        return len(self._ends) > _LEAST_REPEATS and self._ends[-1] - self._ends[0] >= _LEAST_SECONDS

    def median(self) -> float:
        return median(end - start for start, end in pairwise(self._ends))


def _time_training_step(engine: Engine, run: Run) -> float:
    laps = _Laps()
    engine.train(TrainingJob(run.folder, Path(runs.SOLVER), run.folder / runs.LOG, None, laps.mark, laps.enough))
    return laps.median()


def _time_image(engine: Engine, run: Run) -> float:
    laps = _Laps()
    images = [render_eye(seed, Size.parse(run.record.settings.size)).image for seed in range(2)]
    with NetSegmenter(run, engine) as segmenter:
        while not laps.enough():
            images.reverse()
            laps.mark(segmenter(images[0]))
    return laps.median()
