"""Each net on real Caffe, on the torch engine, and on that engine with its rewrites off or in mixed precision."""

import os
import resource
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import Laps, in_new_process, median_seconds, milliseconds
from irismask import runs
from irismask.data.frames import Size
from irismask.data.images import write_png
from irismask.data.rendered import render_eye, write_rendered_dataset
from irismask.engines import load_engine
from irismask.engines.base import Engine
from irismask.inference.defaults import NONE
from irismask.inference.models import open_net
from irismask.nets.recipes import Recipe
from irismask.outputs.batch import segment_files
from irismask.runs.folder import Run
from irismask.training.finalise import finalise
from irismask.training.jobs import training_job
from irismask.training.listener import TrainingListener
from irismask.training.prepare import prepare
from irismask.training.request import Request
from irismask.training.solving import train

HEADER = ["Net", "Task", "Caffe", "Rewrites off", "torch", "× Caffe", "× rewrites off", "Peak GB: Caffe, off, torch"]
TRAINING_HEADER = [*HEADER, "Mixed precision", "× float32"]
FOLDER_HEADER = ["Net", "Task", "Caffe", "torch", "× Caffe"]
_CONTENDERS = ("caffe", "plain", "torch")
_BATCHED = ("fcn", "gan")
_LAP_IMAGES, _MOST_LAPS = 8, 100

Task = Callable[[Engine, Run], float]


@dataclass(frozen=True)
class _Measurement:
    seconds: float
    peak_bytes: int


def training_rows(recipes: Sequence[Recipe], size: Size | None, scratch: Path) -> Iterator[list[str]]:
    """All contenders run the same generated files, at each net's own size unless one is given."""
    for recipe in recipes:
        request = _request(recipe, size, scratch)
        run = prepare(replace(request, out=scratch / f"{recipe.name}-untrained"))
        batch = run.record.settings.batch_size
        *measured, mixed = (
            in_new_process(_measure, _time_training_step, each, run) for each in (*_CONTENDERS, "mixed")
        )
        row = _row(run, "training step" + f", batch {batch}" * (batch > 1), measured)
        yield [*row, milliseconds(mixed.seconds), f"{measured[-1].seconds / mixed.seconds:.2f}"]


def predicting_rows(recipes: Sequence[Recipe], size: Size | None, scratch: Path) -> Iterator[list[str]]:
    # An untrained lite would search the image for an eye. It has a table of its own.
    for recipe in (each for each in recipes if each.finds_iris and not each.has_maps):
        titles = "one image" + f", {recipe.samples} samples" * (recipe.name == "bayesian_basic"), "one image, finalised"
        for title, run in zip(titles, _trained(_request(recipe, size, scratch)), strict=False):
            yield _row(run, title, [in_new_process(_measure, _time_image, each, run) for each in _CONTENDERS])


def folder_rows(recipes: Sequence[Recipe], size: Size | None, scratch: Path) -> Iterator[list[str]]:
    """From reading a file to writing its mask and its row, once the model is loaded."""
    for recipe in (each for each in recipes if each.name in _BATCHED):
        (run,) = _trained(_request(recipe, size, scratch))
        caffe, tuned = (in_new_process(_time_folder, engine, run) for engine in ("caffe", "torch"))
        yield [_name(run), "each image of a folder", milliseconds(caffe), milliseconds(tuned), f"{caffe / tuned:.2f}"]


def _request(recipe: Recipe, size: Size | None, scratch: Path) -> Request:
    fitted = Size(*(side - side % recipe.side_step for side in size or recipe.size))
    if not (eyes := scratch / f"eyes-{fitted}").exists():
        write_rendered_dataset(eyes, subjects=3, images_per_subject=1, size=fitted)
    # One pass of a larger batch shows its speed.
    request = Request(net=recipe.name, dataset=str(eyes), size=str(fitted), batch_size=recipe.pass_size, weights=NONE)
    return replace(request, out=scratch / recipe.name)


def _name(run: Run) -> str:
    return f"{run.record.settings.net}, {run.record.settings.size}"


def _row(run: Run, title: str, measured: Sequence[_Measurement]) -> list[str]:
    caffe, plain, tuned = seconds = [each.seconds for each in measured]
    memory = ", ".join(f"{each.peak_bytes / 1e9:.2f}" for each in measured)
    return [_name(run), title, *map(milliseconds, seconds), f"{caffe / tuned:.1f}", f"{plain / tuned:.1f}", memory]


def _measure(task: Task, contender: str, run: Run) -> _Measurement:
    name = "caffe" if contender == "caffe" else "torch"
    seconds = task(load_engine(name, rewrites=contender != "plain", mixed_precision=contender == "mixed"), run)
    # Caffe computes in a child process, and the torch engine in this one.
    usage = resource.getrusage(resource.RUSAGE_CHILDREN if contender == "caffe" else resource.RUSAGE_SELF)
    return _Measurement(seconds, usage.ru_maxrss * 1024)


@cache
def _trained(request: Request) -> list[Run]:
    # An untrained GAN's mask is all specks, and fitting boundaries to it would take a third of the time.
    return in_new_process(_train_briefly, replace(request, iterations=40 if request.recipe.adversary else 1))


def _train_briefly(request: Request) -> list[Run]:
    engine, run = load_engine("torch"), prepare(request)
    train(run, engine, TrainingListener(), interrupted=lambda: False, monitored=False)
    shutil.rmtree(run.folder / runs.SNAPSHOTS)
    return (
        [run, finalise(run.folder, "torch", on_image=lambda *_: None)]
        if request.net in ("original", "basic")
        else [run]
    )


class _TimedError(Exception):
    """Ends a task early, and a training without the snapshot that a request to stop would write."""


def _time_training_step(engine: Engine, run: Run) -> float:
    laps = Laps()

    def on_step(*_: object) -> None:
        laps.mark()
        if laps.enough():
            raise _TimedError

    with suppress(_TimedError), training_job(run, engine, None, on_step, lambda: False) as job:
        engine.train(job)
    return laps.median()


def _time_folder(engine: str, run: Run) -> float:
    laps, done = Laps(), count(1)

    def on_file(*_: object) -> None:
        if next(done) % _LAP_IMAGES == 0:
            laps.mark()
        if laps.enough():
            raise _TimedError

    with TemporaryDirectory() as scratch, suppress(_TimedError):
        images = Path(scratch) / "images"
        for seed in range(_LAP_IMAGES):
            write_png(images / f"0-{seed}.png", render_eye(seed, Size(320, 280)).image)
            for lap in range(1, _MOST_LAPS):
                os.link(images / f"0-{seed}.png", images / f"{lap}-{seed}.png")
        segment_files(images, Path(scratch) / "out", run.folder, engine, on_file=on_file)
    return laps.median() / _LAP_IMAGES


def _time_image(engine: Engine, run: Run) -> float:
    images = [render_eye(seed, Size.parse(run.record.settings.size)).image for seed in range(2)]
    with open_net(run, engine) as segmenter:
        return median_seconds(segmenter, images)
