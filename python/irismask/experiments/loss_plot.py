"""The training loss, drawn from a run's log."""

import numpy as np

from irismask import runs
from irismask.engines.base import LOSS_LINE
from irismask.files import replacing

PLOT = "loss.png"


def plot_loss(run: runs.Run) -> None:
    from matplotlib.figure import Figure

    log = (run.folder / runs.LOG).read_text(encoding="utf-8")
    # Iterations that were repeated after a kill count once, with their later loss.
    by_iteration = {int(iteration): float(loss) for iteration, loss in LOSS_LINE.findall(log)}
    points = [(iteration, loss) for iteration, loss in sorted(by_iteration.items()) if 0 < loss < np.inf]
    if not points:
        return
    iterations, losses = np.transpose(points)
    window = max(1, min(50, len(losses) // 10))
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    axes.plot(iterations, losses, color="#b7c9e2", linewidth=0.6, label="each step")
    means = np.convolve(losses, np.full(window, 1 / window), "valid")
    axes.plot(iterations[window - 1 :], means, color="#1f4e8c", label=f"mean of the last {window}")
    settings = run.record.settings
    axes.set_title(f"{settings.net} on {settings.dataset}, {settings.size}", parse_math=False)
    axes.set(xlabel="iteration", ylabel="weighted cross-entropy", yscale="log")
    axes.grid(alpha=0.3, which="both")
    axes.legend()
    with replacing(run.folder / PLOT) as scratch:
        figure.savefig(scratch, dpi=120)
