"""Measure what the model card says of `lite`: python tools/measure_eyes.py DATA"""

from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

import irismask
from irismask.cli.console import say
from irismask.cli.main import run_script
from whole_eye import finding, labelled, pupils
from whole_eye.sets import Sets


class Part(Enum):
    MASKS = "masks"
    HARD_VIEWS = "hard-views"
    HEADSET = "headset"
    VIDEOS = "videos"
    PORTRAITS = "portraits"
    CLOSED = "closed"
    THINGS = "things"


def main(
    data: Path,
    model: Annotated[str | None, typer.Option(help="A run or a snapshot, in place of the bundled lite.")] = None,
    things: Annotated[Path | None, typer.Option(help="A folder of pictures without eyes.")] = None,
    training_side: Annotated[bool, typer.Option(help="Score training images, as when choosing a threshold.")] = False,
    most: Annotated[int | None, typer.Option(min=1, help="Take no more images of a set.")] = None,
    only: Annotated[list[Part] | None, typer.Option(help="May be repeated.")] = None,
) -> None:
    """Print a Markdown table. DATA holds the sets that docs/model-card.md names."""
    sets = Sets(data, training_side, most)
    with irismask.load(model) as segmenter:
        parts = {
            Part.MASKS: labelled.masks(segmenter, sets),
            Part.HARD_VIEWS: labelled.hard_views(segmenter, sets),
            Part.HEADSET: pupils.headset(segmenter, sets),
            Part.VIDEOS: pupils.videos(segmenter, sets),
            Part.PORTRAITS: finding.portraits(segmenter, sets),
            Part.CLOSED: finding.closed(segmenter, sets),
            Part.THINGS: finding.other_things(segmenter, sets, things) if things else iter(()),
        }
        say("| Measure | Result | Images |\n|---|---|---|")
        for part in only or Part:
            for row in parts[part]:
                say(f"| {row.measure} | {row.value} | {row.images:,} |")


if __name__ == "__main__":
    run_script(main)
