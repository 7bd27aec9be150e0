"""Results of 0.1.0 and 0.2.0, which have no format version. Only here is a fact read from a sentence."""

import re
from pathlib import Path, PurePosixPath
from typing import Any

from irismask import runs
from irismask.data.catalogue import ground_truth_of
from irismask.files import read_csv
from irismask.runs.folder import Run

_REDUCED = re.compile(r"Trained for|The net's input is|The batch size is|of their channels|Started from|No detector")
_ENGINES = {"Caffe": "caffe", "PyTorch": "torch", "ONNX": "onnx"}


def current_summary(stored: dict[str, Any], folder: Path) -> dict[str, Any]:
    if "protocol" not in stored:
        stored = _from_first_release(stored, folder)
    departures, seen = "\n".join(stored["departures"]), stored.get("images_seen_in_training")
    start = re.search(r"^Started from (?!random weights)(.+)\.$", departures, re.MULTILINE)
    all_images = stored["split"] in ("All images.", "every true mask")
    return stored | {
        "predicts_boxes": stored["net"] == "yolo",
        "bundled": (stored.get("run") or "").endswith(f"irismask/models/{stored['net']}"),
        "started_from": start and start[1],
        "reduced": bool(_REDUCED.search(departures)),
        "engine_name": _ENGINES.get((stored.get("engine") or "").partition(" ")[0]),
        "all_images": all_images,
        "by_subject": stored["by_subject"] and not all_images,
        # Images were known by their names, so finding none proves nothing of a model that was trained.
        "images_seen_in_training": seen or None if stored["trained_on"] else seen,
    }


def _from_first_release(stored: dict[str, Any], folder: Path) -> dict[str, Any]:
    """It scored a run on its own set, into the run's folder or two below it."""
    stored = stored | {
        "protocol": ("5fold" if stored["fold"] else "holdout") if stored["published"] else None,
        "trained_on": stored["dataset"],
        "ground_truth": ground_truth_of(stored["dataset"]),
        "narrowing": 1,
    }
    for place in (".", "../.."):
        if (folder / place / runs.RECORD).is_file():
            record = Run.open(folder / place).record
            return stored | {"run": place, "data_root": record.data.root, "seed": record.settings.seed}
    return stored


def current_rows(rows: list[dict[str, str]], run: Path | None) -> list[dict[str, str]]:
    """0.1.0 kept each image's subject and truth only in the run."""
    if not rows or "mask" in rows[0]:
        return rows
    listed, value = {}, None
    if run and (run / runs.SPLIT).is_file():
        listed = {row["image"]: row for row in read_csv(run / runs.SPLIT)}
        value = Run.open(run).record.settings.iris_value
    for row in rows:
        found, mask = listed.get(row["image"], {}), PurePosixPath(row["image"]).with_suffix(".png")
        row.update(subject=found.get("subject", ""), mask=str(mask), truth=found.get("mask", ""))
        row["iris_value"] = "" if value is None else str(value)
    return rows
