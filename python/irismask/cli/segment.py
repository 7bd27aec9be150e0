"""The command that makes masks."""

from collections import Counter
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from irismask.cli import options
from irismask.cli.console import meter, say, warn
from irismask.inference.defaults import DEFAULT_MODEL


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
    usable: Annotated[bool, typer.Option("--usable", help="Also write masks without lashes and reflections.")] = False,
    classes: Annotated[bool, typer.Option("--classes", help="Also write pictures of all classes.")] = False,
    overlays: Annotated[bool, typer.Option("--overlays", help="Also draw the results on the images.")] = False,
    unrolled: Annotated[bool, typer.Option("--unrolled", help="Also write 512×64 textures and their masks.")] = False,
    quality: Annotated[bool, typer.Option("--quality", help="Add eight quality measures to results.csv.")] = False,
    export: Annotated[
        list[Recogniser] | None, typer.Option(help="Also write this recogniser's input. May be repeated.")
    ] = None,
    workers: Annotated[int | None, typer.Option(help="Processes. By default, up to one a core.")] = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Write an iris mask for each image, and each eye's circles. Exits with 1 if some files could not be read."""
    from irismask.outputs.batch import SegmentedFile, segment_files
    from irismask.outputs.folder import RESULTS

    statuses: Counter[str] = Counter()
    with meter("Segmenting") as show:

        def on_file(file: SegmentedFile, total: int) -> None:
            statuses[file.status] += 1
            if not file.mask:
                warn(file.note)
            show(statuses.total(), total)

        files = segment_files(
            paths,
            out,
            model,
            engine,
            samples=samples,
            seed=seed,
            detector=detector,
            pupil_radius=options.radius_range(pupil_radius),
            iris_radius=options.radius_range(iris_radius),
            maps=maps,
            usable=usable,
            classes=classes,
            overlays=overlays,
            unrolled=unrolled,
            quality=quality,
            export=[recogniser.value for recogniser in export or ()],
            workers=workers,
            scheduler=scheduler,
            on_file=on_file,
            on_waiting=say,
        )
    for note, count in Counter(file.note for file in files if file.mask and file.note).items():
        warn(f"{count:,} of {len(files):,}: {note}.")
    if renamed := [file.mask for file in files if file.is_renamed]:
        warn(f"{len(renamed):,} of {len(files):,}: named to fit the folder's earlier outputs, as in {renamed[0]}.")
    say(f"{', '.join(f'{count:,} {status}' for status, count in statuses.items())}. See {out / RESULTS}")
    raise typer.Exit(1 if statuses["unreadable"] else 0)
