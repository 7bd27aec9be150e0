"""summary.json and scores.csv."""

import csv
import json
import os
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from irismask.data.frames import Size
from irismask.errors import IrisMaskError
from irismask.evaluation.protocols import OTHER, PROTOCOLS
from irismask.evaluation.summary import Evaluation, ImageScore, Summary
from irismask.files import read_csv, write_csv
from irismask.metrics import METRICS, Confusion

SUMMARY, SCORES = "summary.json", "scores.csv"
FORMAT_VERSION = 3
OWN_SIZE = "each image's own size"
_COUNTS, _SOURCES = ("tp", "fp", "fn", "tn"), ("subject", "part", "mask", "truth", "iris_value")
SCORE_COLUMNS = ("image", *METRICS, *_COUNTS)


def as_json(summary: Summary, folder: Path = Path()) -> dict[str, Any]:
    """The run is given from the result's folder, so that the two can move together."""
    return {
        "format_version": FORMAT_VERSION,
        **vars(summary),
        "run": summary.run and Path(os.path.relpath(summary.run, folder.resolve())).as_posix(),
        "data_root": summary.data_root and str(summary.data_root),
        "protocol": None if summary.protocol == OTHER else summary.protocol.name,
        "frame": str(summary.frame or OWN_SIZE),
    }


def read_summary(path: Path) -> Summary:
    from irismask.evaluation.migration import current_summary  # It opens runs, which `score` need not import.

    try:
        stored = json.loads(path.read_bytes())
        if "format_version" not in stored:
            stored = current_summary(stored, path.parent)
        elif (version := stored["format_version"]) > FORMAT_VERSION:
            raise IrisMaskError(f"{path} has format {version}, from a later irismask. Upgrade irismask.")
        stored |= {
            "run": stored.get("run") and (path.parent / stored["run"]).resolve(),
            "data_root": stored.get("data_root") and Path(stored["data_root"]),
            "protocol": PROTOCOLS[stored["protocol"] or OTHER.name],
            "frame": None if stored["frame"] == OWN_SIZE else Size(*map(int, stored["frame"].split("x"))),
        }
        return Summary(**{each.name: stored[each.name] for each in fields(Summary) if each.name in stored})
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise IrisMaskError(f"{path} is not a summary of scores ({error!r}). Delete it, and evaluate again.") from error


def write_scores(path: Path, per_image: Sequence[ImageScore], *, with_sources: bool = True) -> None:
    rows = [
        {"image": each.image, **each.scores, **vars(each.confusion)}
        | {column: getattr(each, column) for column in _SOURCES if with_sources}
        | (each.region._asdict() if each.region else {})
        for each in per_image
    ]
    write_csv(path, list(rows[0]), rows)


def read_evaluation(folder: Path) -> Evaluation:
    """Its images are in the order of their names, and without their regions."""
    from irismask.evaluation.migration import current_rows

    summary = read_summary(folder / SUMMARY)
    try:
        per_image = list(map(_read_row, current_rows(list(read_csv(folder / SCORES)), summary.run)))
        if (whole := sum(bool(each.scores) for each in per_image)) != summary.images or not whole:
            raise ValueError(f"it lists {whole:,} images, not {summary.images}")
    except (OSError, ValueError, KeyError, ZeroDivisionError, csv.Error) as error:
        raise IrisMaskError(f"{folder / SCORES} cannot be used ({error}). Evaluate the model again.") from error
    return Evaluation(summary, sorted(per_image, key=lambda each: each.image), folder)


def _read_row(row: dict[str, str]) -> ImageScore:
    subject, part, mask, truth, value = (row.get(column) or None for column in _SOURCES)
    confusion = Confusion(*(int(row[count]) for count in _COUNTS))
    return ImageScore(row["image"], confusion, subject, part, mask, truth, int(value) if value else None)
