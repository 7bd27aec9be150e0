"""The pupil's and the limbus's boundaries, from a mask alone.

A mask's edge mixes limbus, pupil, eyelids, reflections and mistakes. Conics are drawn through a few of its points at
a time, and the best is refitted to the points that agree with it. An ellipse must do clearly better than a circle,
since a circle cut by two lids is nearly an ellipse too.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from irismask.geometry.conics import Conics
from irismask.geometry.outline import Contour, Outline, find_contours, trace
from irismask.geometry.shapes import Circle, Ellipse, Floats

# Lengths are in limbus radii, and coverage is in turns.
_TOLERANCE, _LEAST_TOLERANCE_PIXELS = 0.02, 0.8
_PUPIL_RADII, _MOST_PUPIL_OFFSET = (0.08, 0.88), 0.35
_LEAST_PUPIL_COVERAGE = 0.17
_WELL_COVERED = 0.7
_ELLIPSE_ADVANTAGE = 1.3
_ROUND_STIFFNESS, _ELLIPSE_STIFFNESS = 0.04, 1e-4
_LIMBUS_TRIALS, _PUPIL_TRIALS, _ELLIPSE_TRIALS = 96, 64, 128


@dataclass(frozen=True)
class Boundaries:
    limbus: Ellipse
    pupil: Ellipse | None
    """None where the mask has no opening near the limbus's centre."""
    edge: Outline = field(repr=False, compare=False)
    """The outer edge of the pieces that make up this iris."""


class _Fit(NamedTuple):
    shape: Ellipse
    coverage: float


def tolerance_for(radius: float) -> float:
    """How far a mask's edge may stray from the boundary of an iris of this size."""
    return max(_TOLERANCE * radius, _LEAST_TOLERANCE_PIXELS)


def find_boundaries(mask: NDArray[np.bool_]) -> Boundaries | None:
    """The boundaries of the iris with the most pixels. None only for an empty mask."""
    mask = np.asarray(mask, np.bool_)
    pieces, holes = find_contours(mask) if mask.size else ([], [])
    if not pieces:
        return None
    found, others = _iris_of_first(pieces, holes, mask.shape)
    # The larger of two irises may be in pieces that are each smaller than the other iris.
    if len(others) > 1 and _area(others) > (area := _area(pieces) - _area(others)):
        rival, rest = _iris_of_first(others, holes, mask.shape)
        if _area(others) - _area(rest) > area:
            return rival
    return found


def _area(pieces: list[Contour]) -> float:
    return sum(map(cv2.contourArea, pieces))


def _iris_of_first(
    pieces: list[Contour], holes: list[Contour], shape: tuple[int, ...]
) -> tuple[Boundaries, list[Contour]]:
    """The iris that the first piece is part of, and the pieces that are not."""
    outline = trace(pieces + holes, shape)
    edge = outline.where(outline.contour < len(pieces))
    (x, y), radius = cv2.minEnclosingCircle(pieces[0])
    extent = Circle(x, y, radius + 0.5)
    round_fit, oval_fit = _fit_limbus(edge, extent)
    limbus = round_fit.shape if round_fit else Ellipse.of(extent)
    if oval_fit is None:
        pupil = _fit_pupil(outline, limbus)
    else:
        pupil = _fit_pupil(outline, oval_fit.shape)
        if pupil is None or _is_foreshortened_alike(pupil, oval_fit.shape):
            limbus = oval_fit.shape
        else:
            pupil = _fit_pupil(outline, limbus)
    belongs = [True] + [np.median(limbus.distances(piece)) < tolerance_for(limbus.major) for piece in pieces[1:]]
    others = [piece for piece, is_part in zip(pieces, belongs, strict=True) if not is_part]
    return Boundaries(limbus, pupil, edge.where(np.array(belongs)[edge.contour])), others


def _is_foreshortened_alike(pupil: Ellipse, limbus: Ellipse) -> bool:
    """A gaze to the side narrows the pupil as much as the limbus. Eyelids do not."""
    long, short = pupil.radii([limbus.angle, limbus.angle + math.pi / 2])
    narrowing = 1 - limbus.minor / limbus.major
    return bool(narrowing < 0.1 or long - short > 0.4 * narrowing * long - 0.25)


