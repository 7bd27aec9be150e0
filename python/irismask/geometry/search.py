"""Searching a mask's edge for the limbus and the pupil.

The edge mixes them with eyelids, reflections and mistakes. Conics are drawn through a few of its points at a time,
and the best is refitted to the points that agree with it.
"""

import math
from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from irismask.geometry.conics import Conics
from irismask.geometry.outline import Contour, Outline
from irismask.geometry.shapes import Circle, Ellipse, Floats, Points

# Lengths are in limbus radii, and coverage and credit are in turns.
_TOLERANCE, _LEAST_TOLERANCE_PIXELS = 0.02, 0.8
PUPIL_RADII, _MOST_PUPIL_OFFSET = (0.08, 0.88), 0.35
_MOST_PUPIL_CREDIT, _BOTH_HALVES_CREDIT = 0.3, 3
WELL_COVERED, _ELLIPSE_ADVANTAGE = 0.7, 1.3
_ROUND_STIFFNESS, _ELLIPSE_STIFFNESS = 0.05, 1e-4
_CIRCLE_TRIALS, _ELLIPSE_TRIALS = 64, 128


class Fit(NamedTuple):
    shape: Ellipse
    coverage: float


def tolerance_for(radius: float) -> float:
    """How far a mask's edge may stray from the boundary of an iris of this size."""
    return max(_TOLERANCE * radius, _LEAST_TOLERANCE_PIXELS)


class _Search(ABC):
    """Finds the conic that covers the most of a turn. Counted in pixels, a lid would win, being long though flat."""

    _least_oval_coverage = 0.5

    def __init__(self, conics: Conics, pools: list[NDArray[np.bool_]], guesses: list[Circle]) -> None:
        self.conics, self._pools, self._guesses = conics, pools, guesses

    @abstractmethod
    def coverage(self, candidates: Floats) -> Floats:
        """The turns along which the outline follows each, less a charge for iris beyond it. −∞ if it is impossible."""

    def _preference(self, candidates: Floats) -> Floats:
        """Further evidence, in turns, for when no candidate is well covered."""
        return np.zeros(len(candidates))

    @cached_property
    def round(self) -> Fit | None:
        """The best circle, which refitting may stretch a little."""
        drawn = [self.conics.draw(pool, _CIRCLE_TRIALS, round_only=True) for pool in self._pools]
        return self._best([*drawn, self.conics.of(self._guesses)], _ROUND_STIFFNESS)

    def oval(self, *, is_expected: bool) -> Fit | None:
        """The best ellipse, if it is clearly better than the circle, or better and expected."""
        to_beat = self.round.coverage if self.round else 0.0
        if not is_expected:
            if to_beat > WELL_COVERED:
                return None
            to_beat = max(_ELLIPSE_ADVANTAGE * to_beat, self._least_oval_coverage)
        drawn = [self.conics.draw(pool, _ELLIPSE_TRIALS, round_only=False) for pool in self._pools]
        fit = self._best(drawn, _ELLIPSE_STIFFNESS)
        return fit if fit and fit.coverage > to_beat else None

    def _best(self, drawn: list[Floats], stiffness: float) -> Fit | None:
        candidates = np.concatenate(drawn)
        scores = self.coverage(candidates)
        if not np.isfinite(scores).any():
            return None
        first = (scores if scores.max() > WELL_COVERED else scores + self._preference(candidates)).argmax()
        refitted = self.conics.refit(candidates[first], stiffness)
        if math.isfinite(score := float(self.coverage(refitted[None])[0])):
            return Fit(self.conics.ellipse(refitted), score)
        return Fit(self.conics.ellipse(candidates[first]), float(scores[first]))


