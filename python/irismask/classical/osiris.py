"""OSIRIS 4.1: Viterbi contours in unwrapped rings. Re-implemented from a description."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from irismask.classical.circles import best_anywhere, disc_mean, radial_mean
from irismask.classical.contours import Contour, Rays, best_path, between, in_sectors
from irismask.classical.frame import Frame, Iris, Span
from irismask.classical.reflections import bright_spots, fill_bright_holes, inpaint
from irismask.classical.regions import Mask, Pixels, deviating, dilate, disc, erode, parts_touching
from irismask.geometry.shapes import Circle

_SWEEPS = 100
_FAINT_GRADIENT = 40  # Sobel's response to a step of 10 grey levels. Fainter ones count in proportion.


def segment(frame: Frame) -> Iris | None:
    # Filling holes alone leaves the dark middle of a ring of lamps, which looks like a small pupil.
    unlit = inpaint(frame.grey, bright_spots(frame.grey), grow=7)
    rough_pupil = best_anywhere(fill_bright_holes(unlit), frame.pupil, least_radius=5.5, score=_pupil_scores)

    grey = _fill_holes_around(unlit, rough_pupil)
    near_pupil = frame.pupil.nearest(rough_pupil.r - 20, rough_pupil.r + 20)
    pupil_edge = _trace(grey, rough_pupil, near_pupil, _angles(rough_pupil.r))
    pupil = _trace(grey, rough_pupil, near_pupil, _angles(rough_pupil.r / 2, 2, (45, 135))).circle

    limbus_radii = frame.around(pupil, 1 / 0.7, 5)
    if limbus_radii.empty:
        return None
    limbus = _trace(grey, pupil, limbus_radii, _angles(limbus_radii.low, 3, (0, 180), (225, 315))).circle
    if not frame.iris.admits(limbus.r) or limbus.r <= pupil.r:
        return None

    allowed = dilate(disc(grey.shape, limbus), 21) & ~_grown_upwards(pupil_edge.interior(grey.shape))
    near_limbus = Span(max(limbus.r - 50, pupil.r), min(limbus.r + 20, 1.1 * frame.iris.high))
    fine_edge = _trace(grey, pupil, near_limbus, _angles(limbus.r), allowed)
    mask = between(pupil_edge, fine_edge, grey.shape).mask

    return Iris(pupil, limbus, mask & ~_noise(frame.grey, mask, pupil))


def _pupil_scores(small: Pixels, radii: Pixels) -> Iterator[Pixels]:
    """How well the gradients point away from the centre, plus how dark the disc is."""
    dx, dy = cv2.Sobel(small, cv2.CV_32F, 1, 0), cv2.Sobel(small, cv2.CV_32F, 0, 1)
    length = np.maximum(np.sqrt(dx * dx + dy * dy), _FAINT_GRADIENT)
    dx, dy = dx / length, dy / length
    for radius in radii:
        yield radial_mean(dx, dy, radius) + 1 - disc_mean(small, radius) / 255


def _fill_holes_around(grey: Pixels, pupil: Circle) -> Pixels:
    reach = 1.25 * pupil.r
    box = tuple(slice(max(0, round(middle - reach)), round(middle + reach) + 1) for middle in (pupil.y, pupil.x))
    filled = grey.copy()
    filled[box] = fill_bright_holes(grey[box])
    return filled


def _angles(radius: float, stride: int = 1, *thinned: tuple[float, float]) -> Pixels:
    """Directions 2 px apart at this radius. In the thinned sectors, where the lids are, only each `stride`-th."""
    angles = np.arange(0, 2 * math.pi, 2 / max(radius, 4))
    return np.asarray(angles[~in_sectors(angles, *thinned) | (np.arange(len(angles)) % stride == 0)])


def _trace(grey: Pixels, around: Circle, radii: Span, angles: Pixels, allowed: Mask | None = None) -> Contour:
    rays = Rays(around[:2], radii.steps(), angles)
    edges = np.maximum(cv2.Sobel(_smooth(rays.unwrap(grey)), -1, 0, 1), 0)
    if allowed is not None:
        edges *= rays.unwrap(allowed)
    return rays.contour(best_path(edges, closed=True))


def _smooth(unwrapped: Pixels) -> Pixels:
    """Anisotropic smoothing: a neighbour counts for less the more it differs, so that edges stay sharp."""
    rows, columns = unwrapped.shape
    # With an odd width, the two colours of the checkerboard are the even and the odd elements.
    padded = np.pad(unwrapped.astype(np.float32), ((2, 2), (2, 3 - columns % 2)), mode="edge")
    half, flat = padded.shape[1] // 2, padded.ravel()
    even, odd = flat[::2].copy(), flat[1::2].copy()
    first, count = half + 1, len(odd) - 2 * half - 2
    for _ in range(_SWEEPS):
        for colour, other, left in ((even, odd, first - 1), (odd, even, first)):
            own = colour[first : first + count]
            neighbours = np.array([other[left + move : left + move + count] for move in (0, 1, -half, half + 1)])
            weights = np.minimum(own, neighbours) / np.maximum(np.abs(own - neighbours), 1)
            own[:] = (own + (weights * neighbours).sum(axis=0)) / (1 + weights.sum(axis=0))
    flat[::2], flat[1::2] = even, odd
    return np.asarray(padded[2 : 2 + rows, 2 : 2 + columns])


def _grown_upwards(pupil: Mask) -> Mask:
    """By 10 px sideways and 19 px upwards, which keeps the limbus's contour off the pupil's edge."""
    return np.asarray(cv2.dilate(pupil.view(np.uint8), np.ones((20, 21), np.uint8), anchor=(10, 0)) > 0)


def _noise(grey: Pixels, mask: Mask, pupil: Circle) -> Mask:
    """Lashes, lids and reflections: regions unlike the iris beside the pupil's lower half that touch the border."""
    rows = np.arange(len(grey))[:, None]
    safe = erode(mask & (rows >= pupil.y) & (rows <= pupil.y + pupil.r), 11)
    return parts_touching(deviating(grey, safe, 2.35) & mask, mask & ~erode(mask, 3))
