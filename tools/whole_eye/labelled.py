"""Measures on sets with iris masks: as they are, and turned, cut, dilated and doubled."""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from irismask import Segmenter
from irismask.data.frames import Size
from irismask.data.labels.reading import read_labels
from irismask.data.outlines import read_outlines
from irismask.geometry.boundaries import find_boundaries
from irismask.geometry.regions import convex_hull, in_radii
from irismask.geometry.shapes import Ellipse
from irismask.maps import Map
from whole_eye.sets import Row, Sets, f1, share

_CONFIDENCE_BANDS = (0, 0.85, 0.9, 0.95, 0.97, 1.01)
_MOST_F1_LOST = 0.05
_DILATION, _CUT_AT = 0.82, 0.4
"""In limbus radii: the painted pupil's size, and how far past the iris's centre the frame ends."""


def masks(segmenter: Segmenter, sets: Sets) -> Iterator[Row]:
    circles = read_outlines(table) if (table := sets.data / "casia4i_circles.csv").exists() else {}
    rated: list[tuple[float, float]] = []
    for name in ("casiai3", "iitd1", "inp", "oz", "openeds", "mmu"):
        scores, pupils, openings, errors = [], [], [], []
        for sample in sets.samples(name):
            image, truth = sample.read()
            result = segmenter(image)
            scores.append(f1(result.usable if name == "mmu" else result.mask, truth))
            pupils.append(result.pupil is not None)
            if result.confidence is not None and name != "mmu":
                rated.append((result.confidence, scores[-1]))
            if name in ("oz", "openeds") and result.opening is not None:
                openings.append(f1(result.opening, read_labels(sample)[1].region(Map.OPENING)))
            if (true := circles.get(sample.image.stem)) and result.limbus and result.pupil:
                pairs = (result.limbus, true.limbus.circle), (result.pupil, true.pupil.circle)
                errors.append([(math.dist(one[:2], other[:2]), abs(one.r - other.r)) for one, other in pairs])
        if scores:
            yield Row(
                f"`{name}`: F1 of the {'usable mask' if name == 'mmu' else 'iris'}",
                f"{np.mean(scores):.4f}",
                len(scores),
            )
            yield Row(f"`{name}`: a pupil is reported", share(pupils), len(pupils))
        if openings:
            yield Row(f"`{name}`: F1 of the opening", f"{np.mean(openings):.4f}", len(openings))
        for shape, (centre, radius) in zip(
            ("Limbus", "Pupil"), np.median(errors, axis=0) if errors else (), strict=False
        ):
            yield Row(
                f"{shape} against IRISSEG-CC: median error of centre; of radius",
                f"{centre:.1f} px; {radius:.1f} px",
                len(errors),
            )
    for low, high in pairwise(_CONFIDENCE_BANDS):
        if band := [score for confidence, score in rated if low <= confidence < high]:
            value = f"{np.mean(band):.3f}; {share([score < 0.85 for score in band])}"
            yield Row(f"Confidence {low} to {min(high, 1)}: mean F1; F1 under 0.85", value, len(band))


def hard_views(segmenter: Segmenter, sets: Sets) -> Iterator[Row]:
    """A view holds if its F1 is at most 0.05 below the plain image's, and a painted pupil if it is right to 10%."""
    for name in ("openeds", "iitd1" if sets.training_side else "inp"):
        held: dict[str, list[bool]] = {"turned 90°": [], "cut through the iris": [], "dilated": [], "doubled": []}
        for number, sample in enumerate(sets.samples(name)):
            image, truth = sample.read()
            if (found := find_boundaries(truth)) is None:
                continue
            least, turns = max(f1(segmenter(image).mask, truth) - _MOST_F1_LOST, 0.5), 1 + 2 * (number % 2)
            held["turned 90°"].append(f1(segmenter(np.rot90(image, turns)).mask, np.rot90(truth, turns)) >= least)
            window = _cut(found.limbus, number % 4)
            held["cut through the iris"].append(f1(segmenter(image[window]).mask, truth[window]) >= least)
            held["dilated"].append(_finds_painted_pupil(segmenter, image, truth, found.limbus))
            both = segmenter(np.hstack([image, image]))
            held["doubled"].append(len(both.eyes) == 2 and f1(both.mask, np.hstack([truth, truth])) >= least)
        yield from (Row(f"`{name}` {view}: holds", share(each), len(each)) for view, each in held.items() if each)


def _cut(limbus: Ellipse, side: int) -> tuple[slice, slice]:
    x, y, radius = limbus.circle
    middle, reach = (x, y)[side // 2], _CUT_AT * radius
    kept = slice(max(round(middle - reach), 0), None) if side % 2 else slice(round(middle + reach))
    return (kept, slice(None)) if side // 2 else (slice(None), kept)


def _finds_painted_pupil(
    segmenter: Segmenter, image: NDArray[np.uint8], truth: NDArray[np.bool_], limbus: Ellipse
) -> bool:
    visible, painted = convex_hull(truth), image.copy()
    painted[visible & (in_radii(limbus, *Size.of(image)) <= _DILATION)] = np.percentile(image[visible], 3, axis=0)
    pupil, radius = segmenter(painted).pupil, _DILATION * limbus.circle.r
    return pupil is not None and abs(pupil.r / radius - 1) <= 0.1 and math.dist(pupil[:2], limbus[:2]) <= 0.2 * radius
