"""The maps that follow from each kind of ground truth. Distances are in radii of the shape at hand."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from irismask.data.frames import Size
from irismask.data.labels.labels import Labels, Region
from irismask.geometry.boundaries import find_boundaries
from irismask.geometry.regions import convex_hull, in_radii
from irismask.geometry.shapes import Ellipse, Floats
from irismask.maps import Map

_GUESSED = 0.3
"""The weight of what is inferred, such as the part of a fitted disc that a lid hides."""
_LEAST_AGREEMENT = 0.88
"""The overlap of a mask with the ring that was fitted to it, below which the fit is not believed."""
_WIDEST_OPENING = 3.6
_RAYS = 72
_LEAST_ROUNDNESS = 0.72
"""A region's share of the circle around it."""


class Classes(NamedTuple):
    """What a mask of several classes shows besides the iris."""

    sclera: Region
    pupil: Region


def from_iris(iris: Region, classes: Classes | None = None, limbus: Ellipse | None = None) -> Labels:
    """The discs are fits to the mask, but for a `limbus` that is given. Only `classes` show the whole opening."""
    size = Size.of(iris)
    if not iris.any():
        labels = Labels.without_eye(size)
        labels.draw(Map.OPENING, False, weight=0)  # An iris may have rolled out of an open eye.
        return labels
    labels, hull = Labels.unknown(size), convex_hull(iris)
    labels.draw(Map.IRIS, iris)
    found = find_boundaries(iris)
    assert found
    from_limbus = in_radii(found.limbus, *size)
    pupil = in_radii(found.pupil, *size) <= 1 if found.pupil else np.zeros_like(iris)
    ring = (from_limbus <= 1) & ~pupil & hull
    is_believed = found.pupil and np.count_nonzero(ring & iris) > _LEAST_AGREEMENT * np.count_nonzero(ring | iris)
    visible_pupil = hull & ~iris & (in_radii(found.pupil, *size) < 1.15 if found.pupil else False)
    if classes and classes.pupil.any():
        visible_pupil = classes.pupil
    visible = iris | visible_pupil
    if is_believed:
        for which, disc in ((Map.LIMBUS, from_limbus <= 1), (Map.PUPIL, pupil)):
            labels.draw(which, disc)
            labels.draw(which, disc, ~_grown(visible, 0.1 * found.limbus.major) & (from_limbus < 1.3), _GUESSED)
        labels.draw(Map.VISIBLE_PUPIL, visible_pupil)
    else:
        # It may be a mask of several eyes, so nothing is said near any part of it.
        outside = ~_grown(hull, 0.8 * found.limbus.major)
        for which in (Map.LIMBUS, Map.PUPIL, Map.VISIBLE_PUPIL):
            labels.draw(which, False, outside)
    labels.draw(Map.LIMBUS, True, visible)
    for which in (Map.PUPIL, Map.VISIBLE_PUPIL):
        labels.draw(which, False, iris)
    if limbus:
        labels.draw(Map.LIMBUS, in_radii(limbus, *size) <= 1)
    if classes:
        labels.draw(Map.VISIBLE_PUPIL, visible_pupil)
        labels.draw(Map.OPENING, _filled(visible | classes.sclera))
    elif is_believed:
        _infer_opening(labels, visible, found.limbus, from_limbus)
    labels.draw(Map.OPENING, True, visible)
    return labels


def from_visible_pupil(pupil: Region) -> Labels:
    """Such masks are drawn a little small, so a thin band around them is left open."""
    labels = Labels.unknown(Size.of(pupil))
    if not pupil.any():
        labels.draw(Map.VISIBLE_PUPIL, False)
        return labels
    radius = math.sqrt(np.count_nonzero(pupil) / math.pi)
    distance = _distances(pupil) / radius
    is_told = pupil | (distance > max(0.1, 1 / radius))
    labels.draw(Map.VISIBLE_PUPIL, pupil, is_told)
    labels.draw(Map.PUPIL, pupil, pupil | (distance > 0.8))
    if _is_whole_disc(pupil):
        labels.draw(Map.PUPIL, pupil, is_told)
        for which in (Map.IRIS, Map.OPENING):
            labels.draw(which, True, is_told & (distance < 0.45), _GUESSED)
    labels.draw(Map.LIMBUS, True, distance < 0.5)
    labels.draw(Map.OPENING, True, pupil)
    labels.draw(Map.IRIS, False, pupil)
    return labels


