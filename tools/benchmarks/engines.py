"""Each net on real Caffe, on the torch engine, and on that engine with its rewrites off."""

import resource
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import Laps, in_new_process, median_seconds
from irismask import runs
from irismask.data.frames import Size
from irismask.data.rendered import render_eye, write_rendered_dataset
from irismask.engines import load_engine
from irismask.engines.base import Engine
from irismask.inference.defaults import NONE
from irismask.inference.models import open_net
from irismask.nets.recipes import Recipe
from irismask.runs.folder import Run
from irismask.training.finalise import finalise
from irismask.training.jobs import training_job
from irismask.training.listener import TrainingListener
from irismask.training.prepare import prepare
from irismask.training.request import Request
from irismask.training.solving import train

HEADER = ["Net", "Task", "Caffe", "Rewrites off", "torch", "× Caffe", "× rewrites off", "Peak GB: Caffe, off, torch"]
_CONTENDERS = ("caffe", "plain", "torch")

Task = Callable[[Engine, Run], float]


@dataclass(frozen=True)
class _Measurement:
    seconds: float
    peak_bytes: int


def rows(recipes: Sequence[Recipe], size: Size | None) -> Iterator[list[str]]:
    """All contenders run the same generated files, at each net's own size unless one is given."""
    for recipe in recipes:
        fitted = Size(*(side - side % recipe.side_step for side in size or recipe.size))
        with TemporaryDirectory() as scratch:
            eyes = Path(scratch) / "eyes"
            write_rendered_dataset(eyes, subjects=3, images_per_subject=1, size=fitted)
            # One pass of a larger batch shows its speed.
            request = Request(
                net=recipe.name, dataset=str(eyes), size=str(fitted), batch_size=recipe.pass_size, weights=NONE
            )
            untrained, name = prepare(replace(request, out=Path(scratch) / "untrained")), f"{recipe.name}, {fitted}"
            batch = untrained.record.settings.batch_size
            yield _row(name, "training step" + f", batch {batch}" * (batch > 1), _time_training_step, untrained)
            trained, *finalised = in_new_process(
                _train_briefly, replace(request, out=Path(scratch) / "trained", iterations=1)
            )
            yield _row(
                name,
                "one image" + f", {recipe.samples} samples" * (recipe.name == "bayesian_basic"),
                _time_image,
                trained,
            )
            for run in finalised:
                yield _row(name, "one image, finalised", _time_image, run)


def _row(net: str, title: str, task: Task, run: Run) -> list[str]:
    measured = [in_new_process(_measure, task, contender, run) for contender in _CONTENDERS]
    caffe, plain, tuned = seconds = [each.seconds for each in measured]
    times = [f"{each * 1000:,.{int(each < 0.02)}f} ms" for each in seconds]
    memory = ", ".join(f"{each.peak_bytes / 1e9:.2f}" for each in measured)
    return [net, title, *times, f"{caffe / tuned:.1f}", f"{plain / tuned:.1f}", memory]


def _measure(task: Task, contender: str, run: Run) -> _Measurement:
    seconds = task(load_engine("caffe" if contender == "caffe" else "torch", rewrites=contender != "plain"), run)
    # Caffe computes in a child process, and the torch engine in this one.
    usage = resource.getrusage(resource.RUSAGE_CHILDREN if contender == "caffe" else resource.RUSAGE_SELF)
    return _Measurement(seconds, usage.ru_maxrss * 1024)


def _train_briefly(request: Request) -> list[Run]:
    engine, run = load_engine("torch"), prepare(request)
    train(run, engine, TrainingListener(), interrupted=lambda: False)
    shutil.rmtree(run.folder / runs.SNAPSHOTS)
    return (
        [run, finalise(run.folder, "torch", on_image=lambda *_: None)]
        if request.net in ("original", "basic")
        else [run]
    )


class _TimedError(Exception):
    """Ends a training without the snapshot that a request to stop would write."""


def _time_training_step(engine: Engine, run: Run) -> float:
    laps = Laps()

    def on_step(*_: object) -> None:
        laps.mark()
        if laps.enough():
            raise _TimedError

    with suppress(_TimedError), training_job(run, engine, None, on_step, lambda: False) as job:
        engine.train(job)
    return laps.median()


def _time_image(engine: Engine, run: Run) -> float:
    images = [render_eye(seed, Size.parse(run.record.settings.size)).image for seed in range(2)]
    with open_net(run, engine) as segmenter:
        return median_seconds(segmenter, images)
