"""Scoring a model on a split's test images."""

import time
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean, median

import numpy as np
from numpy.typing import NDArray

from irismask.data.datasets import Sample
from irismask.data.frames import Box, Size, filled_box
from irismask.data.images import write_png
from irismask.data.splits import Split
from irismask.errors import UsageError
from irismask.evaluation.folders import STAGING, claimed, keep
from irismask.evaluation.protocols import Protocol
from irismask.evaluation.provenance import conditions_of
from irismask.evaluation.scoring import compare
from irismask.evaluation.summary import Conditions, Evaluation, ImageScore, RegionScore, Summary
from irismask.files import digest
from irismask.inference.many import map_images
from irismask.inference.region import Detector, RegionSegmenter
from irismask.inference.segmenter import Segmenter
from irismask.metrics import ErrorRanking
from irismask.outputs.naming import NamedImage, name_outputs
from irismask.outputs.pictures import OVERLAYS, error_overlay, write_result


def score_model(
    factory: Callable[[], Segmenter],
    split: Split,
    folders: Iterable[Path],
    *,
    protocol: Protocol | None = None,
    frame: Size | None = None,
    snapshot: Path | None = None,
    overlays: bool = True,
    usable: bool = False,
    on_image: Callable[[int, int], None] | None = None,
) -> Evaluation:
    """Write masks, overlays and scores into the first of the `folders` that holds no other evaluation."""
    places = name_outputs([sample.image for sample in split.test], [split.dataset.root])
    measured, ranking = [], ErrorRanking()
    with factory() as segmenter:
        conditions = conditions_of(segmenter, split, places[0].base, protocol, frame)
        conditions = replace(conditions, snapshot=snapshot.stem if snapshot else None)
        if usable:
            conditions = _of_usable_mask(conditions)
        with claimed(folders, conditions) as folder:
            measure = partial(_measure, (folder / STAGING).absolute(), conditions.frame, overlays, usable)
            with closing(map_images(measure, list(zip(split.test, places, strict=True)), segmenter, factory)) as done:
                for score, duration, is_colour, ranked in done:
                    measured.append((score, duration, is_colour))
                    if ranked:
                        ranking.merge(ranked)
                    if on_image:
                        on_image(len(measured), len(places))
            per_image, seconds, in_colour = zip(*measured, strict=True)
            summary = Summary.of(
                conditions,
                per_image,
                seconds_per_image=median(seconds),
                uncertainty_auroc=ranking.area_under_roc(),
                spectrum="vis" if fmean(in_colour) > 0.5 else "nir",
            )
            return keep(summary, per_image, folder)


def _of_usable_mask(conditions: Conditions) -> Conditions:
    """It is another evaluation than the mask's, and no paper has a figure for it."""
    return replace(
        conditions,
        usable=True,
        published={},
        departures=[*conditions.departures, "The usable mask was scored, which leaves out lashes and reflections."],
        settings_digest=digest(f"{conditions.settings_digest} usable".encode()),
    )


def _measure(
    folder: Path,
    frame: Size | None,
    overlays: bool,
    usable: bool,
    segmenter: Segmenter,
    item: tuple[Sample, NamedImage],
) -> tuple[ImageScore, float, bool, ErrorRanking | None]:
    """The scores, the seconds, whether the image is in colour, and how well the uncertainty ranks its errors."""
    sample, place = item
    image, truth = sample.read()
    if isinstance(segmenter, Detector):
        truth = filled_box(truth)
    elif sample.has_box_only and truth.any():
        raise UsageError(f"{sample.mask} holds boxes, which can score only a detector. Give polygons or masks.")
    start = time.perf_counter()
    result = segmenter.segment(image)
    if usable:
        result = replace(result, mask=result.usable)
    seconds, ranking = time.perf_counter() - start, None
    if result.uncertainty is not None:
        ranking = ErrorRanking()
        ranking.add(result.uncertainty, result.mask != truth)
    write_result(folder, place.output, result, maps=result.uncertainty is not None)
    if overlays:
        write_png(folder / OVERLAYS / place.output, error_overlay(image, result.mask, truth))
    has_region = isinstance(segmenter, Detector | RegionSegmenter)
    region = _score_region(result.region, result.mask, truth) if has_region else None
    score = ImageScore.of(sample, place.base, place.output, compare(result.mask, truth, frame), region)
    return score, seconds, image.ndim == 3, ranking


def _score_region(region: Box | None, mask: NDArray[np.bool_], truth: NDArray[np.bool_]) -> RegionScore:
    """Without a detection the whole image is segmented, but the detector gets no credit for holding the iris."""
    window = (region or Box(0, 0, *Size.of(truth))).window
    inside = truth[window]
    holds_iris = region is not None and np.count_nonzero(inside) == np.count_nonzero(truth)
    error = float((mask[window] != inside).mean())
    return RegionScore(int(region is not None), int(holds_iris), inside.size / truth.size, error)
