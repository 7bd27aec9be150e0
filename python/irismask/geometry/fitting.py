"""Fitting shapes to N×2 points of x and y. Every fit is repeatable, and gives None where the points fix no shape."""

import math
from functools import cache

import cv2
import numpy as np
from numpy.typing import ArrayLike

from irismask.geometry.shapes import Circle, Ellipse, Floats, Lid, Points

_REFITS = 3
_MOST_POINTS_SCORED = 256


def fit_circle(points: ArrayLike, weights: ArrayLike | None = None) -> Circle | None:
    """Least squares, by Taubin's method: unlike the plain algebraic fit, it does not shrink a short arc."""
    xy = _as_points(points)
    shares = np.ones(len(xy)) if weights is None else np.asarray(weights, np.float64)
    if np.count_nonzero(shares) < 3:
        return None
    shares = shares / shares.sum()
    mean = shares @ xy
    x, y = (xy - mean).T
    squares = x * x + y * y
    spread = math.sqrt(shares @ squares)
    if spread == 0:
        return None
    terms = np.array([(squares - spread**2) / (2 * spread), x, y])
    bend, along_x, along_y = map(float, np.linalg.eigh((terms * shares) @ terms.T)[1][:, 0])
    if abs(bend) < 1e-6:
        return None
    scale = spread / bend
    return Circle(float(mean[0]) - along_x * scale, float(mean[1]) - along_y * scale, abs(scale))


def fit_circle_robustly(
    points: ArrayLike, tolerance: float, *, radii: tuple[float, float] = (0.0, math.inf), trials: int = 128
) -> Circle | None:
    """The circle that most points lie within `tolerance` of, refitted to those. Its radius is within `radii`."""
    xy = _as_points(points)
    candidates = circles_through_triples(xy, trials)
    candidates = candidates[(candidates[:, 2] >= radii[0]) & (candidates[:, 2] <= radii[1])]
    if not len(candidates):
        return None
    misses = distances_to_circles(candidates, xy[:: math.ceil(len(xy) / _MOST_POINTS_SCORED)])
    circle = Circle(*map(float, candidates[np.minimum(misses**2, tolerance**2).sum(axis=1).argmin()]))
    for _ in range(_REFITS):
        refitted = fit_circle(xy[np.abs(circle.distances(xy)) <= tolerance])
        if refitted is None or not radii[0] <= refitted.r <= radii[1]:
            break
        circle = refitted
    return circle


def circles_through_triples(points: Points, trials: int) -> Floats:
    """Rows of x, y and r: the circles through up to `trials` fixed draws of three points."""
    if len(points) < 3:
        return np.empty((0, 3))
    first, second, third = (points[:, 0] + 1j * points[:, 1])[(even_draws(trials, 3) * len(points)).astype(np.intp).T]
    u, v = second - first, third - first
    area = u.real * v.imag - u.imag * v.real
    bent = np.abs(area) > 1e-6
    offset = (1j * (np.abs(v) ** 2 * u - np.abs(u) ** 2 * v))[bent] / (2 * area[bent])
    centre = first[bent] + offset
    return np.column_stack([centre.real, centre.imag, np.abs(offset)])


def distances_to_circles(circles: Floats, points: Points) -> Floats:
    """How far each point (a column) is outside each circle (a row)."""
    across, down = points[:, 0] - circles[:, :1], points[:, 1] - circles[:, 1:2]
    return np.asarray(np.sqrt(across * across + down * down) - circles[:, 2:])


def fit_ellipse(points: ArrayLike) -> Ellipse | None:
    """Least squares, by the direct method of Fitzgibbon, Pilu and Fisher."""
    xy = _as_points(points)
    if len(xy) < 5:
        return None
    mean = xy.mean(axis=0)
    centred = xy - mean
    least, most = np.linalg.eigvalsh(centred.T @ centred)
    if least <= 1e-9 * most:
        return None
    (x, y), (width, height), degrees = cv2.fitEllipseDirect(centred.astype(np.float32))
    if not math.isfinite(x + y + width + height) or min(width, height) <= 0:
        return None
    # OpenCV gives the direction of the width, clockwise on screen.
    angle = -math.radians(degrees if width >= height else degrees + 90) % math.pi
    return Ellipse(x + float(mean[0]), y + float(mean[1]), max(width, height) / 2, min(width, height) / 2, angle)


def fit_lid(points: ArrayLike, degree: int = 2, *, tolerance: float | None = None, trials: int = 64) -> Lid | None:
    """Least squares in y. With a `tolerance`, only over the most points that a curve passes that close to."""
    x, y = _as_points(points).T
    if len(np.unique(x)) <= degree:
        return None
    middle, scale = float(x.mean()), float(x.std()) or 1.0
    powers = np.vander((x - middle) / scale, degree + 1)
    if tolerance is not None:
        drawn = (even_draws(trials, degree + 1) * len(x)).astype(np.intp)
        drawn = drawn[(np.diff(np.sort(x[drawn]), axis=1) > 1e-3 * scale).all(axis=1)]
        if len(drawn):
            misses = np.abs(np.linalg.solve(powers[drawn], y[drawn][..., None])[..., 0] @ powers.T - y)
            close = misses[(np.minimum(misses, tolerance) ** 2).sum(axis=1).argmin()] <= tolerance
            powers, y = powers[close], y[close]
    coefficients = np.zeros(0)
    for scaled in np.linalg.lstsq(powers, y, rcond=None)[0]:  # Horner's rule, to undo the scaling of x.
        coefficients = (np.append(coefficients, 0) - middle * np.append(0, coefficients)) / scale
        coefficients[-1] += scaled
    return Lid(tuple(map(float, coefficients)))


def _as_points(points: ArrayLike) -> Points:
    """OpenCV's N×1×2 contours are taken too."""
    return np.asarray(points, np.float64).reshape(-1, 2)


@cache
def even_draws(trials: int, count: int) -> Floats:
    """Fractions that fill the unit cube evenly: Roberts's sequence, which needs no random generator."""
    ratio = 2.0
    for _ in range(30):
        ratio = (1 + ratio) ** (1 / (count + 1))
    return np.asarray((0.5 + np.arange(1, trials + 1)[:, None] / ratio ** np.arange(1, count + 1)) % 1)
