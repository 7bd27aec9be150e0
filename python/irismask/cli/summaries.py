"""Scores as people read them."""

from rich import box
from rich.table import Table

from irismask.cli.console import output, warn
from irismask.evaluation.scoring import Summary
from irismask.metrics import METRICS
from irismask.nets.recipes import YOLO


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
    trained = ""
    if summary["iterations"] is not None:
        trained = f" after {summary['iterations']:,} iterations{'' if summary['finished'] else ' (unfinished)'}"
    dataset = summary["dataset"] + " (partial)" * summary["partial"]
    output.print(f"{summary['net']} on {dataset}{trained}; {summary['engine']}")
    output.print(summary["split"])
    if summary["net"] == YOLO.name:
        output.print("A detector's box is scored against the box around the true iris.")
    print_scores(summary)
    if "region_holds_iris" in summary:
        output.print(
            f"The detector finds a region in {summary['region_found']:.2%} of the images, and one that holds the "
            f"whole iris in {summary['region_holds_iris']:.2%}. What is segmented is {summary['region_share']:.1%} of "
            f"the frame, and there nice1 is {summary['region_nice1']:.4f}."
        )
    if summary["uncertainty_auroc"] is not None:
        output.print(f"Uncertainty against wrong pixels, area under the ROC curve: {summary['uncertainty_auroc']:.4f}")
    if summary["departures"]:
        output.print("Departures from the recipe:" if trained else "Note:", *summary["departures"], sep="\n  ")
    for unit in ("subjects", "images"):
        if seen := summary[f"{unit}_seen_in_training"]:
            warn(f"{seen:,} of the test {unit} were also trained on.")
    if summary["empty_predictions"] == summary["images"] and trained:
        warn("The net has collapsed: it calls every pixel background. Train for longer, or with another --seed.")
