"""Many evaluations in one table."""

from collections.abc import Mapping
from pathlib import Path

from irismask.evaluation.formats import as_json
from irismask.evaluation.protocols import HOLDOUT
from irismask.evaluation.summary import Summary
from irismask.files import write_csv
from irismask.metrics import METRICS
from irismask.reproduction.markdown import markdown_table

_FACTS = ("net", "dataset", "partial", "size", "iterations", "finished", "statistics", "by_subject", "images", "frame")


def write_table(path: Path, summaries: Mapping[Path, Summary]) -> None:
    rows = [_row(run, summary) for run, summary in summaries.items()]
    write_csv(path, list(rows[0]), rows)


def markdown(summaries: Mapping[Path, Summary]) -> str:
    header = ["run", "net", "dataset", "input", "iterations", "images", "split", *HOLDOUT.metrics, "paper's f1"]
    return markdown_table(header, (_cells(run, summary) for run, summary in summaries.items()))


def _row(run: Path, summary: Summary) -> dict[str, object]:
    stored = as_json(summary)
    return {
        "run": str(run),
        **{name: stored[name] for name in (*_FACTS, "split")},
        **{f"{unit}_seen_in_training": "unknown" if seen is None else seen for unit, seen in summary.seen.items()},
        "engine": summary.engine,
        **{name: stored[name] for metric in METRICS for name in (metric, f"{metric}_std")},
        **{f"paper_{metric}": summary.published.get(metric) for metric in HOLDOUT.metrics},
        "departures": " ".join(summary.departures),
    }


def _cells(run: Path, summary: Summary) -> list[str]:
    return [
        str(run),
        summary.net,
        summary.dataset + " (partial)" * summary.partial,
        summary.size or "",
        "" if summary.iterations is None else f"{summary.iterations:,}" + " (unfinished)" * (not summary.finished),
        f"{summary.images:,}",
        "by subject" if summary.by_subject and not summary.was_seen else "by image",
        *("{:.4f} ± {:.4f}".format(*summary.score(metric)) for metric in HOLDOUT.metrics),
        f"{summary.published['f1']:.4f}" if "f1" in summary.published else "",
    ]
