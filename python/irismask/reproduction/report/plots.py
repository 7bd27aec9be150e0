"""Box plots, fold plots and loss curves, as SVG for the page and as PDF."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import matplotlib
import numpy as np
from matplotlib.cbook import boxplot_stats
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from irismask.classical import METHODS
from irismask.reproduction.report import conditions
from irismask.reproduction.report.entries import TableRow
from irismask.reproduction.report.finding import grouped
from irismask.reproduction.report.formats import printable
from irismask.reproduction.report.results import Reported, joined, method_label, method_order
from irismask.training.loss_plot import read_losses, smoothed

_NET, _CONVENTIONAL, _OWN, _INK, _PAPER = "#9dc0e8", "#d5d9de", "#f2c879", "#1d2733", "#b4432f"
_BOX_MARKS = ("whislo", "q1", "med", "q3", "whishi")
_MOST_POINTS, _MOST_NAMED_CURVES, _LONGEST_LABEL = 200, 12, 70


@dataclass(frozen=True)
class Plot:
    title: str
    place: str
    """Names its file."""
    svg: bytes
    pdf: bytes
    caption: str
    notes: Sequence[str]


@contextmanager
def plot_style() -> Iterator[None]:
    """Names are never read as mathematics, and stay text in the SVG, where the browser finds their glyphs."""
    with matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rc("text", parse_math=False)
        matplotlib.rc("svg", fonttype="none", hashsalt="irismask")
        matplotlib.rc("pdf", fonttype=42)  # Publishers refuse the default, Type 3.
        matplotlib.rc("font", size=8.5)
        matplotlib.rc("axes.spines", top=False, right=False)
        matplotlib.rc("axes", axisbelow=True, edgecolor="#8a94a0", titlesize=9.5)
        matplotlib.rc("grid", color="#e6e9ed")
        yield


def box_plots(title: str, results: Sequence[Reported]) -> Plot:
    figure = _figure_with_rows([each.label for each in results])
    rows = np.arange(len(results))
    colours = list(map(_colour_of, results))
    for axes, metric, name in zip(figure.axes, ("f1", "nice1"), ("F1", "nice1 (E)"), strict=True):
        boxes = boxplot_stats([each.values[metric] for each in results])
        low, q1, median, q3, high = (np.array([box[key] for box in boxes]) for key in _BOX_MARKS)
        axes.hlines(rows, low, high, _INK, linewidth=0.8, zorder=1)
        axes.barh(rows, q3 - q1, 0.6, q1, color=colours, edgecolor=_INK, linewidth=0.8)
        axes.vlines(median, rows - 0.3, rows + 0.3, _INK, linewidth=1.6)
        outliers = [np.unique(box["fliers"].round(4)) for box in boxes]
        heights = np.repeat(rows, list(map(len, outliers)))
        axes.plot(np.concatenate(outliers), heights, "o", markersize=2.5, color=_INK, alpha=0.45, markeredgewidth=0)
        axes.use_sticky_edges = False
        axes.set_xlabel(name)
    return _finished(figure, title, conditions.place_of(results), results)


def _colour_of(result: Reported) -> str:
    if result.summary.own_masks:
        return _OWN
    return _CONVENTIONAL if result.method in METHODS else _NET


def fold_plot(dataset: str, entries: Sequence[TableRow]) -> Plot:
    figure = _figure_with_rows([entry.label for entry in entries])
    for axes, metric, name in zip(figure.axes, ("f1", "nice1"), ("F1", "nice1"), strict=True):
        for row, entry in enumerate(entries):
            for member in entry.members:
                fold = member.summary.fold or 3
                x, y = member.summary.score(metric)[0], row + (fold - 3) * 0.07
                axes.plot(x, y, "o", markersize=9, color=_NET)
                axes.text(x, y, str(fold), ha="center", va="center_baseline", size=6.5)
            axes.vlines(entry.estimate(metric).mean, row - 0.38, row + 0.38, _INK, linewidth=1.6)
            if metric in entry.published:
                axes.plot(entry.published[metric][0], row, "D", markersize=5, color=_PAPER)
        axes.set_xlabel(name)
    return _finished(figure, dataset, dataset, [member for entry in entries for member in entry.members])


def loss_curves(results: Sequence[Reported]) -> Iterator[Plot]:
    """One plot for each net, since their losses differ, with a curve for each run."""
    trained = {each.summary.run: each for each in sorted(results, key=lambda each: each.summary.iterations or 0)}
    nets = grouped(trained.values(), lambda each: each.method)
    for net in sorted(nets, key=method_order):
        logs = [(each, read_losses(each.summary.run)) for each in nets[net] if each.summary.run]
        curves = [(each, smoothed(*log)) for each, log in logs if len(log[0])]
        if not curves:
            continue
        figure = Figure(figsize=(5.4, 3.2))
        figure.subplots_adjust(0.12, 0.15, 0.97, 0.97)
        axes, lines = figure.subplots(), {}
        labels = [_curve_label(each, detailed=len(curves) <= _MOST_NAMED_CURVES) for each, _ in curves]
        colours = {
            label: matplotlib.colormaps["tab20"]((2 * n + n // 10) % 20)
            for n, label in enumerate(dict.fromkeys(labels))
        }
        for label, (_, (iterations, losses)) in zip(labels, curves, strict=True):
            step, marker = max(1, len(losses) // _MOST_POINTS), "." if len(losses) < 5 else ""
            (lines[label],) = axes.plot(
                iterations[::step], losses[::step], color=colours[label], linewidth=1.1, marker=marker
            )
        axes.set(xlabel="iteration", ylabel="training loss", yscale="log")
        low, high = axes.get_ylim()
        axes.yaxis.set_major_locator(
            MaxNLocator(5) if high < 8 * low else LogLocator(subs=(1, 2, 5) if high < 500 * low else (1,))
        )
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axes.yaxis.set_minor_formatter(NullFormatter())
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        axes.grid()
        # matplotlib leaves out a label that starts with an underscore.
        axes.legend(
            lines.values(), [f" {_shortened(label)}" for label in lines], loc="upper right", fontsize=7, framealpha=0.7
        )
        departures = dict.fromkeys(text for each, _ in curves for text in each.summary.departures)
        iterations_stated = conditions.conditions_of([each for each, _ in curves])[2]
        caption = f"Runs: {len(curves)}. Iterations: {iterations_stated}."
        yield Plot(method_label(net), net, *_svg_and_pdf(figure), caption, list(departures))


def _curve_label(result: Reported, *, detailed: bool) -> str:
    return joined(result.summary.trained_on, conditions.fold_of(result) * detailed, result.variant * detailed)


def _shortened(label: str) -> str:
    text = printable(label)
    return text if len(text) <= _LONGEST_LABEL else f"{text[: _LONGEST_LABEL // 2]}…{text[-_LONGEST_LABEL // 2 + 1 :]}"


def _figure_with_rows(labels: Sequence[str]) -> Figure:
    """Margins are reckoned from the labels' lengths, since matplotlib's own layout draws everything twice."""
    labels = list(map(_shortened, labels))
    width, height = 11, 0.6 + 0.28 * len(labels)
    figure = Figure(figsize=(width, height))
    left = max(2.4, 0.3 + 0.066 * max(map(len, labels)))
    figure.subplots_adjust(left / width, 0.5 / height, 0.985, 1 - 0.08 / height, wspace=0.08)
    for axes, shown in zip(figure.subplots(1, 2), (labels, []), strict=True):
        axes.set_yticks(range(len(shown)), shown)
        axes.set_ylim(len(labels) - 0.5, -0.5)
        axes.xaxis.set_major_locator(MaxNLocator(6))
        axes.grid(axis="x")
    return figure


def _finished(figure: Figure, title: str, place: str, results: Sequence[Reported]) -> Plot:
    stated = zip(conditions.COLUMNS, conditions.conditions_of(results), strict=True)
    caption = " ".join(
        f"{name}: {value.replace(' / –', '').replace('– / ', '')}." for name, value in stated if value != "–"
    )
    labels = grouped(
        ((note, each.label) for each in results for note in conditions.notes_of([each])), lambda pair: pair[0]
    )
    everyone = {each.label for each in results}
    whose = {note: dict.fromkeys(label for _, label in pairs) for note, pairs in labels.items()}
    notes = [note if set(names) == everyone else f"{'; '.join(names)}: {note}" for note, names in whose.items()]
    return Plot(title, place, *_svg_and_pdf(figure), caption, notes)


def _svg_and_pdf(figure: Figure) -> tuple[bytes, bytes]:
    svg, pdf = io.BytesIO(), io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    figure.savefig(pdf, format="pdf", metadata={"CreationDate": None, "Creator": None}, bbox_inches="tight")
    return svg.getvalue(), pdf.getvalue()
