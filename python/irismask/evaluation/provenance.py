"""What a score must say about the model that earned it."""

import os
from pathlib import Path

from irismask.classical import METHODS
from irismask.evaluation.heldout import HeldOut
from irismask.evaluation.scoring import Summary
from irismask.inference.methods import MethodSegmenter
from irismask.inference.nets import NetSegmenter
from irismask.inference.region import RegionSegmenter
from irismask.inference.segmenter import Segmenter
from irismask.runs.departures import list_departures
from irismask.runs.deploy import statistics_of
from irismask.runs.seen import seen_in_training

_UNKNOWN_OF_IMPORTS = ("trained_on", "iterations", "subjects_seen_in_training", "images_seen_in_training")


def place_of_run(segmenter: Segmenter, result: Path) -> str | None:
    """The run that trained the model, as a path from the result's folder, so that the two can move together."""
    inner = segmenter.inner if isinstance(segmenter, RegionSegmenter) else segmenter
    if not isinstance(inner, NetSegmenter):
        return None
    return Path(os.path.relpath(inner.run.folder.resolve(), result.resolve())).as_posix()


def describe_model(segmenter: Segmenter, held_out: HeldOut) -> Summary:
    """Every kind of model gives the same keys."""
    if isinstance(segmenter, RegionSegmenter):
        inner, detector = describe_model(segmenter.inner, held_out), describe_model(segmenter.detector, held_out)
        counts = {key: (inner[key], detector[key]) for key in inner if key.endswith("_seen_in_training")}
        seen = {key: None if None in pair else max(pair) for key, pair in counts.items()}
        departures = [*inner["departures"], *(f"Detector: {departure}" for departure in detector["departures"])]
        return {**inner, **seen, "detector": True, "departures": departures}
    if isinstance(segmenter, MethodSegmenter):
        return {
            **dict.fromkeys(("trained_on", "size", "iterations", "statistics", "samples", "seed", "narrowing")),
            "net": segmenter.name,
            "finished": True,
            "detector": False,
            "subjects_seen_in_training": 0,
            "images_seen_in_training": 0,
            "engine": "numpy and OpenCV",
            "departures": [METHODS[segmenter.name].origin],
        }
    assert isinstance(segmenter, NetSegmenter)
    run = segmenter.run
    found = seen_in_training(run.record.data, held_out.split)
    return {
        "net": run.record.settings.net,
        "trained_on": run.record.settings.dataset,
        "size": run.record.settings.size,
        "iterations": segmenter.iteration,
        "finished": run.is_last(segmenter.iteration),
        "detector": False,
        "subjects_seen_in_training": found.subjects,
        "images_seen_in_training": found.images,
        "engine": segmenter.engine.describe(),
        "statistics": statistics_of(run),
        "samples": segmenter.samples,
        "seed": run.record.settings.seed,
        "narrowing": run.record.settings.narrowing,
        "departures": [departure.text for departure in list_departures(run, segmenter.iteration)],
        **(dict.fromkeys(_UNKNOWN_OF_IMPORTS) if run.record.imported else {}),
    }
