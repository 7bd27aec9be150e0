"""Scoring a model on held-out images."""

import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import fmean, median

import numpy as np
from numpy.typing import NDArray

from irismask.data.catalogue import family, ground_truth_of
from irismask.data.datasets import Sample
from irismask.data.frames import Box, Size, filled_box
from irismask.data.images import write_png
from irismask.evaluation.heldout import HeldOut
from irismask.evaluation.provenance import describe_model, place_of_run
from irismask.evaluation.published import published_for
from irismask.evaluation.scoring import SCORES, SUMMARY, Summary, compare, file_columns, summarise_scores, write_scores
from irismask.files import write_json
from irismask.inference.many import map_images
from irismask.inference.region import Detector, RegionSegmenter
from irismask.inference.segmenter import Segmenter
from irismask.metrics import Confusion, ErrorRanking
from irismask.outputs.naming import name_outputs
from irismask.outputs.pictures import OVERLAYS, error_overlay, write_result
from irismask.runs import RESULTS_LOCK
from irismask.runs.folder import locked

PAPER_FRAME = Size(480, 360)
FIRST_PAPER_PROTOCOLS = ("holdout", "5fold")


@dataclass(frozen=True)
class _Outcome:
    confusion: Confusion
    seconds: float
    ranking: ErrorRanking | None
    columns: Summary
    in_colour: bool


def evaluate(
    factory: Callable[[], Segmenter],
    held_out: HeldOut,
    folder: Path,
    *,
    protocol: str | None = None,
    overlays: bool = True,
    on_image: Callable[[int, int], None] = lambda done, total: None,
) -> Summary:
    """Write masks, overlays and scores into `folder`.

    The first paper's protocols score in its frame, and all others at each image's own size. Without a `protocol`, it is
    that of the paper which has figures for this model and set.
    """
    tasks = name_outputs([sample.image for sample in held_out.samples], [held_out.root])
    items = [(sample, task.output) for sample, task in zip(held_out.samples, tasks, strict=True)]
    outcomes: dict[str, _Outcome] = {}
    ranking = ErrorRanking()
    with factory() as segmenter, locked(folder, RESULTS_LOCK):
        model = describe_model(segmenter, held_out)
        model["run"] = place_of_run(segmenter, folder)
        protocol = protocol or _usual_protocol(model, held_out)
        frame = PAPER_FRAME if protocol in FIRST_PAPER_PROTOCOLS else None
        (folder / SUMMARY).unlink(missing_ok=True)  # Until the end, the folder holds a mixture.
        with closing(map_images(partial(_score, folder, frame, overlays), items, segmenter, factory)) as scored:
            for task, outcome in zip(tasks, scored, strict=True):
                if outcome.ranking:
                    ranking.merge(outcome.ranking)
                outcomes[task.name.as_posix()] = replace(outcome, ranking=None)
                on_image(len(outcomes), len(items))
    confusions = {name: outcome.confusion for name, outcome in outcomes.items()}
    root = tasks[0].base
    columns = {
        name: {**outcome.columns, **file_columns(output, sample.mask, sample.iris_value, root)}
        for (name, outcome), (sample, output) in zip(outcomes.items(), items, strict=True)
    }
    # The contest's own split comes as a file.
    is_comparable = protocol and (held_out.is_comparable or protocol == "contest")
    figures = published_for(model["net"], held_out.dataset, protocol=protocol) if is_comparable else []
    summary = {
        **summarise_scores(confusions.values(), frame),
        **_summarise_regions(list(columns.values())),
        "seconds_per_image": median(outcome.seconds for outcome in outcomes.values()),
        "uncertainty_auroc": ranking.area_under_roc(),
        "published": {figure.metric: figure.mean for figure in figures},
        "protocol": protocol,
        "dataset": held_out.dataset,
        "data_root": str(root.absolute()),
        "spectrum": "vis" if fmean(outcome.in_colour for outcome in outcomes.values()) > 0.5 else "nir",
        "ground_truth": _ground_truth(held_out),
        "partial": held_out.partial,
        "split": held_out.rule,
        "fold": held_out.fold,
        "by_subject": held_out.by_subject,
        **model,
    }
    with locked(folder, RESULTS_LOCK):
        write_scores(folder / SCORES, confusions, columns)
        write_json(folder / SUMMARY, summary)
    return summary


def _ground_truth(held_out: HeldOut) -> str:
    kinds = dict.fromkeys((sample.part or held_out.dataset, sample.truth_kind) for sample in held_out.samples)
    return "; ".join(dict.fromkeys(ground_truth_of(*kind) for kind in kinds))


def _usual_protocol(model: Summary, held_out: HeldOut) -> str | None:
    trained_on = {family(name) for name in (model["trained_on"] or held_out.dataset).split("+")}
    tested_on = {family(name) for name in held_out.dataset.split("+")}
    if trained_on != tested_on:
        return None if trained_on & tested_on or model["subjects_seen_in_training"] else "cross"
    if held_out.split.method == "random_images":
        return "per_dataset"
    figures = published_for(model["net"], held_out.dataset, folds=bool(held_out.fold))
    return figures[0].protocol if figures and held_out.is_comparable else None


def _score(
    folder: Path, frame: Size | None, overlays: bool, segmenter: Segmenter, item: tuple[Sample, Path]
) -> _Outcome:
    sample, name = item
    image, truth = sample.read()
    if isinstance(segmenter, Detector):
        truth = filled_box(truth)
    start = time.perf_counter()
    result = segmenter.segment(image)
    seconds, ranking = time.perf_counter() - start, None
    if result.uncertainty is not None:
        ranking = ErrorRanking()
        ranking.add(result.uncertainty, result.mask != truth)
    write_result(folder, name, result, maps=result.uncertainty is not None)
    if overlays:
        write_png(folder / OVERLAYS / name, error_overlay(image, result.mask, truth))
    columns: Summary = {"subject": sample.subject, "part": sample.part}
    if isinstance(segmenter, Detector | RegionSegmenter):
        columns |= _region_columns(result.region, result.mask, truth)
    return _Outcome(compare(result.mask, truth, frame), seconds, ranking, columns, image.ndim == 3)


def _region_columns(region: Box | None, mask: NDArray[np.bool_], truth: NDArray[np.bool_]) -> Summary:
    """Without a detection the whole image is segmented, but the detector gets no credit for holding the iris."""
    window = (region or Box(0, 0, *Size.of(truth))).window
    inside = truth[window]
    return {
        "region_found": int(region is not None),
        "region_holds_iris": int(region is not None and np.count_nonzero(inside) == np.count_nonzero(truth)),
        "region_share": inside.size / truth.size,
        "region_nice1": float((mask[window] != inside).mean()),
    }


def _summarise_regions(rows: list[Summary]) -> Summary:
    return {name: fmean(row[name] for row in rows) for name in rows[0] if name.startswith("region_")}
