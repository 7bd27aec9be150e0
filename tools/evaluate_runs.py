"""Evaluate many runs into one table: python tools/evaluate_runs.py runs/* --csv table.csv"""

from pathlib import Path
from typing import Annotated

import typer

import irismask
from irismask.cli import options
from irismask.cli.console import meter, warn
from irismask.cli.main import run_script
from irismask.errors import IrisMaskError
from irismask.inference.models import find_run
from irismask.runs.deploy import Deployment
from repository.run_table import markdown, write_table


def main(
    runs: Annotated[list[Path], typer.Argument(help="Run folders, or snapshots in them.")],
    csv: Annotated[Path | None, typer.Option(help="Also write the table, with every metric, to this file.")] = None,
    engine: options.Engine = None,
    data: options.MovedData = None,
    samples: options.Samples = None,
) -> None:
    """Evaluate each run and print a Markdown table. Exits with 1 if some could not be evaluated."""
    rows = {}
    for run in runs:
        try:
            own_samples = samples if Deployment.of(find_run(run)[0]).dropouts else None
            with meter("Evaluating") as show:
                rows[run] = irismask.evaluate(run, engine=engine, data=data, samples=own_samples, on_image=show).summary
        except (IrisMaskError, OSError) as error:
            warn(f"Left out {run}: {error}")
    if rows:
        print(markdown(rows))
        if csv:
            write_table(csv, rows)
    raise typer.Exit(0 if len(rows) == len(set(runs)) else 1)


if __name__ == "__main__":
    run_script(main)
