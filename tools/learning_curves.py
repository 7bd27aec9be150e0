"""Score every thousandth snapshot of runs, and plot all that were scored: python tools/learning_curves.py RUN..."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean
from typing import Annotated

import numpy as np
import typer
from matplotlib.figure import Figure

import irismask
from irismask.cli.console import say
from irismask.cli.main import run_script
from irismask.data.frames import Size, resize_mask
from irismask.errors import UsageError
from irismask.files import write_json
from irismask.metrics import Confusion
from irismask.runs.folder import Run
from irismask.training.loss_plot import read_losses
from irismask.training.solving import LOSS_WINDOW

REPOSITORY = Path(__file__).parents[1]
CURVES, PLOT = REPOSITORY / "results" / "curves", REPOSITORY / "docs" / "learning-curves.png"
_APART, _EVERY_NTH_IMAGE, _PAPERS_STOP = 1000, 5, 0.04
_COLOURS = {"original": "#1b7837", "basic": "#1f4e8c", "bayesian_basic": "#c2571a"}


@dataclass(frozen=True)
class Curve:
    net: str
    dataset: str
    images: int
    iterations: list[int]
    f1: list[float]
    first_low_loss: int | None
    first_low_mean: int | None
    """The iterations at which one loss, and the mean that `--stop-loss` watches, first fell below the paper's stop."""


def main(runs: Annotated[list[Path] | None, typer.Argument()] = None) -> None:
    """Keep each run's curve in results/curves/, and draw docs/learning-curves.png."""
    for folder in runs or ():
        curve = _measure(Run.open(folder))
        write_json(CURVES / f"{curve.net}-{curve.dataset}.json", asdict(curve))
        say(str(curve))
    _plot([Curve(**json.loads(path.read_bytes())) for path in sorted(CURVES.glob("*.json"))])


def _measure(run: Run) -> Curve:
    settings, pairs = run.record.settings, [sample.read() for sample in run.split().test[::_EVERY_NTH_IMAGE]]
    frame, iterations, means = Size.parse(settings.size), list(range(_APART, settings.iterations + 1, _APART)), []
    for iteration in iterations:
        if (snapshot := run.snapshot_at(iteration)) is None:
            raise UsageError(f"{run.folder} has no snapshot of iteration {iteration:,}.")
        with irismask.load(snapshot) as segmenter:
            masks = ([resize_mask(each, frame) for each in (segmenter(image).mask, truth)] for image, truth in pairs)
            means.append(round(fmean(Confusion.between(*both).scores()["f1"] for both in masks), 4))
    steps, losses = read_losses(run.folder)

    def first_low(window: int) -> int | None:
        is_low = np.convolve(losses, np.full(window, 1 / window), "valid") < _PAPERS_STOP
        return next((int(step) + 1 for step in steps[window - 1 :][is_low]), None)

    return Curve(settings.net, settings.dataset, len(pairs), iterations, means, first_low(1), first_low(LOSS_WINDOW))


def _plot(curves: list[Curve]) -> None:
    figure = Figure(figsize=(7, 4.5), layout="constrained")
    axes = figure.subplots()
    for curve in sorted(curves, key=lambda curve: curve.dataset):
        style = "o-" if curve.dataset == "casia4i" else "s--"
        label = f"{curve.net} on {curve.dataset}"
        axes.plot(curve.iterations, curve.f1, style, color=_COLOURS.get(curve.net), markersize=4, label=label)
    axes.set(xlabel="iterations", ylabel="mean F1 on a fifth of the test images", xticks=curves[0].iterations)
    axes.grid(alpha=0.3)
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    figure.savefig(PLOT, dpi=110)


if __name__ == "__main__":
    run_script(main)
