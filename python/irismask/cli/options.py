"""Options that several commands share."""

import re
from pathlib import Path
from typing import Annotated

import typer

from irismask.engines import ENGINES
from irismask.errors import UsageError


def radius_range(text: str | None) -> tuple[float, float] | None:
    if text is None:
        return None
    match = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*[-–:,]\s*(\d+(?:\.\d+)?)\s*", text)
    if not match:
        raise UsageError(f"'{text}' is not a range of radii. Give the least and the most in pixels, as in 20-70.")
    return float(match[1]), float(match[2])


def home_expanded(path: Path | None) -> Path | None:
    """A shell leaves the ~ in DATA=~/data or --data=~/data as it is."""
    return path and path.expanduser()


Engine = Annotated[
    str | None, typer.Option(help=f"One of: {', '.join(ENGINES)}. By default, the engine that trained the model.")
]
Samples = Annotated[
    int | None, typer.Option(min=1, help="Monte Carlo samples, for a net with dropout.", show_default="8; 1 for gan")
]
Detector = Annotated[
    str | None, typer.Option(metavar="RUN", help="A yolo run that chooses the region to segment, or `none`.")
]
IrisValue = Annotated[
    str | None,
    typer.Option(help="The iris's value or colour in true masks that have several classes, or 0 if inverted."),
]
Radius = Annotated[str | None, typer.Option(metavar="MIN-MAX", help="In pixels, for a conventional method.")]
SplitFile = Annotated[
    Path | None, typer.Option(help="A CSV with the columns image and split (train or test).", callback=home_expanded)
]
MovedData = Annotated[Path | None, typer.Option(help="Where the dataset is, if it has moved.", callback=home_expanded)]
Data = Annotated[Path, typer.Option(help="The folder that holds the known sets.", callback=home_expanded)]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="A Dask scheduler, whose workers see the same files as this machine."),
]
OwnMasks = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Use your own masks in place of a model.", callback=home_expanded)
]
