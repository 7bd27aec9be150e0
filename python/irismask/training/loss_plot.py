"""The training loss, drawn from a run's log."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from irismask import runs
from irismask.engines.base import LOSS_LINE
from irismask.files import replacing
from irismask.runs.folder import Run

PLOT = "loss.png"
Series = NDArray[np.float64]


def read_losses(folder: Path) -> tuple[Series, Series]:
    """The logged iterations and their losses. A bundled model has no log, and so none."""
    path = folder / runs.LOG
    log = path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
    # Iterations that were repeated after a kill count once, with their later loss.
    by_iteration = {int(iteration): float(loss) for iteration, loss in LOSS_LINE.findall(log)}
    points = np.reshape([point for point in sorted(by_iteration.items()) if 0 < point[1] < np.inf], (-1, 2))
    return points[:, 0], points[:, 1]


def smoothed(iterations: Series, losses: Series) -> tuple[Series, Series]:
    window = _window(losses)
    return iterations[window - 1 :], np.asarray(np.convolve(losses, np.full(window, 1 / window), "valid"), np.float64)


def _window(losses: Series) -> int:
    return max(1, min(50, len(losses) // 10))


def plot_loss(run: Run) -> None:
    from matplotlib.figure import Figure

    iterations, losses = read_losses(run.folder)
    if not len(losses):
        return
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    axes.plot(iterations, losses, color="#b7c9e2", linewidth=0.6, label="each step")
    axes.plot(*smoothed(iterations, losses), color="#1f4e8c", label=f"mean of the last {_window(losses)}")
    settings = run.record.settings
    axes.set_title(f"{settings.net} on {settings.dataset}, {settings.size}", parse_math=False)
    axes.set(xlabel="iteration", ylabel="training loss", yscale="log")
    axes.grid(alpha=0.3, which="both")
    if scores := run.record.scores:
        f1s = sorted({score.iteration: score.f1 for score in scores}.items())
        right = axes.twinx()
        right.plot(*np.transpose(f1s), "o-", color="#c2571a", markersize=4, clip_on=False)
        right.set_ylim(0, 1)
        right.set_ylabel(f"iris F1 on {scores[-1].side} images", color="#c2571a")
    axes.legend(loc="lower left")
    with replacing(run.folder / PLOT) as scratch:
        figure.savefig(scratch, dpi=120)
