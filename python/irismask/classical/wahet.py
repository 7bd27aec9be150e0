"""USIT's Wahet: weighted adaptive Hough and ellipsopolar transforms. Re-implemented from a description."""

from typing import NamedTuple

import cv2
import numpy as np

from irismask.classical.centres import gradient_centre
from irismask.classical.contours import (
    Contour,
    Rays,
    between,
    energy_along,
    in_sectors,
    keep_harmonics,
    outward_gabor,
    snap,
)
from irismask.classical.frame import Frame, Iris, Span
from irismask.classical.reflections import bright_spots, inpaint
from irismask.classical.regions import Mask, Pixels
from irismask.geometry.fitting import fit_ellipse
from irismask.geometry.polar import rubber_sheet
from irismask.geometry.shapes import Ellipse, full_turn

_ANGLES = full_turn(512)
_CLEARANCE = 21


class _Search(NamedTuple):
    """The columns that choose the starting row, and for each round how far to snap and how many harmonics to keep."""

    columns: Mask | slice
    rounds: tuple[tuple[int, int], ...]


_ALL_ROUND = _Search(slice(None), rounds=((15, 1), (5, 3)))
# A wider reach and a second harmonic let the outer ellipse flatten between the lids.
_BETWEEN_LIDS = _Search(in_sectors(_ANGLES, (-45, 45), (135, 225)), rounds=((45, 2), (15, 3)))


class _Candidate(NamedTuple):
    energy: float
    ellipse: Ellipse


def segment(frame: Frame) -> Iris | None:
    grey = inpaint(frame.grey, bright_spots(frame.grey), grow=11)
    centre = gradient_centre(grey, cells=101)
    if centre is None:
        return None

    rays = Rays.to_farthest_corner(centre, grey.shape, len(_ANGLES))
    edges = _edges(rays.unwrap(grey))
    possible = _rows_in(rays.radii, frame.pupil) | _rows_in(rays.radii, frame.iris)
    rows = _fit_rows(edges, possible & (np.arange(len(edges)) >= 12), _ALL_ROUND)
    first = None if rows is None else fit_ellipse(rays.contour(rows).points)
    if first is None or not (frame.pupil.admits(first.circle.r) or frame.iris.admits(first.circle.r)):
        return None

    second = _second_boundary(grey, first, rays, frame)
    if second is None:
        return None
    pupil, limbus = (first, second) if first.circle.r < second.circle.r else (second, first)
    return between(_outline(pupil), _outline(limbus), grey.shape)


def _outline(ellipse: Ellipse) -> Contour:
    return Contour(ellipse[:2], ellipse.radii(_ANGLES), _ANGLES)


def _edges(unwrapped: Pixels) -> Pixels:
    return outward_gabor(unwrapped, (21, 21), sigma=6, aspect=0.5)


def _rows_in(radii: Pixels, span: Span) -> Mask:
    """At least one row of a span that lies between two."""
    slack = (radii[1] - radii[0]) / 2
    return np.asarray((radii >= span.low - slack) & (radii <= span.high + slack))


def _fit_rows(edges: Pixels, prior: Pixels, search: _Search) -> Pixels | None:
    """Start at the best row, and twice snap to the strongest response and smooth."""
    strength = edges[:, search.columns].sum(axis=1) * prior
    if strength.max() <= 0:
        return None
    rows = np.full(edges.shape[1], strength.argmax())
    for reach, harmonics in search.rounds:
        rows = keep_harmonics(snap(edges, rows, reach), harmonics)
    return rows


def _second_boundary(grey: Pixels, first: Ellipse, rays: Rays, frame: Frame) -> Ellipse | None:
    """The first boundary may be the pupil's or the limbus, so look both inside and outside it."""
    radius, row = first.circle.r, np.arange(len(rays.radii))
    own_row = radius / float(rays.radii[1])
    centre = np.array([first[:2]])
    step = (first.points(_ANGLES) - centre) / own_row
    unwrapped = rubber_sheet(grey, np.repeat(centre, len(_ANGLES), axis=0), centre + len(row) * step, len(row))
    edges, plain_edges = _edges(_equalise(unwrapped, round(own_row))), _edges(unwrapped)

    def candidate(possible: Mask, middle: float, spread: float, search: _Search) -> _Candidate | None:
        prior = np.exp(-0.5 * ((row / own_row - middle) / spread) ** 2) * possible
        rows = _fit_rows(edges, prior, search)
        if rows is None:
            return None
        ellipse = fit_ellipse(centre + rows[:, None] * step)
        # Judged before equalising, which makes an edge out of the faintest glare in a pupil.
        energy = float(energy_along(plain_edges * prior[:, None].astype(np.float32), rows))
        return ellipse and _Candidate(energy, ellipse)

    inside = (row >= _CLEARANCE) & (row <= own_row - _CLEARANCE) & _rows_in(rays.radii, frame.pupil)
    outside = (row >= own_row + _CLEARANCE) & (row < len(row) - _CLEARANCE) & _rows_in(rays.radii, frame.iris)
    candidates = (
        candidate(inside, 0.66, 0.4, _ALL_ROUND) if frame.iris.admits(radius) else None,
        candidate(outside, 2.5, 1.0, _BETWEEN_LIDS) if frame.pupil.admits(radius) else None,
    )
    best = max(filter(None, candidates), default=None)
    return best and best.ellipse


def _equalise(unwrapped: Pixels, boundary: int) -> Pixels:
    """Each side of the first boundary on its own, which brings out a faint second one."""
    boundary = min(max(boundary, 1), len(unwrapped) - 1)
    clahe = cv2.createCLAHE(clipLimit=4, tileGridSize=(8, 1))
    return np.vstack([cv2.equalizeHist(unwrapped[:boundary]), clahe.apply(unwrapped[boundary:])])
