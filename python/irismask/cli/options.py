"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from irismask.engines import ENGINES


def home_expanded(path: Path | None) -> Path | None:
    """A shell leaves the ~ in DATA=~/data or --data=~/data as it is."""
    return path and path.expanduser()


Engine = Annotated[
    str | None, typer.Option(help=f"One of: {', '.join(ENGINES)}. By default, the engine that trained the model.")
]
Samples = Annotated[int, typer.Option(min=1, help="Monte Carlo samples, for a net with dropout.")]
IrisValue = Annotated[
    int | None, typer.Option(min=0, help="The iris's value in true masks that have several classes, or 0 if inverted.")
]
Fold = Annotated[int | None, typer.Option(min=1, max=5, help="Test on this one of five folds.")]
SplitFile = Annotated[
    Path | None, typer.Option(help="A CSV with the columns image and split (train or test).", callback=home_expanded)
]
MovedData = Annotated[Path | None, typer.Option(help="Where the dataset is, if it has moved.", callback=home_expanded)]
