"""One evaluation, read back from its folder."""

import csv
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from irismask import runs
from irismask.classical import METHODS
from irismask.data.catalogue import ground_truth_of
from irismask.errors import IrisMaskError
from irismask.evaluation.published import TITLES
from irismask.evaluation.scoring import SCORES, SUMMARY, Summary
from irismask.files import digest, read_csv
from irismask.metrics import METRICS
from irismask.nets.recipes import YOLO
from irismask.reproduction.statistics import Estimate, Values
from irismask.runs.folder import Run

_REQUIRED = ("net", "dataset", "images", "frame", "split", *METRICS, *(f"{metric}_std" for metric in METRICS))
_UNKNOWN = ("size", "iterations", "fold", "statistics", "samples", "seed", "narrowing")
_UNMEASURED = ("engine", "spectrum", "seconds_per_image")
_FALSE = ("partial", "by_subject", "detector", "own_masks", "subjects_seen_in_training", "images_seen_in_training")


@dataclass(frozen=True, eq=False)
class Result:
    name: str
    """Tells it from every other result in the report."""
    summary: Summary
    folder: Path = Path()
    rows: tuple[dict[str, str], ...] = ()
    """Of scores.csv, by the images' names. A committed summary has none."""
    variant: str = ""
    """What tells it from other results for the same place in a table."""

    @property
    def method(self) -> str:
        return str(self.summary["net"])

    @property
    def dataset(self) -> str:
        return str(self.summary["dataset"])

    @property
    def protocol(self) -> str:
        return str(self.summary["protocol"] or "other")

    @property
    def scores_boxes(self) -> bool:
        return self.method == YOLO.name

    @property
    def was_seen(self) -> bool:
        return bool(self.summary["subjects_seen_in_training"] or self.summary["images_seen_in_training"])

    @property
    def label(self) -> str:
        return method_label(self.method, self.variant, seen=self.was_seen)

    @property
    def run(self) -> Path | None:
        return (self.folder / self.summary["run"]).resolve() if self.summary.get("run") else None

    @property
    def subjects(self) -> list[str] | None:
        subjects = [row.get("subject", "") for row in self.rows]
        return subjects if subjects and all(subjects) else None

    @property
    def resampled_units(self) -> list[str]:
        return self.subjects or [row["image"] for row in self.rows]

    def estimate(self, metric: str) -> Estimate:
        images = self.summary["images"]
        return Estimate(self.summary[metric], self.summary[f"{metric}_std"] if images > 1 else None, images)

    @cached_property
    def values(self) -> dict[str, Values]:
        return {metric: np.array([float(row[metric]) for row in self.rows]) for metric in METRICS}

    @cached_property
    def test_set(self) -> str:
        """Equal only for the same images in the same frame. The true masks' areas tell namesakes of two sets apart."""
        images = [(row["image"], int(row["tp"]) + int(row["fn"]), int(row["fp"]) + int(row["tn"])) for row in self.rows]
        return digest(ascii((self.summary["frame"], self.scores_boxes, images)).encode())


def method_label(method: str, variant: str = "", *, seen: bool = False, published_only: bool = False) -> str:
    remarks = ", ".join(filter(None, ("re-implementation" * (method in METHODS and not published_only), variant)))
    return TITLES.get(method, method) + f" ({remarks})" * bool(remarks) + " †" * seen


def method_order(method: str) -> tuple[int, str]:
    known = list(TITLES)
    return known.index(method) if method in known else len(known), method


def read_summary(path: Path) -> Summary:
    """With defaults for the keys that format 1 lacks. Its scores are always a run's, on its own set."""
    try:
        stored = json.loads(path.read_bytes())
        if missing := [key for key in _REQUIRED if key not in stored]:
            raise ValueError(f"it has no {missing[0]}")
        first_papers = "5fold" if stored.get("fold") else "holdout"
        return {
            **dict.fromkeys(_UNKNOWN + _UNMEASURED),
            **dict.fromkeys(_FALSE, False),
            "protocol": first_papers if stored.get("published") else None,
            "trained_on": stored["dataset"],
            "ground_truth": ground_truth_of(stored["dataset"]),
            "finished": True,
            "departures": [],
            **stored,
        }
    except (OSError, ValueError, TypeError, AttributeError) as error:
        raise IrisMaskError(f"{path} is not a summary of scores ({error}). Evaluate the model again.") from error


def read_result(folder: Path, name: str) -> Result:
    summary = read_summary(folder / SUMMARY)
    try:
        rows = list(read_csv(folder / SCORES))
        if len(rows) != summary["images"] or not rows:
            raise ValueError(f"it lists {len(rows):,} images, not {summary['images']}")
        if "run" not in summary:
            _complete_from_run(folder, summary, rows)
        result = Result(name, summary, folder, tuple(sorted(rows, key=lambda row: row["image"])))
        if not (result.test_set and np.isfinite(list(result.values.values())).all()):
            raise ValueError("a score is not a number")
        return result
    except (OSError, ValueError, KeyError, TypeError, csv.Error) as error:
        raise IrisMaskError(f"{folder / SCORES} cannot be used ({error}). Evaluate the model again.") from error


def _complete_from_run(folder: Path, summary: Summary, rows: list[dict[str, str]]) -> None:
    """Format 1 has subjects and the data's place only in the run, which is two folders above a snapshot's scores."""
    place = next((place for place in (".", "../..") if (folder / place / runs.RECORD).is_file()), None)
    if place is None or not (folder / place / runs.SPLIT).is_file():
        return
    record = Run.open(folder / place).record
    if record.settings.dataset != summary["dataset"]:
        return
    summary.update(run=place, data_root=record.data.root, seed=record.settings.seed, narrowing=1)
    listed = {row["image"]: row for row in read_csv(folder / place / runs.SPLIT)}
    value = record.settings.iris_value
    for row in rows:
        if found := listed.get(row["image"]):
            row.setdefault("subject", found.get("subject", ""))
            row.update(truth=found.get("mask", ""), iris_value="" if value is None else str(value))
