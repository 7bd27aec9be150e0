"""Many evaluations in one table."""

from collections.abc import Sequence
from pathlib import Path

from irismask.evaluation.scoring import Summary
from irismask.files import write_csv
from irismask.metrics import METRICS
from irismask.reproduction.markdown import markdown_table

_FACTS = ("net", "dataset", "partial", "size", "iterations", "finished", "statistics", "by_subject", "images", "frame")
_PAPER_METRICS = ("nice1", "nice2", "f1")


def table_row(run: Path, summary: Summary) -> Summary:
    return {
        "run": str(run),
        **{name: summary[name] for name in (*_FACTS, "split", "subjects_seen_in_training", "engine")},
        **{name: summary[name] for metric in METRICS for name in (metric, f"{metric}_std")},
        **{f"paper_{metric}": summary["published"].get(metric) for metric in _PAPER_METRICS},
        "departures": " ".join(summary["departures"]),
    }


def write_table(path: Path, rows: Sequence[Summary]) -> None:
    write_csv(path, list(rows[0]), rows)


def markdown(rows: Sequence[Summary]) -> str:
    header = ["run", "net", "dataset", "input", "iterations", "images", "split", *_PAPER_METRICS, "paper's f1"]
    return markdown_table(header, map(_cells, rows))


def _cells(row: Summary) -> list[str]:
    return [
        row["run"],
        row["net"],
        row["dataset"] + (" (partial)" if row["partial"] else ""),
        row["size"],
        "" if row["iterations"] is None else f"{row['iterations']:,}" + ("" if row["finished"] else " (unfinished)"),
        f"{row['images']:,}",
        "by subject" if row["by_subject"] and not row["subjects_seen_in_training"] else "by image",
        *(f"{row[metric]:.4f} ± {row[f'{metric}_std']:.4f}" for metric in _PAPER_METRICS),
        f"{row['paper_f1']:.4f}" if row["paper_f1"] else "",
    ]
