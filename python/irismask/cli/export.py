"""The export command."""

from pathlib import Path
from typing import Annotated

import typer

from irismask.cli import options
from irismask.cli.console import output, say, warn
from irismask.engines import load_engine

Model = Annotated[str, typer.Argument(help="A run's folder, one of its snapshots, or a bundled model's name.")]
File = Annotated[
    Path | None,
    typer.Option(
        "--out",
        "-o",
        metavar="FILE",
        help="The file to write.",
        show_default="RUN/model.onnx, or NAME.onnx for a bundled model",
        callback=options.home_expanded,
    ),
]


def export(model: Model, out: File = None) -> None:
    """Write a model as one ONNX file, after checking it against the engine that trained it. Prints the file's path."""
    # This explains a missing ONNX Runtime, which the import below would not.
    load_engine("onnx")
    from irismask.convert import export as exporting

    written = exporting.export(model, out)
    if written.check is None:
        warn("The file is unchecked, as neither Caffe nor PyTorch is installed to compare it with.")
    else:
        if written.trained_by not in (None, written.check.engine):
            warn(f"The {written.trained_by} engine, which trained this run, is not available for the check.")
        say(f"Checked against {written.check}.")
    if written.needs_detector:
        warn(exporting.REGION_NOTE)
    output.print(str(written.path))