def _fit_limbus(edge: Outline, extent: Circle) -> tuple[_Fit | None, _Fit | None]:
    conics = Conics(edge, extent, tolerance_for(extent.r), side=1)
    is_first = edge.contour == 0
    if np.count_nonzero(is_first) < 5:
        return None, None
    # The first piece must be inside the limbus. The others may be strays, so they only ever count in its favour.
    penalties = is_first.astype(np.float32)
    groups = [is_first] if is_first.all() else [is_first, np.ones_like(is_first)]
    pools = [group & (edge.facing_away(*edge.points[group].mean(axis=0)) > 0.3) for group in groups]

    def coverage(candidates: Floats) -> Floats:
        # Counted in turns and not in pixels, the limbus outweighs a lid, which is long but flat.
        r = conics.circles(candidates)[2]
        support, beyond = conics.judge(candidates)
        turns = (support.sum(axis=1) - 0.7 * (beyond @ penalties)) * edge.spacing / (2 * math.pi * r + 1e-9)
        return np.where((r > 0.6 * extent.r) & (r < 6 * extent.r), turns, -np.inf)

    return _search(conics, pools, _LIMBUS_TRIALS, coverage)


def _fit_pupil(outline: Outline, limbus: Ellipse) -> Ellipse | None:
    frame = limbus.circle
    tolerance = tolerance_for(frame.r)
    inner = outline.where(limbus.distances(outline.points) < -max(0.05 * frame.r, tolerance))
    pool = inner.facing_away(frame.x, frame.y) < -0.3
    if np.count_nonzero(pool) < 3:
        return None
    conics = Conics(inner, Circle(frame.x, frame.y, frame.r / 2), tolerance, side=-1)

    def coverage(candidates: Floats) -> Floats:
        x, y, r = conics.circles(candidates)
        support, beyond = conics.judge(candidates)
        turns = (support.sum(axis=1) - 0.5 * beyond.sum(axis=1)) * inner.spacing / (2 * math.pi * r + 1e-9)
        offset = np.hypot(x - frame.x, y - frame.y)
        is_central = (offset < _MOST_PUPIL_OFFSET * frame.r) & (offset < r + 0.1 * frame.r) & (offset + r < frame.r)
        return np.where(is_central & (r > _PUPIL_RADII[0] * frame.r) & (r < _PUPIL_RADII[1] * frame.r), turns, -np.inf)

    round_fit, oval_fit = _search(conics, [pool], _PUPIL_TRIALS, coverage, is_oval=limbus.minor < 0.9 * limbus.major)
    fit = oval_fit or round_fit
    return fit.shape if fit and fit.coverage >= _LEAST_PUPIL_COVERAGE else None


def _search(
    conics: Conics,
    pools: list[NDArray[np.bool_]],
    trials: int,
    coverage: Callable[[Floats], Floats],
    *,
    is_oval: bool = False,
) -> tuple[_Fit | None, _Fit | None]:
    """The best nearly round conic, and the best ellipse if that is clearly better or one is expected."""

    def best(candidates: list[Floats], stiffness: float) -> _Fit | None:
        drawn = np.concatenate(candidates)
        scores = coverage(drawn)
        if not np.isfinite(scores).any():
            return None
        first = scores.argmax()
        refitted = conics.refit(drawn[first], stiffness)
        score = float(coverage(refitted[None])[0])
        if math.isfinite(score):
            return _Fit(conics.ellipse(refitted), score)
        return _Fit(conics.ellipse(drawn[first]), float(scores[first]))

    circle = best([conics.draw(pool, trials, round_only=True) for pool in pools], _ROUND_STIFFNESS)
    if circle and circle.coverage > _WELL_COVERED and not is_oval:
        return circle, None
    oval = best([conics.draw(pool, _ELLIPSE_TRIALS, round_only=False) for pool in pools], _ELLIPSE_STIFFNESS)
    to_beat = max(0.4, (1 if is_oval else _ELLIPSE_ADVANTAGE) * circle.coverage if circle else 0)
    return circle, oval if oval and oval.coverage > to_beat else None
