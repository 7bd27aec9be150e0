"""The import command."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from irismask.cli import options
from irismask.cli.console import say, warn
from irismask.errors import UsageError


def import_(
    prototxt: Annotated[Path, typer.Argument(help="The net's training or inference file.")],
    caffemodel: Annotated[Path, typer.Argument(help="A solver's snapshot, or finalised weights.")],
    out: Annotated[
        Path, typer.Option("--out", "-o", metavar="RUN", help="A new folder.", callback=options.home_expanded)
    ],
    size: Annotated[
        str | None, typer.Option(metavar="WxH", help="The net's input.", show_default="the prototxt's, or 480x360")
    ] = None,
    batch_norm: Annotated[
        str | None, typer.Option(metavar="raw|finalised", help="What the weights are, if the file does not show it.")
    ] = None,
    iris_class: Annotated[
        int | None, typer.Option(min=0, help="The iris's label in training.", show_default="1, of two classes")
    ] = None,
    mean: Annotated[
        str | None, typer.Option(metavar="B,G,R|FILE", help="What a script subtracted.", show_default="the files'")
    ] = None,
) -> None:
    """Make a run from a model of caffe-segnet, caffe-segnet-cudnn5 or IrisSegBenchmark's SegNet."""
    from irismask.convert.importing.importer import import_model
    from irismask.data.frames import Size

    run, origin, is_size_assumed, preprocessing = import_model(
        prototxt,
        caffemodel,
        out,
        size=Size.parse(size) if size else None,
        batch_norm=batch_norm,
        iris_class=iris_class,
        mean=None if mean is None else _parse_mean(mean),
    )
    say(f"Batch norm is {origin.batch_norm}: {origin.evidence}.")
    values = ", ".join(f"{value:g}" for value in preprocessing.mean.mean((1, 2)))
    subtracted = f"image {preprocessing.origin}" if isinstance(preprocessing.origin, Path) else values
    say(f"The net subtracts the mean {subtracted}, and scales by {preprocessing.scale:g}.")
    if origin.dropout_ratios:
        say("Dropout stays on, so predictions are the mean of Monte Carlo samples.")
    if is_size_assumed:
        warn(f"{prototxt} states no size, so the input is the tutorial's. If your images had another, give --size.")
    say(
        f"Imported at {run.record.settings.size}, with class {origin.iris_class} as the iris. "
        f"To use it: irismask segment IMAGES -o DIR --model {shlex.quote(str(out))}"
    )


def _parse_mean(text: str) -> list[float] | Path:
    if (path := Path(text).expanduser()).is_file():
        return path
    try:
        return [float(value) for value in text.strip(" ()[]").split(",")]
    except ValueError:
        raise UsageError(f"--mean takes a binaryproto, or numbers as in 104,117,123. {text} is neither.") from None
