"""The command that turns evaluations into a page and tables."""

from pathlib import Path
from typing import Annotated

import typer

from irismask.cli import options
from irismask.cli.console import say, warn


def report(
    folders: Annotated[
        list[Path],
        typer.Argument(metavar="RUN...", help="Evaluated runs, results, matchings, or folders that hold them."),
    ],
    out: Annotated[
        Path, typer.Option("--out", "-o", help="For index.html, tables/ and plots/.", callback=options.home_expanded)
    ],
    images: Annotated[bool, typer.Option("--images", help="Include images of eyes, which are biometric data.")] = False,
) -> None:
    """Write a page of tables, plots and tests, with the papers' figures beside your own."""
    from irismask.reproduction.report import write_report

    say(f"Open {write_report(folders, out, with_images=images, on_problem=warn)}")
