"""Scores as people read them."""

from rich import box
from rich.table import Table

from irismask.cli.console import output, warn
from irismask.experiments.scoring import Summary
from irismask.metrics import METRICS


def print_scores(summary: Summary) -> None:
    published = summary.get("published")
    table = Table("", "mean", "deviation", box=box.SIMPLE_HEAD, show_edge=False)
    if published:
        table.add_column("paper, mean of 5 folds" if summary["fold"] else "paper")
    for metric in METRICS:
        paper = [f"{published[metric]:.4f}" if metric in published else ""] if published else []
        table.add_row(metric, f"{summary[metric]:.4f}", f"{summary[f'{metric}_std']:.4f}", *paper)
    output.print(f"{summary['images']:,} images, scored at {summary['frame']}")
    output.print(table)
    if summary.get("missing_predictions"):
        warn(f"{summary['missing_predictions']:,} true masks had no prediction, and were scored against an empty one.")
    if summary["empty_predictions"] or summary["empty_truths"]:
        warn(f"Empty masks: {summary['empty_predictions']:,} predicted, {summary['empty_truths']:,} true.")


def print_evaluation(summary: Summary) -> None:
    output.print(
        f"{summary['net']} on {summary['dataset']}{' (partial)' if summary['partial'] else ''} after "
        f"{summary['iterations']:,} iterations{'' if summary['finished'] else ' (unfinished)'}; {summary['engine']}"
    )
    output.print(summary["split"])
    print_scores(summary)
    if summary["uncertainty_auroc"] is not None:
        output.print(f"Uncertainty against wrong pixels, area under the ROC curve: {summary['uncertainty_auroc']:.4f}")
    output.print("Departures from the paper's recipe:", *summary["departures"], sep="\n  ")
    if summary["subjects_seen_in_training"]:
        warn(f"{summary['subjects_seen_in_training']:,} of the test subjects were also trained on.")
    if summary["empty_predictions"] == summary["images"]:
        warn("The net has collapsed: it calls every pixel background. Train for longer, or with another --seed.")
