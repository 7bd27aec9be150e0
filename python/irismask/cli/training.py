"""The commands that make runs: prepare, train, finetune and finalise."""

import os
import shlex
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import irismask
from irismask.cli import options
from irismask.cli.console import EXIT_INTERRUPTED, Meter, meter, say, warn
from irismask.cli.request import with_options
from irismask.errors import TrainingInterrupted, UsageError
from irismask.training.listener import TrainingListener
from irismask.training.request import Request

if TYPE_CHECKING:
    from irismask.engines.base import Engine
    from irismask.runs.folder import Run
    from irismask.runs.record import SnapshotScore

MixedPrecision = Annotated[
    bool, typer.Option("--mixed-precision", help="Use bfloat16 where it is safe. Needs the torch engine.")
]

_LONG_TRAINING_SECONDS = 3600


@with_options(Request, arguments=("net", "dataset"))
def prepare(request: dict[str, Any]) -> None:
    """Write a run's LMDB, nets and solver, and print the `caffe train` line."""
    from irismask.training.plain_caffe import left_out_by_plain_caffe, plain_caffe_command
    from irismask.training.prepare import prepare

    wanted = Request(**request)
    if wanted.own_detector and not wanted.own_detector.folder.exists():
        raise UsageError("This protocol needs a trained detector. Name one with --detector, or use `irismask train`.")
    _Printer().prepared(run := prepare(wanted))
    if not run.finished:
        say("To train it with Caffe alone:")
        typer.echo(os.fsencode(plain_caffe_command(run)))  # As bytes, any name reaches the shell unchanged.
        for sentence in left_out_by_plain_caffe(run):
            warn(sentence)


@with_options(Request, arguments=("net", "dataset"))
def train(
    request: dict[str, Any],
    engine: Annotated[
        str | None, typer.Option(help="caffe or torch.", show_default="IRISMASK_ENGINE, or caffe")
    ] = None,
    mixed_precision: MixedPrecision = False,
) -> None:
    """Train a net. After Ctrl-C or a kill, the same command resumes."""
    _train(irismask.train, **request, engine=engine, mixed_precision=mixed_precision)


@with_options(
    Request,
    "data",
    "out",
    "iterations",
    "seed",
    "split",
    "fold",
    "iris_value",
    "subject_pattern",
    "validate",
    arguments=("dataset",),
)
def finetune(
    request: dict[str, Any],
    engine: Annotated[
        str | None, typer.Option(help="caffe or torch.", show_default="IRISMASK_ENGINE, or torch if installed")
    ] = None,
    mixed_precision: MixedPrecision = False,
) -> None:
    """Adapt the bundled `lite` to your own images and labels, and print the scores before and after."""
    result = _train(irismask.finetune, **request, engine=engine, mixed_precision=mixed_precision)
    print(f"On {result.after['images']:,} held-out images".ljust(30) + "before   after")
    for metric in ("f1", "precision", "recall", "iou"):
        print(f"{metric:30}{result.before[metric]:.4f}  {result.after[metric]:.4f}")
    if result.seen.images or result.seen.subjects:
        warn(
            f"Of these, {result.seen.images or 0:,} images and {result.seen.subjects or 0:,} subjects were trained on."
        )


def finalise(run: Annotated[Path, typer.Argument(help="A finished run.")], engine: options.Engine = None) -> None:
    """Make RUN/finalised, which predicts with fixed batch-norm statistics as SegNet's tutorial does."""
    from irismask.training.finalise import finalise

    with meter("Averaging statistics") as show:
        finalised = finalise(run, engine, show)
    say(f"{finalised.folder} is ready for `irismask evaluate` and `irismask segment --model`.")


def _train[Result](function: Callable[..., Result], **arguments: Any) -> Result:
    try:
        with closing(_Printer()) as printer:
            return function(listener=printer, **arguments)
    except TrainingInterrupted as stop:
        warn(str(stop))
        raise typer.Exit(EXIT_INTERRUPTED) from None


class _Printer(TrainingListener):
    def __init__(self) -> None:
        self._meter, self._f1, self._suggests_torch = Meter("Training"), "", False

    def prepared(self, run: Run) -> None:
        settings, data = run.record.settings, run.record.data
        validation = f", {data.validation_images:,} validation" * settings.validate
        say(
            f"{run.folder}: {settings.net} at {settings.size} on {settings.dataset}{' (partial)' * data.partial}, "
            f"{data.train_images:,} training{validation} and {data.test_images:,} test images. {data.split}"
        )
        if not (data.by_subject or data.split_method == "random_images" or len(data.parts) > 1):
            warn("The split is by image, so a subject can be on both sides. Name them with --subject-pattern.")
        if run.finished:
            say(f"{run.folder} is finished already, and was left as it is.")

    def started(self, engine: Engine) -> None:
        say(f"Training with {engine.describe()}.")
        self._meter, self._f1, self._suggests_torch = Meter("Training"), "", engine.name == "caffe"

    def stepped(self, done: int, total: int, loss: float) -> None:
        self._meter(done, total, f"loss {loss:.4f}{self._f1}")
        if self._suggests_torch and self._meter.steps_timed >= 3 and self._meter.seconds_left > _LONG_TRAINING_SECONDS:
            self._suggests_torch = False
            warn(
                f"Caffe needs about {self._meter.seconds_left / 3600:.1f} hours more. The torch engine is "
                "several times faster: press Ctrl-C, and resume with ENGINE=torch (--engine torch)."
            )

    def scored(self, score: SnapshotScore) -> None:
        self._f1 = f"  {score.side} F1 {score.f1:.3f}"

    def finished(self, run: Run) -> None:
        self.close()
        record = run.record
        for score in record.scores[-1:]:
            say(f"{score}.")
        if (best := record.best_score) and best.iteration != record.finished_at:
            say(f"The best snapshot is {run.snapshot_at(best.iteration)}, with an F1 of {best.f1:.4f}.")
        # A bare name could be a bundled model's, or an option.
        folder = f"./{run.folder}" if len(run.folder.parts) == 1 else str(run.folder)
        advice = f" To score it: irismask evaluate {shlex.quote(folder)}" * record.recipe.finds_iris
        say(f"Finished at iteration {record.finished_at:,}.{advice}")

    def warned(self, message: str) -> None:
        warn(message)

    def close(self) -> None:
        self._meter.close()
