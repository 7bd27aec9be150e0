"""The command that makes masks."""

from collections import Counter
from contextlib import AbstractContextManager, closing, nullcontext
from enum import Enum
from pathlib import Path
from typing import Annotated, Any

import typer

from irismask.cli import options
from irismask.cli.console import meter, say, warn
from irismask.errors import UsageError
from irismask.inference.defaults import DEFAULT_MODEL, NONE


class Recogniser(str, Enum):
    OSIRIS = "osiris"
    USIT = "usit"


def segment(
    paths: Annotated[list[Path], typer.Argument(help="Image files, or folders to search.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="The folder for masks/ and results.csv.")],
    model: Annotated[
        str | None,
        typer.Option(help="A bundled model, a conventional method, a run or a snapshot.", show_default=DEFAULT_MODEL),
    ] = None,
    engine: options.Engine = None,
    samples: options.Samples = None,
    seed: Annotated[int, typer.Option(min=0, help="Seeds the Monte Carlo samples.")] = 0,
    detector: options.Detector = None,
    pupil_radius: options.Radius = None,
    iris_radius: options.Radius = None,
    maps: Annotated[bool, typer.Option("--maps", help="Also write probability/ and uncertainty/.")] = False,
    overlays: Annotated[bool, typer.Option("--overlays", help="Also draw the results on the images.")] = False,
    unrolled: Annotated[bool, typer.Option("--unrolled", help="Also write 512×64 textures and their masks.")] = False,
    quality: Annotated[bool, typer.Option("--quality", help="Add eight quality measures to results.csv.")] = False,
    export: Annotated[
        list[Recogniser] | None, typer.Option(help="Also write this recogniser's input. May be repeated.")
    ] = None,
    workers: Annotated[
        int | None,
        typer.Option(min=1, help="Processes, for a model that gains from them. By default, up to one a core."),
    ] = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Write an iris mask and its circles for each image. Exits with 1 if some files could not be read."""
    from irismask.outputs.batch import UNREADABLE, Extras, Row, plan, segment_files
    from irismask.outputs.folder import RESULTS

    if scheduler:
        if workers:
            raise UsageError("Give --workers or --scheduler, not both.")
        model, detector = model and _as_seen_from_anywhere(model), detector and _as_seen_from_anywhere(detector)
    factory = options.model_factory(model, engine, samples, detector, pupil_radius, iris_radius, seed)
    exports = tuple(dict.fromkeys(recogniser.value for recogniser in export or ()))
    job = plan(paths, out, Extras(maps=maps, unrolled=unrolled, overlays=overlays, quality=quality, exports=exports))
    statuses: Counter[str] = Counter()
    notes: Counter[str] = Counter()
    with _connected(scheduler) as cluster, meter("Segmenting") as show:

        def on_row(row: Row) -> None:
            statuses[row.status] += 1
            if row.status == UNREADABLE:
                warn(row.note)
            elif row.note:
                notes[row.note] += 1
            show(statuses.total(), len(job.tasks))

        segment_files(factory, job, workers=workers, executor=cluster, on_row=on_row)
    for note, count in notes.items():
        warn(f"{count:,} of {len(job.tasks):,}: {note}.")
    say(f"{', '.join(f'{count:,} {status}' for status, count in statuses.items())}. See {out / RESULTS}")
    raise typer.Exit(1 if statuses[UNREADABLE] else 0)


def _connected(scheduler: str | None) -> AbstractContextManager[Any]:
    if not scheduler:
        return nullcontext()
    from irismask.parallel import Cluster

    return closing(Cluster(scheduler, say))


def _as_seen_from_anywhere(model: str) -> str:
    """A cluster's workers have working directories of their own."""
    from irismask.classical import METHODS
    from irismask.inference.models import bundled_models

    path = Path(model).expanduser()
    return str(path.absolute()) if path.exists() and model not in (NONE, *METHODS, *bundled_models()) else model