class LimbusSearch(_Search):
    """The first piece must be inside the limbus. The others may be strays, so they only ever count in its favour."""

    def __init__(self, outline: Outline, cut: Outline, pieces: list[Contour]) -> None:
        self.edge = edge = outline.where(outline.contour < len(pieces))
        self._outline, self._is_first = outline, edge.contour == 0
        guesses = [_enclosing(pieces[:count]) for count in range(1, min(len(pieces), 3) + 1)]
        self.extent = guesses[0]
        groups = [self._is_first] if self._is_first.all() else [self._is_first, np.ones_like(self._is_first)]
        pools = [group & (edge.facing_away(*_middle(edge.points[group])) > 0.3) for group in groups]
        tolerance = tolerance_for(self.extent.r)
        self._cut = Conics(cut.where(cut.contour == 0), self.extent, tolerance, side=1)
        super().__init__(Conics(edge, self.extent, tolerance, side=1), pools, guesses)

    def coverage(self, candidates: Floats) -> Floats:
        r = self.conics.circles(candidates)[2]
        support, beyond = self.conics.judge(candidates)
        # Where the frame cuts the mask, its edge speaks for no limbus, but must still lie inside it.
        outside = (beyond & self._is_first).sum(axis=1) + self._cut.judge(candidates).beyond.sum(axis=1)
        count = support.sum(axis=1) - 0.7 * outside
        return np.where((r > 0.6 * self.extent.r) & (r < 8 * self.extent.r), turns(count, self.edge, r), -np.inf)

    def _preference(self, candidates: Floats) -> Floats:
        """A lid, or a ring round one half of a split mask, fits short arcs as well as the limbus does.

        Only the limbus has the pupil's hollow facing its centre, and bounds both halves.
        """
        hollow = self._outline.where(self._outline.bend < -0.5 / self.extent.r)
        x, y, r = (values[:, None] for values in self.conics.circles(candidates))
        across, down = x - hollow.points[:, 0], y - hollow.points[:, 1]
        distance = np.sqrt(across * across + down * down)
        is_facing = across * hollow.normals[:, 0] + down * hollow.normals[:, 1] > 0.93 * distance
        is_facing &= (distance > PUPIL_RADII[0] * r) & (distance < PUPIL_RADII[1] * r)
        credit = np.minimum(turns(is_facing, hollow, distance).sum(axis=1), _MOST_PUPIL_CREDIT)
        if not self._is_first.all():
            support = self.conics.judge(candidates, slack=2).support
            lesser = np.minimum(support @ self._is_first, support @ ~self._is_first)
            credit += _BOTH_HALVES_CREDIT * turns(lesser, self.edge, r[:, 0])
        return np.asarray(credit)


class PupilSearch(_Search):
    _least_oval_coverage = 0.65  # A flat ellipse fits any shallow notch.

    def __init__(self, outline: Outline, limbus: Ellipse) -> None:
        self._limbus = x, y, r = limbus.circle
        tolerance = tolerance_for(r)
        self._inner = inner = outline.where(limbus.distances(outline.points) < -max(0.05 * r, tolerance))
        conics = Conics(inner, Circle(x, y, r / 2), tolerance, side=-1)
        super().__init__(conics, [inner.facing_away(x, y) < -0.3], [])

    def coverage(self, candidates: Floats) -> Floats:
        x, y, r = self.conics.circles(candidates)
        support, beyond = self.conics.judge(candidates)
        covered = turns(support.sum(axis=1) - 0.5 * beyond.sum(axis=1), self._inner, r)
        # A hole that fails these is a reflection.
        offset, size = np.hypot(x - self._limbus.x, y - self._limbus.y) / self._limbus.r, r / self._limbus.r
        is_central = (offset < _MOST_PUPIL_OFFSET) & (offset < size + 0.1) & (offset + size < 1)
        return np.where(is_central & (size > PUPIL_RADII[0]) & (size < PUPIL_RADII[1]), covered, -np.inf)


def turns(count: NDArray[Any], outline: Outline, radius: Floats) -> Floats:
    """How much of a circle so many of the outline's points make."""
    return np.asarray(count * (outline.spacing / (2 * math.pi)) / (radius + 1e-9))


def _enclosing(pieces: list[Contour]) -> Circle:
    (x, y), radius = cv2.minEnclosingCircle(cv2.convexHull(np.concatenate(pieces)))
    return Circle(x, y, radius + 0.5)


def _middle(points: Points) -> Floats:
    return np.asarray(points.sum(axis=0) / max(len(points), 1))
