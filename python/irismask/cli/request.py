"""The arguments that say which run to make, shared by the commands that make one."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from irismask.cli import options

_RECIPES = "the net's recipe's"


def _arguments(
    net: Annotated[str, typer.Argument(help="original, basic, bayesian_basic, fcn, gan, yolo or lite.")],
    dataset: Annotated[
        str, typer.Argument(help="A known set's name, or the path of a folder or a CSV manifest. A+B merges sets.")
    ],
    data: options.Data = Path("data"),
    out: Annotated[
        Path | None,
        typer.Option(help="The run's folder.", show_default="runs/NET-DATASET", callback=options.home_expanded),
    ] = None,
    size: Annotated[str | None, typer.Option(metavar="WxH", help="The net's input.", show_default=_RECIPES)] = None,
    iterations: Annotated[
        int | None, typer.Option(min=1, max=2**31 - 1, help="Training steps.", show_default=_RECIPES)
    ] = None,
    batch_size: Annotated[
        int | None, typer.Option(min=1, max=1024, help="Images a step.", show_default=_RECIPES)
    ] = None,
    narrow: Annotated[int, typer.Option(min=1, max=64, help="Divide the layers' channels by this, for a trial.")] = 1,
    weights: Annotated[
        str | None, typer.Option(help="Start from this bundled model, run or caffemodel. `none` starts at random.")
    ] = None,
    seed: Annotated[
        int, typer.Option(min=0, max=2**31 - 1, help="Seeds the weights, the image order and dropout.")
    ] = 0,
    split: options.SplitFile = None,
    fold: options.Fold = None,
    protocol: options.Protocol = None,
    by_subject: options.BySubject = False,
    detector: options.Detector = None,
    iris_value: options.IrisValue = None,
    subject_pattern: options.SubjectPattern = None,
    stop_loss: Annotated[
        float | None,
        typer.Option(min=0, max=1, help="Stop when the mean of 20 losses is below this. The first paper's is 0.04."),
    ] = None,
    validate: Annotated[
        bool, typer.Option("--validate", help="Hold out a tenth of the training subjects, and score each snapshot.")
    ] = False,
    last_batch_norm: Annotated[
        bool, typer.Option("--last-batch-norm", help="End Original with the batch norm that the paper's Table 1 lists.")
    ] = False,
) -> None:
    """Only its signature is used. The names are those of a Request's fields."""


def with_request(*names: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command these arguments, or all of them. They reach it as a dictionary, its first parameter."""
    every = inspect.signature(_arguments).parameters
    shared = {name: every[name] for name in names or every}

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command, assigned=("__name__", "__doc__"))
        def run(**given: Any) -> None:
            command({name: given.pop(name) for name in shared}, **given)

        parameters = [*shared.values(), *list(inspect.signature(command).parameters.values())[1:]]
        run.__dict__["__signature__"] = inspect.Signature(parameters)
        run.__annotations__ = {each.name: each.annotation for each in parameters}
        return run

    return decorate
