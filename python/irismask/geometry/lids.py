"""The eyelids' edges: what bounds a mask where neither the limbus nor the pupil does."""

import math
from typing import NamedTuple

import numpy as np

from irismask.geometry.boundaries import Boundaries
from irismask.geometry.fitting import fit_circle, fit_lid
from irismask.geometry.outline import Outline
from irismask.geometry.search import tolerance_for
from irismask.geometry.shapes import Ellipse, Lid

_UP, _DOWN = -1, 1
_LEAST_LENGTH = 0.25  # In limbus radii.
_MOST_HIDDEN = 0.04  # Of the mask's edge.
_MOST_LID_CURVATURE = 0.66  # Of the limbus's. Real lids have 0.3 to 0.6.
_STEEP_CROSSING = math.radians(20)


class Lids(NamedTuple):
    """None for a lid that does not reach the iris."""

    upper: Lid | None
    lower: Lid | None


def find_lids(boundaries: Boundaries) -> Lids:
    return Lids(_find_lid(boundaries, _UP), _find_lid(boundaries, _DOWN))


def _find_lid(boundaries: Boundaries, facing: int) -> Lid | None:
    edge, radius = boundaries.edge, boundaries.limbus.circle.r
    tolerance = tolerance_for(radius)
    chosen = (facing * edge.normals[:, 1] > 0.5) & (boundaries.limbus.distances(edge.points) < -tolerance)
    if boundaries.pupil:
        chosen &= boundaries.pupil.distances(edge.points) > 1.5 * tolerance
    if np.count_nonzero(chosen) * edge.spacing < _LEAST_LENGTH * radius:
        return None
    if _is_dent(edge.where(chosen), boundaries.limbus):
        return None
    # A parabola through a short or ragged stretch can swing back across the visible iris.
    for degree in (2, 1, 0):
        if lid := fit_lid(edge.points[chosen], degree, tolerance=1.5 * tolerance):
            hidden = facing * (edge.points[:, 1] - lid.y(edge.points[:, 0])) > 3 * tolerance
            if hidden.mean() <= _MOST_HIDDEN:
                return lid
    return _ragged_lid(boundaries, facing)


def _is_dent(stretch: Outline, limbus: Ellipse) -> bool:
    """No limbus is a true ellipse. Where it falls short of one it stays about as curved, and runs along it.

    A lid is flatter, or cuts across it. Both are measured where the limbus is the unit circle.
    """
    turn = complex(math.cos(limbus.angle), math.sin(limbus.angle))
    points, normals = ((xy @ (1, 1j)) * turn for xy in (stretch.points - limbus[:2], stretch.normals))
    points = points.real / limbus.major + 1j * points.imag / limbus.minor
    normals = normals.real * limbus.major + 1j * normals.imag * limbus.minor
    arc = fit_circle(np.column_stack([points.real, points.imag]))
    crossing = np.percentile(np.abs(np.angle(normals * points.conj())), 90)
    return arc is not None and 1 / arc.r > _MOST_LID_CURVATURE and bool(crossing < _STEEP_CROSSING)


def _ragged_lid(boundaries: Boundaries, facing: int) -> Lid | None:
    """Where no curve follows the edge, a level line at the mask's end, if that is short of the limbus."""
    limbus = boundaries.limbus
    reach = float(np.max(facing * (boundaries.edge.points[:, 1] - limbus.y)))
    return Lid((limbus.y + facing * reach,)) if reach < limbus.half_extent[1] - tolerance_for(limbus.major) else None
