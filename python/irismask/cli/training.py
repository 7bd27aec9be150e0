"""The commands that make runs: prepare, train and finalise."""

import shlex
import signal
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from irismask.cli import options
from irismask.cli.console import meter, output, say, warn
from irismask.engines import ENGINES, load_engine

if TYPE_CHECKING:
    from irismask.runs import Run

Net = Annotated[str, typer.Argument(help="original, basic or bayesian_basic.")]
Dataset = Annotated[str, typer.Argument(help="A known set's name, or the path of a folder or a CSV manifest.")]
Data = Annotated[Path, typer.Option(help="The folder that holds the known sets.", callback=options.home_expanded)]
Out = Annotated[
    Path | None, typer.Option(help="The run's folder.", show_default="runs/NET-DATASET", callback=options.home_expanded)
]
InputSize = Annotated[str | None, typer.Option(metavar="WxH", help="The net's input.", show_default="480x360")]
Iterations = Annotated[int | None, typer.Option(min=1, max=2**31 - 1, help="Training steps.", show_default="10000")]
Seed = Annotated[int, typer.Option(min=0, max=2**31 - 1, help="Seeds the weights, the image order and dropout.")]
SubjectPattern = Annotated[
    str | None, typer.Option(metavar="REGEX", help="Finds the subject in an image's path, as its first group.")
]
StopLoss = Annotated[
    float | None, typer.Option(min=0, max=1, help="Stop when the mean of 20 losses is below this. The paper's is 0.04.")
]
LastBatchNorm = Annotated[
    bool, typer.Option("--last-batch-norm", help="End Original with the batch norm that the paper's Table 1 lists.")
]

_LONG_TRAINING_SECONDS = 3600
_EXIT_INTERRUPTED = 130


def prepare(
    net: Net,
    dataset: Dataset,
    data: Data = Path("data"),
    out: Out = None,
    size: InputSize = None,
    iterations: Iterations = None,
    seed: Seed = 0,
    split: options.SplitFile = None,
    fold: options.Fold = None,
    iris_value: options.IrisValue = None,
    subject_pattern: SubjectPattern = None,
    last_batch_norm: LastBatchNorm = False,
) -> None:
    """Write a run's LMDB, nets and solver, and print the `caffe train` line."""
    from irismask.experiments.committed import plain_caffe_command

    run = _prepare(locals())
    if run.finished:
        say(f"{run.folder} is finished already.")
    else:
        say("To train it with Caffe alone:")
        output.print(plain_caffe_command(run))


def train(
    net: Net,
    dataset: Dataset,
    data: Data = Path("data"),
    engine: Annotated[str, typer.Option(envvar="IRISMASK_ENGINE", help=f"One of: {', '.join(ENGINES)}.")] = "caffe",
    out: Out = None,
    size: InputSize = None,
    iterations: Iterations = None,
    seed: Seed = 0,
    split: options.SplitFile = None,
    fold: options.Fold = None,
    iris_value: options.IrisValue = None,
    subject_pattern: SubjectPattern = None,
    last_batch_norm: LastBatchNorm = False,
    stop_loss: StopLoss = None,
    mixed_precision: Annotated[
        bool, typer.Option("--mixed-precision", help="Use bfloat16 where it is safe. Needs the torch engine.")
    ] = False,
) -> None:
    """Train a net. After Ctrl-C or a kill, the same command resumes."""
    from irismask.experiments import training

    # The engine comes first, so that an unusable GPU stops the command before any packing.
    trainer = load_engine(engine, mixed_precision=mixed_precision)
    run = _prepare(locals())
    if run.finished:
        say(f"{run.folder} is finished already, and was left as it is.")
        return
    say(f"Training with {trainer.describe()}.")
    suggest_torch = engine == "caffe"
    with meter("Training") as show:

        def on_step(done: int, total: int, loss: float) -> None:
            nonlocal suggest_torch
            show(done, total, f"loss {loss:.4f}")
            if suggest_torch and show.steps_timed >= 3 and show.seconds_left > _LONG_TRAINING_SECONDS:
                suggest_torch = False
                warn(
                    f"Caffe needs about {show.seconds_left / 3600:.1f} hours more. The torch engine runs these files "
                    "several times faster: press Ctrl-C, and resume with ENGINE=torch (--engine torch)."
                )

        reached = training.train(run, trainer, on_step, _catch_interrupts())
    if not run.finished:
        warn(f"Stopped with iteration {reached:,} saved. The same command resumes from there.")
        raise typer.Exit(_EXIT_INTERRUPTED)
    say(f"Finished at iteration {reached:,}. To score it: irismask evaluate {shlex.quote(str(run.folder))}")


def finalise(run: Annotated[Path, typer.Argument(help="A finished run.")], engine: options.Engine = None) -> None:
    """Make RUN/finalised, which predicts with fixed batch-norm statistics as SegNet's tutorial does."""
    from irismask.experiments import finalise as finalisation
    from irismask.runs import Run

    source = Run.open(run)
    with meter("Averaging statistics") as show:
        finalised = finalisation.finalise(source, load_engine(engine or source.engine), show)
    say(f"{finalised.folder} is ready for `irismask evaluate` and `irismask segment --model`.")


def _prepare(arguments: dict[str, object]) -> "Run":
    """Prepare the run that a command's arguments ask for. They have the names of a Request's fields."""
    from irismask.experiments.prepare import Request, prepare

    run = prepare(Request(**{name: arguments[name] for name in Request.__dataclass_fields__ if name in arguments}))  # type: ignore[arg-type]
    settings, data = run.record.settings, run.record.data
    say(
        f"{run.folder}: {settings.net} at {settings.size} on {settings.dataset}{' (partial)' if data.partial else ''}, "
        f"{data.train_images:,} training and {data.test_images:,} test images. {data.split}"
    )
    if not data.by_subject:
        warn("The split is by image, so a subject can be on both sides. --subject-pattern tells subjects from names.")
    return run


def _catch_interrupts() -> Callable[[], bool]:
    """Turn the first Ctrl-C, kill or hang-up into a request to save and stop. A second Ctrl-C stops at once."""
    caught: list[int] = []

    def catch(number: int, _: object) -> None:
        if number == signal.SIGINT and number in caught:
            raise KeyboardInterrupt
        caught.append(number)

    for number in signal.Signals:
        # What nohup has set to be ignored stays ignored.
        if number.name in ("SIGINT", "SIGTERM") or (number.name == "SIGHUP" and not signal.getsignal(number)):
            signal.signal(number, catch)
    return lambda: bool(caught)
