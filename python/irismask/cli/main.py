"""The `irismask` command."""

import atexit
import gc
import sys
import warnings
from collections.abc import Callable
from typing import Annotated

import typer

from irismask import __version__
from irismask.cli import export, importing, match, report, reproduce, scores, segment, setup, training
from irismask.cli.console import warn
from irismask.errors import IrisMaskError, IrisMaskWarning, UsageError
from irismask.host import claim_process, keep_freed_arrays

app = typer.Typer(
    help="Iris segmentation with Caffe nets.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(segment.segment)
app.command()(scores.score)
app.command()(match.match)
app.command()(training.train)
app.command()(training.finetune)
app.command()(training.prepare)
app.command()(scores.evaluate)
app.command()(training.finalise)
app.command()(reproduce.reproduce)
app.command()(report.report)
app.command()(export.export)
app.command("import")(importing.import_)
app.command()(setup.setup_caffe)
app.command()(setup.doctor)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"irismask {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", help="Print the version.", callback=_print_version)] = False,
) -> None: ...


def _run(commands: typer.Typer) -> None:
    """Run a command line, printing failures without a traceback. Wrong usage exits with 2, other failures with 1."""
    claim_process()
    keep_freed_arrays()
    atexit.register(gc.freeze)  # The last collections would go through every module, only to free it.
    show = warnings.showwarning
    warnings.showwarning = lambda message, kind, *more: (
        warn(str(message)) if kind is IrisMaskWarning else show(message, kind, *more)
    )
    try:
        commands()
    except IrisMaskError as error:
        warn(str(error))
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except OSError as error:
        warn(f"{error.filename}: {error.strerror}." if error.filename else str(error))
        sys.exit(1)


def main() -> None:
    _run(app)


def run_script(command: Callable[..., None]) -> None:
    """Run one function as a command line of its own, for the scripts in tools/."""
    script = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    script.command()(command)
    _run(script)
