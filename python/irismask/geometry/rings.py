"""Fitting the limbus and the pupil together, for an iris that the frame cuts.

A short arc fits ellipses of any shape. But the two boundaries have nearly one centre and one shape, from wherever they
are seen, so two short arcs fix what neither does alone.
"""

import math

import numpy as np

from irismask.geometry.conics import Conics, is_possible
from irismask.geometry.fitting import even_draws
from irismask.geometry.outline import Outline
from irismask.geometry.search import PUPIL_RADII, LimbusSearch, tolerance_for, turns
from irismask.geometry.shapes import Ellipse, Floats

_TRIALS, _REFITTED, _REFITS = 128, 6, 4
_LEAST_COVERAGE = 0.06, 0.25  # Of a turn of the limbus, and of the pupil.
_LEAST_PUPIL = 0.15  # In limbus radii. A smaller hole may be a reflection.
_OFFSET_CHARGE = 8  # Turns, for the square of the offset. A lid that passes for limbus pulls the centre aside.
# Standard deviations. Lengths are in limbus radii, and shapes are a conic's p and q.
_EDGE_ERROR, _CENTRES_APART, _SHAPES_APART, _STRETCH = 0.01, 0.04, 0.03, 0.1
_INDEPENDENT_POINTS = 12  # In a turn. Neighbours on a mask's edge err together.


def fit_ring(outline: Outline, search: LimbusSearch) -> tuple[Ellipse, Ellipse] | None:
    """The limbus and the pupil. None if too little of either shows."""
    ring = _Ring(outline, search)
    limbi, pupils = np.concatenate([ring.draw(on_pupil) for on_pupil in (3, 4, 5)], axis=1)
    scores = ring.coverage(limbi, pupils).sum(axis=0)
    best = [i for i in np.argsort(-scores, kind="stable")[:_REFITTED] if math.isfinite(scores[i])]
    if not best:
        return None
    limbi, pupils = np.stack([ring.refit(np.array([limbi[i], pupils[i]])) for i in best], axis=1)
    coverage = ring.coverage(limbi, pupils)
    first = (coverage.sum(axis=0) - _OFFSET_CHARGE * ring.offsets(limbi, pupils) ** 2).argmax()
    if (coverage[:, first] < _LEAST_COVERAGE).any():
        return None
    return search.conics.ellipse(limbi[first]), search.conics.ellipse(pupils[first])


class _Ring:
    def __init__(self, outline: Outline, search: LimbusSearch) -> None:
        self._outline, self._search = outline, search
        self._outer = search.conics
        self._inner = Conics(outline, search.extent, tolerance_for(search.extent.r), side=-1)

    def draw(self, on_pupil: int) -> Floats:
        """Limbi, and pupils that differ only in size. Of the six points that fix a pair, so many are hollow."""
        hollow = -0.4 / self._search.extent.r
        outer = self._outer.terms.T[self._search.edge.bend > hollow]
        inner = self._inner.terms.T[self._outline.bend < hollow]
        if min(len(outer), len(inner)) < 3:
            return np.empty((2, 0, 6))
        draws = even_draws(_TRIALS, 6)
        outer, inner = (
            terms[(part * len(terms)).astype(np.intp)]
            for terms, part in ((outer, draws[:, on_pupil:]), (inner, draws[:, :on_pupil]))
        )
        # Within each boundary, differences between points are free of its constant term.
        steps = np.concatenate([np.diff(outer, axis=1), np.diff(inner, axis=1)], axis=1)
        solvable = np.abs(np.linalg.det(steps[:, :, 1:5])) > 1e-12
        shared = np.insert(np.linalg.solve(steps[solvable, :, 1:5], -steps[solvable, :, :1])[..., 0], 0, 1, axis=1)
        limbi, pupils = (
            np.column_stack([shared, -(shared * terms[solvable, 0, :5]).sum(axis=1)])[is_possible(shared)]
            for terms in (outer, inner)
        )
        return np.array([limbi, pupils])

    def coverage(self, limbi: Floats, pupils: Floats) -> Floats:
        """In turns: a row for the limbi, and one for their pupils. −∞ for a pair that is no iris."""
        r, pupil_r = self._outer.circles(limbi)[2], self._inner.circles(pupils)[2]
        support, beyond = self._inner.judge(pupils)
        of_pupils = turns(support.sum(axis=1) - 0.5 * beyond.sum(axis=1), self._outline, pupil_r)
        is_iris = (pupil_r > _LEAST_PUPIL * r) & (pupil_r < (PUPIL_RADII[1] - self.offsets(limbi, pupils)) * r)
        return np.array([self._search.coverage(limbi), np.where(is_iris, of_pupils, -np.inf)])

    def offsets(self, limbi: Floats, pupils: Floats) -> Floats:
        """How far apart the centres are, in limbus radii."""
        (x, y, r), (pupil_x, pupil_y, _) = self._outer.circles(limbi), self._inner.circles(pupils)
        return np.asarray(np.hypot(x - pupil_x, y - pupil_y) / (r + 1e-9))

    def refit(self, pair: Floats) -> Floats:
        """Least squares on both boundaries, in which a difference in their shapes or centres counts as an error too."""
        for _ in range(_REFITS):
            radii = self._outer.circles(pair)[2]
            limbus_radius, pupil_radius = sizes = radii / self._search.extent.r
            if not limbus_radius > pupil_radius > 0:
                break
            apart = np.array([_SHAPES_APART] * 2 + [2 * _CENTRES_APART * limbus_radius] * 2 + [np.inf]) ** -2
            normal = np.kron([[1, -1], [-1, 1]], np.diag(apart)) + np.diag([_STRETCH**-2] * 2 + [1e-9] * 8)
            target = np.zeros(10)
            for i, conics in enumerate((self._outer, self._inner)):
                share = _INDEPENDENT_POINTS * float(turns(np.ones(()), self._outline, radii[i]))
                weights = conics.weights(pair[i]) * share / (2 * sizes[i] * _EDGE_ERROR * limbus_radius) ** 2
                moments, own = (conics.terms * weights) @ conics.terms.T, slice(5 * i, 5 * i + 5)
                normal[own, own] += moments[1:, 1:]
                target[own] = -moments[1:, 0]
            refitted = np.insert(np.linalg.solve(normal, target).reshape(2, 5), 0, 1, axis=1)
            if not is_possible(refitted).all():
                break
            pair = refitted
        return pair
