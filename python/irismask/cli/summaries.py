"""Scores as people read them."""

from rich import box
from rich.table import Table

from irismask.cli.console import output, warn
from irismask.evaluation.formats import OWN_SIZE
from irismask.evaluation.summary import Summary
from irismask.metrics import METRICS


def print_scores(summary: Summary) -> None:
    published = summary.published
    table = Table("", "mean", "deviation", box=box.SIMPLE_HEAD, show_edge=False)
    if published:
        table.add_column("paper, mean of 5 folds" if summary.fold else "paper")
    for metric in METRICS:
        paper = [f"{published[metric]:.4f}" if metric in published else ""] if published else []
        table.add_row(metric, *(f"{value:.4f}" for value in summary.score(metric)), *paper)
    output.print(f"{summary.images:,} images, scored at {summary.frame or OWN_SIZE}")
    output.print(table)
    if summary.missing_predictions:
        warn(f"{summary.missing_predictions:,} true masks had no prediction, and were scored against an empty one.")
    if summary.empty_predictions or summary.empty_truths:
        warn(f"Empty masks: {summary.empty_predictions:,} predicted, {summary.empty_truths:,} true.")


def print_evaluation(summary: Summary) -> None:
    trained = ""
    if summary.iterations is not None:
        trained = f" after {summary.iterations:,} iterations{'' if summary.finished else ' (unfinished)'}"
    output.print(f"{summary.net} on {summary.dataset}{' (partial)' * summary.partial}{trained}; {summary.engine}")
    output.print(summary.split)
    if summary.predicts_boxes:
        output.print("A detector's box is scored against the box around the true iris.")
    print_scores(summary)
    if summary.region_found is not None:
        output.print(
            f"The detector finds a region in {summary.region_found:.2%} of the images, and one that holds the "
            f"whole iris in {summary.region_holds_iris:.2%}. What is segmented is {summary.region_share:.1%} of "
            f"the frame, and there nice1 is {summary.region_nice1:.4f}."
        )
    if summary.uncertainty_auroc is not None:
        output.print(f"Uncertainty against wrong pixels, area under the ROC curve: {summary.uncertainty_auroc:.4f}")
    if summary.departures:
        output.print("Departures from the recipe:" if trained else "Note:", *summary.departures, sep="\n  ")
    for unit, seen in summary.seen.items():
        if seen is None:
            output.print(f"Test {unit} that were also trained on: unknown.")
        elif seen:
            warn(f"{seen:,} of the test {unit} were also trained on.")
    if summary.empty_predictions == summary.images and trained:
        warn("The net has collapsed: it calls every pixel background. Train for longer, or with another --seed.")