def _is_whole_disc(region: Region) -> bool:
    """Whether it is nearly round, as it would not be if a lid cut it."""
    points = cv2.findNonZero(region.astype(np.uint8))
    return bool(len(points) > _LEAST_ROUNDNESS * math.pi * (cv2.minEnclosingCircle(points)[1] + 0.5) ** 2)


def from_ellipses(size: Size, limbus: Ellipse, pupil: Ellipse) -> Labels:
    """Loose outlines that ignore the lids. The lids are taken to leave a level band through the pupil open."""
    labels, from_limbus, from_pupil = Labels.unknown(size), in_radii(limbus, *size), in_radii(pupil, *size)
    outside, no_pupil = from_limbus > 1.08, from_pupil > 1.35
    rows = np.abs(np.arange(size.height)[:, None] - limbus.y - 0.1 * limbus.minor) / limbus.minor
    band = (rows < 0.25) & (from_limbus < 0.85)
    labels.draw(Map.LIMBUS, ~outside, outside | (from_limbus < 0.92))
    labels.draw(Map.IRIS, band, outside | (band & no_pupil))
    labels.draw(Map.OPENING, band, band | (from_limbus > _WIDEST_OPENING) | (rows > 1.7))
    for which in (Map.PUPIL, Map.VISIBLE_PUPIL):
        labels.draw(which, False, no_pupil)
        labels.draw(which, True, band & (from_pupil < 0.6), _GUESSED)
    labels.draw(Map.IRIS, False, from_pupil < 0.6, _GUESSED)
    return labels


def find_classes(classes: NDArray[np.uint8], iris: Region) -> Classes | None:
    """The background fills the border, the pupil lies within the iris, and the sclera is the one class that is left."""
    if not iris.any():
        return None
    border = np.concatenate([classes[0], classes[-1], classes[:, 0], classes[:, -1]])
    hull, areas = convex_hull(iris), np.bincount(classes[~iris], minlength=256)
    areas[np.bincount(border).argmax()] = 0
    is_outside = np.bincount(classes[hull & ~iris], minlength=256) < 0.5 * areas
    found = np.flatnonzero(is_outside & (areas > 0.05 * np.count_nonzero(iris)))
    if len(found) != 1:
        return None
    sclera = np.asarray(classes == found[0])
    if np.count_nonzero(sclera & _grown(iris, 2)) < 0.3 * math.sqrt(np.count_nonzero(iris)):
        return None
    within = areas * ~is_outside
    return Classes(sclera, np.asarray(classes == within.argmax()) & bool(within.any()))


def _infer_opening(labels: Labels, visible: Region, limbus: Ellipse, from_limbus: Floats) -> None:
    """The opening is convex, so a ray from its middle that meets a lid within the limbus never comes back into it."""
    rows, columns = np.nonzero(visible)
    right = np.arange(visible.shape[1], dtype=np.float32) - np.float32(columns.mean())
    down = np.arange(visible.shape[0], dtype=np.float32)[:, None] - np.float32(rows.mean())
    rays = (np.arctan2(down, right) * np.float32(_RAYS / (2 * math.pi)) + _RAYS).astype(np.intp) % _RAYS
    rim = (from_limbus > 0.88) & (from_limbus < 0.94)
    shown, hidden = (np.bincount(rays[rim & part], minlength=_RAYS) > 0 for part in (visible, ~visible))
    labels.draw(Map.OPENING, False, (from_limbus < 0.94) | (from_limbus > _WIDEST_OPENING) | (hidden & ~shown)[rays])
    is_beside = (shown & ~hidden)[rays] & (np.abs(down) < 0.2 * limbus.minor) & (from_limbus < 1.2)
    labels.draw(Map.OPENING, True, is_beside, _GUESSED)


def _distances(region: Region) -> Floats:
    return np.asarray(cv2.distanceTransform((~region).astype(np.uint8), cv2.DIST_L2, 3), np.float32)


def _grown(region: Region, by: float) -> Region:
    return _distances(region) <= by


def _filled(region: Region) -> Region:
    outlines = cv2.findContours(region.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return np.asarray(cv2.drawContours(np.zeros(region.shape, np.uint8), outlines, -1, (1,), cv2.FILLED) > 0)
