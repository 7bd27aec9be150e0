"""The import command."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from irismask.cli import options
from irismask.cli.console import say, warn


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
) -> None:
    """Make a run from a model of caffe-segnet or caffe-segnet-cudnn5."""
    from irismask.convert.importing.importer import import_model
    from irismask.data.frames import Size

    run, origin, is_size_assumed = import_model(
        prototxt, caffemodel, out, size=Size.parse(size) if size else None, batch_norm=batch_norm, iris_class=iris_class
    )
    say(f"Batch norm is {origin.batch_norm}: {origin.evidence}.")
    if origin.dropout_ratios:
        say("Dropout stays on, so predictions are the mean of Monte Carlo samples.")
    if is_size_assumed:
        warn(f"{prototxt} states no size, so the input is the tutorial's. If your images had another, give --size.")
    say(
        f"Imported at {run.record.settings.size}, with class {origin.iris_class} as the iris. "
        f"To use it: irismask segment IMAGES -o DIR --model {shlex.quote(str(out))}"
    )
