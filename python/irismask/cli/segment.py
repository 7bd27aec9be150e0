"""The command that makes masks."""

from collections import Counter
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from irismask.cli import options
from irismask.cli.console import meter, say, warn
from irismask.inference.defaults import DEFAULT_MODEL


class ExportKind(StrEnum):
    OSIRIS = "osiris"
    USIT = "usit"
    COCO = "coco"


def segment(
    paths: Annotated[list[Path], typer.Argument(help="Images, recordings, or folders to search.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="The folder for masks/ and results.csv.")],
    model: Annotated[
        str | None,
        typer.Option(help="A bundled model, a conventional method, a run or a snapshot.", show_default=DEFAULT_MODEL),
    ] = None,
    engine: options.Engine = None,
    masks: options.OwnMasks = None,
    samples: options.Samples = None,
    seed: Annotated[int, typer.Option(min=0, help="Seeds the Monte Carlo samples.")] = 0,
    detector: options.Detector = None,
    pupil_radius: options.Radius = None,
    iris_radius: options.Radius = None,
    maps: Annotated[bool, typer.Option("--maps", help="Also write probability/ and uncertainty/.")] = False,
    usable: Annotated[bool, typer.Option("--usable", help="Also write masks without lashes and reflections.")] = False,
    classes: Annotated[bool, typer.Option("--classes", help="Also write pictures of all classes.")] = False,
    overlays: Annotated[bool, typer.Option("--overlays", help="Also draw the results, as pictures or video.")] = False,
    unrolled: Annotated[bool, typer.Option("--unrolled", help="Also write 512×64 textures and their masks.")] = False,
    quality: Annotated[bool, typer.Option("--quality", help="Add quality measures, and those that fail.")] = False,
    frame_masks: Annotated[bool, typer.Option("--frame-masks", help="Also write a mask for each frame.")] = False,
    export: Annotated[
        list[ExportKind] | None,
        typer.Option(help="Also write a recogniser's input, or COCO polygons. May be repeated."),
    ] = None,
    workers: Annotated[int | None, typer.Option(help="Processes. By default, up to one a core.")] = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Write an iris mask for each image, and each eye's circles. Exits with 1 if some files could not be read."""
    from irismask.outputs.batch import SegmentedFile, segment_files
    from irismask.outputs.folder import RESULTS
    from irismask.outputs.recordings import SegmentedRecording

    statuses: Counter[str] = Counter()
    with meter("Segmenting") as show:

        def on_file(file: SegmentedFile | SegmentedRecording, total: int) -> None:
            statuses[file.status] += 1
            if file.status in ("unreadable", "stopped"):
                warn(file.note)
            if isinstance(file, SegmentedFile):
                show(statuses.total(), total)
                return
            if file.trace:
                best = "none shows a pupil" if file.best_frame is None else f"the best is frame {file.best_frame}"
                say(f"{file.source.name}: {file.frames:,} frames, {file.blinks:,} blinks; {best}. See {file.trace}")

        files = segment_files(
            paths,
            out,
            model,
            engine,
            masks=masks,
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
            export=[kind.value for kind in export or ()],
            frame_masks=frame_masks,
            workers=workers,
            scheduler=scheduler,
            on_file=on_file,
            on_frame=show,
            on_waiting=say,
        )
    for note, count in Counter(file.note for file in files if file.status != "unreadable" and file.note).items():
        warn(f"{count:,} of {len(files):,}: {note}.")
    if renamed := [file.mask for file in files if isinstance(file, SegmentedFile) and file.is_renamed]:
        warn(f"{len(renamed):,} of {len(files):,}: named to fit the folder's earlier outputs, as in {renamed[0]}.")
    say(f"{', '.join(f'{count:,} {status}' for status, count in statuses.items())}. See {out / RESULTS}")
    raise typer.Exit(1 if statuses["unreadable"] else 0)
