"""Judging many circles and ellipses against one outline at once.

A conic is the row (1, p, q, d, e, f) of  x² + y² + p(x² − y²) + 2qxy + dx + ey + f = 0,  which is negative inside and
a circle if p = q = 0. Being linear, it makes drawing, judging and refitting a few matrix products.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from irismask.geometry.fitting import even_draws
from irismask.geometry.outline import Outline
from irismask.geometry.shapes import Circle, Ellipse, Floats

_MOST_STRETCH = 0.67  # The length of (p, q) for axes of 4 to 9: a gaze 64° off the camera.
_LEAST_ALIGNMENT = 0.87  # The cosine of 30°.
_REFITS = 3
_SOLVABLE = 1e-9


class Verdict(NamedTuple):
    """A row for each conic and a column for each point."""

    support: Floats
    """1 for a point on the conic that faces its way, falling to 0 at the tolerance."""
    beyond: NDArray[np.bool_]
    """Whether the point is on the side of the conic where there should be no iris."""


def is_possible(conics: Floats) -> NDArray[np.bool_]:
    """Whether each is an ellipse that an iris can look like."""
    return np.asarray(np.hypot(conics[..., 1], conics[..., 2]) < _MOST_STRETCH)


class Conics:
    """The conics that might explain an outline, in units of the `frame`'s radius from its centre.

    `side` is 1 where the mask is inside the conic, as at the limbus, and −1 where it is outside, as at the pupil.
    """

    def __init__(self, outline: Outline, frame: Circle, tolerance: float, side: int) -> None:
        self._frame, self._tolerance = frame, tolerance / frame.r
        x, y = ((outline.points - frame[:2]) / frame.r).T
        one, zero, x2, y2 = np.ones_like(x), np.zeros_like(x), 2 * x, 2 * y
        self.terms = np.array([x * x + y * y, x * x - y * y, x2 * y, x, y, one])
        by_x, by_y = np.array([x2, x2, y2, one, zero, zero]), np.array([y2, -y2, x2, zero, one, zero])
        by_normal = side * (by_x * outline.normals[:, 0] + by_y * outline.normals[:, 1])
        self._probes = np.array([side * self.terms, by_x, by_y, by_normal], np.float32)

    def draw(self, among: NDArray[np.bool_], trials: int, *, round_only: bool) -> Floats:
        """Circles through three, or ellipses through five, of the chosen points."""
        unknowns = 3 if round_only else 5
        terms = self.terms.T[among]
        if len(terms) < unknowns:
            return np.empty((0, 6))
        drawn = terms[(even_draws(trials, unknowns) * len(terms)).astype(np.intp)]
        drawn = drawn[np.abs(np.linalg.det(drawn[:, :, -unknowns:])) > _SOLVABLE]
        conics = np.zeros((len(drawn), 6))
        conics[:, 0] = 1
        conics[:, -unknowns:] = np.linalg.solve(drawn[:, :, -unknowns:], -drawn[:, :, :1])[..., 0]
        return conics if round_only else conics[is_possible(conics)]

    def of(self, circles: list[Circle]) -> Floats:
        x, y, r = ((np.reshape(circles, (-1, 3)) - (self._frame.x, self._frame.y, 0)) / self._frame.r).T
        return np.array([np.ones_like(x), 0 * x, 0 * x, -2 * x, -2 * y, x * x + y * y - r * r]).T

    def circles(self, conics: Floats) -> tuple[Floats, Floats, Floats]:
        """Each conic's centre, and the radius of a circle of its area, in pixels."""
        _, p, q, d, e, f = conics.T
        determinant = 1 - p * p - q * q
        x, y = (q * e - (1 - p) * d) / (2 * determinant), (q * d - (1 + p) * e) / (2 * determinant)
        r = np.sqrt(np.maximum(-f - (d * x + e * y) / 2, 0) / np.sqrt(determinant))
        return self._frame.x + self._frame.r * x, self._frame.y + self._frame.r * y, self._frame.r * r

    def judge(self, conics: Floats, *, slack: float = 1.0) -> Verdict:
        value, by_x, by_y, by_normal = conics.astype(np.float32) @ self._probes
        slope = np.sqrt(by_x * by_x + by_y * by_y) + np.float32(1e-6)
        miss = value / (slope * np.float32(slack * self._tolerance))  # Sampson's distance.
        support = np.maximum(1 - miss * miss, 0) * (by_normal > _LEAST_ALIGNMENT * slope)
        return Verdict(support, miss > 1.5)

    def weights(self, conic: Floats) -> Floats:
        """Tukey's, for refitting it."""
        return self.judge(conic[None], slack=1.5).support.ravel() ** 2

    def refit(self, conic: Floats, stiffness: float) -> Floats:
        """Weighted least squares. `stiffness` keeps the conic round where the points leave it free."""
        radius = float(self.circles(conic)[2]) / self._frame.r
        ridge = np.diag(_SOLVABLE + stiffness * radius**4 * np.array([1, 1, 0, 0, 0]))
        for _ in range(_REFITS):
            weights = self.weights(conic)
            if np.count_nonzero(weights) < 5:
                break
            moments = (self.terms * (weights / weights.sum())) @ self.terms.T
            refitted = np.append(1, np.linalg.solve(moments[1:, 1:] + ridge, -moments[1:, 0]))
            if not is_possible(refitted):
                break
            conic = refitted
        return conic

    def ellipse(self, conic: Floats) -> Ellipse:
        x, y, r = map(float, self.circles(conic))
        stretch = math.hypot(conic[1], conic[2])
        longer = float(((1 + stretch) / (1 - stretch)) ** 0.25)
        return Ellipse(x, y, r * longer, r / longer, math.atan2(conic[2], -conic[1]) / 2 % math.pi)
