"""The command that makes masks."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from irismask.cli import options
from irismask.cli.console import meter, say, warn
from irismask.inference.defaults import DEFAULT_MODEL, DEFAULT_SAMPLES


def segment(
    paths: Annotated[list[Path], typer.Argument(help="Image files, or folders to search.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="The folder for masks/ and results.csv.")],
    model: Annotated[str, typer.Option(help="A run's folder, a snapshot, or a bundled model.")] = DEFAULT_MODEL,
    engine: options.Engine = None,
    samples: options.Samples = DEFAULT_SAMPLES,
    seed: Annotated[int, typer.Option(min=0, help="Seeds the Monte Carlo samples.")] = 0,
    maps: Annotated[bool, typer.Option("--maps", help="Also write probability/ and uncertainty/.")] = False,
) -> None:
    """Write an iris mask for each image. Exits with 1 if some files could not be read."""
    from irismask.inference.batch import RESULTS, UNREADABLE, Row, plan, segment_files
    from irismask.inference.models import load

    tasks = plan(paths, out)
    statuses: Counter[str] = Counter()
    notes: Counter[str] = Counter()
    with load(model, engine, samples=samples, seed=seed) as segmenter, meter("Segmenting") as show:

        def on_row(row: Row) -> None:
            statuses[row.status] += 1
            if row.status == UNREADABLE:
                warn(row.note)
            elif row.note:
                notes[row.note] += 1
            show(statuses.total(), len(tasks))

        segment_files(segmenter, tasks, out, maps=maps, on_row=on_row)
    for note, count in notes.items():
        warn(f"{count:,} of {len(tasks):,}: {note}.")
    say(f"{', '.join(f'{count:,} {status}' for status, count in statuses.items())}. See {out / RESULTS}")
    raise typer.Exit(1 if statuses[UNREADABLE] else 0)
