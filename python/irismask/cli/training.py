"""The commands that make runs: prepare, train and finalise."""

import os
import shlex
import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from irismask.cli import options
from irismask.cli.console import EXIT_INTERRUPTED, meter, say, warn
from irismask.cli.request import with_request
from irismask.engines import first_installed, load_trainer
from irismask.errors import UsageError

if TYPE_CHECKING:
    from irismask.data.datasets import Dataset
    from irismask.data.splits import Split
    from irismask.engines.base import Engine
    from irismask.runs.folder import Run
    from irismask.training.request import Request
    from irismask.training.snapshot_scores import Score

MixedPrecision = Annotated[
    bool, typer.Option("--mixed-precision", help="Use bfloat16 where it is safe. Needs the torch engine.")
]

_LONG_TRAINING_SECONDS = 3600


@with_request()
def prepare(request: dict[str, Any]) -> None:
    """Write a run's LMDB, nets and solver, and print the `caffe train` line."""
    from irismask.training.plain_caffe import plain_caffe_command
    from irismask.training.request import Request

    wanted = Request(**request)
    if wanted.own_detector and not wanted.own_detector.folder.exists():
        raise UsageError("This protocol needs a trained detector. Name one with --detector, or use `irismask train`.")
    run = _prepare(wanted)
    if run.finished:
        say(f"{run.folder} is finished already.")
    else:
        say("To train it with Caffe alone:")
        # `cd` would take a name that starts with a dash for an option. As bytes, any name reaches the shell unchanged.
        folder = run.folder.absolute() if str(run.folder).startswith("-") else run.folder
        typer.echo(os.fsencode(plain_caffe_command(replace(run, folder=folder))))
        if wanted.recipe.augmentation:
            say("Caffe alone reads the LMDB, without the recipe's augmentation.")
        if wanted.recipe.adversary:
            warn("Caffe alone cannot train the discriminator. To train a GAN, use `irismask train`.")


@with_request()
def train(
    request: dict[str, Any],
    engine: Annotated[str, typer.Option(envvar="IRISMASK_ENGINE", help="caffe or torch.")] = "caffe",
    mixed_precision: MixedPrecision = False,
) -> None:
    """Train a net. After Ctrl-C or a kill, the same command resumes."""
    _train(request, engine, mixed_precision)


@with_request("dataset", "data", "out", "iterations", "seed", "split", "iris_value", "subject_pattern", "validate")
def finetune(
    request: dict[str, Any],
    engine: Annotated[
        str | None, typer.Option(envvar="IRISMASK_ENGINE", help="caffe or torch.", show_default="torch, if installed")
    ] = None,
    mixed_precision: MixedPrecision = False,
) -> None:
    """Adapt the bundled `lite` to your own images and masks."""
    engine = engine or first_installed("torch", "caffe") or "torch"
    _train({**request, "net": "lite", "weights": "lite"}, engine, mixed_precision)


def _train(arguments: dict[str, Any], engine: str, mixed_precision: bool) -> None:
    from irismask.training.prepare import check
    from irismask.training.request import Request

    # The engine comes first, so that an unusable GPU stops the command before any packing.
    trainer = load_trainer(engine, mixed_precision=mixed_precision)
    request = Request(**arguments)
    checked = check(request)
    for each in filter(None, (request.own_detector, request)):
        _train_run(_prepare(each, checked), trainer)


def _train_run(run: "Run", trainer: "Engine") -> None:
    from irismask.training import solving

    if run.finished:
        say(f"{run.folder} is finished already, and was left as it is.")
        return
    say(f"Training with {trainer.describe()}.")
    suggest_torch = trainer.name == "caffe"
    scores: list[Score] = []
    with meter("Training") as show, _catching_interrupts() as interrupted:

        def on_step(done: int, total: int, loss: float) -> None:
            nonlocal suggest_torch
            f1 = f"  {scores[-1].side} F1 {scores[-1].f1:.3f}" if scores else ""
            show(done, total, f"loss {loss:.4f}{f1}")
            if suggest_torch and show.steps_timed >= 3 and show.seconds_left > _LONG_TRAINING_SECONDS:
                suggest_torch = False
                warn(
                    f"Caffe needs about {show.seconds_left / 3600:.1f} hours more. The torch engine runs these files "
                    "several times faster: press Ctrl-C, and resume with ENGINE=torch (--engine torch)."
                )

        reached = solving.train(run, trainer, on_step, interrupted, on_score=scores.append, on_warning=warn)
    if scores:
        say(f"{scores[-1]}.")
    if not run.finished:
        warn(f"Stopped with iteration {reached:,} saved. The same command resumes from there.")
        raise typer.Exit(EXIT_INTERRUPTED)
    say(f"Finished at iteration {reached:,}. To score it: irismask evaluate {shlex.quote(str(run.folder))}")


def finalise(run: Annotated[Path, typer.Argument(help="A finished run.")], engine: options.Engine = None) -> None:
    """Make RUN/finalised, which predicts with fixed batch-norm statistics as SegNet's tutorial does."""
    from irismask.runs.folder import Run
    from irismask.training import finalise as finalisation

    source = Run.open(run)
    with meter("Averaging statistics") as show:
        finalised = finalisation.finalise(source, load_trainer(engine or source.engine), show)
    say(f"{finalised.folder} is ready for `irismask evaluate` and `irismask segment --model`.")


def _prepare(request: "Request", checked: "tuple[Dataset, Split] | None" = None) -> "Run":
    from irismask.training.prepare import prepare

    run = prepare(request, checked)
    settings, data = run.record.settings, run.record.data
    validation = f", {data.validation_images:,} validation" * settings.validate
    say(
        f"{run.folder}: {settings.net} at {settings.size} on {settings.dataset}{' (partial)' if data.partial else ''}, "
        f"{data.train_images:,} training{validation} and {data.test_images:,} test images. {data.split}"
    )
    if not (data.by_subject or request.protocol or "+" in settings.dataset):
        warn("The split is by image, so a subject can be on both sides. --subject-pattern tells subjects from names.")
    return run


@contextmanager
def _catching_interrupts() -> Iterator[Callable[[], bool]]:
    """Turn the first Ctrl-C, kill or hang-up into a request to save and stop. A second Ctrl-C stops at once."""
    caught: list[int] = []

    def catch(number: int, _: object) -> None:
        if number == signal.SIGINT and number in caught:
            raise KeyboardInterrupt
        caught.append(number)

    with ExitStack() as stack:
        for number in signal.Signals:
            # What nohup has set to be ignored stays ignored.
            if number.name in ("SIGINT", "SIGTERM") or (number.name == "SIGHUP" and not signal.getsignal(number)):
                stack.callback(signal.signal, number, signal.signal(number, catch))
        yield lambda: bool(caught)
