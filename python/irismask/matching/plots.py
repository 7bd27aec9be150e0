"""The distances' distributions, and the detection error trade-off."""

from pathlib import Path
from statistics import NormalDist

import numpy as np

from irismask.files import replacing
from irismask.recognition.rates import BINS, LEVELS, Counts, error_curve

PLOTS = ("distances", "det")
_TICKS = np.array([1e-5, 1e-4, 1e-3, 0.01, 0.05, 0.2, 0.5])
_deviate = np.vectorize(lambda rate: NormalDist().inv_cdf(min(max(rate, 1e-7), 1 - 1e-7)))


def plot_rates(folder: Path, genuine: Counts, impostor: Counts) -> None:
    """Each as PNG and as PDF."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figures = Figure(figsize=(6, 4), layout="constrained"), Figure(figsize=(4.8, 4.6), layout="constrained")
    spread, trade_off = (figure.subplots() for figure in figures)
    for counts, name in ((genuine, "the same eye"), (impostor, "different eyes")):
        shares = 100 * counts[:BINS] / counts.sum()
        spread.hist(LEVELS, 100, range=(0, 0.5), weights=shares, alpha=0.7, label=f"{name}: {counts.sum():,.0f} pairs")
    spread.set(xlabel="distance", ylabel="pairs (%, log scale)", yscale="log")
    spread.legend(loc="upper left")
    ticks, labels = _deviate(_TICKS), [f"{100 * tick:g}" for tick in _TICKS]
    trade_off.plot(ticks[[0, -1]], ticks[[0, -1]], ":", color="grey", label="equal error rates")
    trade_off.plot(*map(_deviate, error_curve(genuine, impostor)), label="all thresholds")
    trade_off.set(xlim=ticks[[0, -1]], ylim=ticks[[0, -1]], xlabel="false matches (%)", ylabel="false non-matches (%)")
    trade_off.set_xticks(ticks, labels)
    trade_off.set_yticks(ticks, labels)
    trade_off.grid(alpha=0.3)
    trade_off.legend(loc="upper left")
    for name, figure in zip(PLOTS, figures, strict=True):
        for suffix in ("png", "pdf"):
            with replacing(folder / f"{name}.{suffix}") as scratch, rc_context({"pdf.fonttype": 42}):
                figure.savefig(scratch, dpi=130)
