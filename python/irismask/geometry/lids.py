"""The eyelids' edges: what bounds a mask where neither the limbus nor the pupil does."""

from typing import NamedTuple

import numpy as np

from irismask.geometry.boundaries import Boundaries
from irismask.geometry.fitting import fit_lid
from irismask.geometry.search import tolerance_for
from irismask.geometry.shapes import Lid

_UP, _DOWN = -1, 1
_LEAST_LENGTH = 0.25  # In limbus radii.
_MOST_HIDDEN = 0.04  # Of the mask's edge.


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
    # A parabola through a short or ragged stretch can swing back across the visible iris.
    for degree in (2, 1, 0):
        if lid := fit_lid(edge.points[chosen], degree, tolerance=1.5 * tolerance):
            hidden = facing * (edge.points[:, 1] - lid.y(edge.points[:, 0])) > 3 * tolerance
            if hidden.mean() <= _MOST_HIDDEN:
                return lid
    return _ragged_lid(boundaries, facing)


def _ragged_lid(boundaries: Boundaries, facing: int) -> Lid | None:
    """Where no curve follows the edge, a level line at the mask's end, if that is short of the limbus."""
    limbus = boundaries.limbus
    reach = float(np.max(facing * (boundaries.edge.points[:, 1] - limbus.y)))
    return Lid((limbus.y + facing * reach,)) if reach < limbus.half_extent[1] - tolerance_for(limbus.major) else None
