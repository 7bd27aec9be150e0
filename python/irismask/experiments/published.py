"""The scores that Jalilian and Uhl published: Table 5 for one split, and Table 7 for the mean of five folds."""

import csv
from pathlib import Path

from irismask.nets.recipes import find_recipe
from irismask.runs import Record


def published_scores(record: Record) -> dict[str, float]:
    """The paper's figures for a run's net, dataset and protocol. Empty if it has none."""
    settings = record.settings
    if not record.data.known or not (settings.fold or record.data.standard_split):
        return {}
    wanted = ("5fold" if settings.fold else "holdout", find_recipe(settings.net).title, settings.dataset)
    with Path(__file__).with_suffix(".csv").open(newline="", encoding="utf-8") as file:
        rows = csv.DictReader(file)
        return {
            row["metric"]: float(row["mean"])
            for row in rows
            if (row["protocol"], row["method"], row["dataset"]) == wanted
        }
