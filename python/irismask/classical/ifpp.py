"""USIT's Ifpp: iterative Fourier-series pulling and pushing. Re-implemented from a description."""

import math

import cv2
import numpy as np

from irismask.classical.centres import gradient_centre
from irismask.classical.contours import Contour, Rays, between, energy_along, keep_harmonics, outward_gabor
from irismask.classical.frame import Frame, Iris
from irismask.classical.reflections import blobs, inpaint
from irismask.classical.regions import Pixels

_ANGLES = 512
_MOST_PULLS = 20


def segment(frame: Frame) -> Iris | None:
    brightest = frame.grey > min(float(np.percentile(frame.grey[::2, ::2], 85)), 254)
    grey = inpaint(frame.grey, blobs(brightest, 1, 2000), grow=7)
    centre = gradient_centre(grey, cells=100)
    if centre is None:
        return None

    rays = _rays(centre, frame)
    unwrapped = rays.unwrap(grey)
    tilts = (0, math.pi / 16, -math.pi / 16)
    edges = np.max([outward_gabor(unwrapped, (29, 109), sigma=2, aspect=0.1, tilt=tilt) for tilt in tilts], axis=0)
    contours = _three_contours(edges, rays, frame)
    if contours is None:
        return None
    roundness = 1 / (1 + contours.std(axis=1))
    merit = (_shares(roundness) + 4 * _shares(energy_along(edges, contours))) * (0.5, 1, 2)
    centre = _pull_and_push(rays.contour(contours[merit.argmax()]))

    rays = _rays(centre, frame)
    edges = outward_gabor(rays.unwrap(grey), (29, 29), sigma=6, aspect=1)
    contours = _three_contours(edges, rays, frame)
    if contours is None:
        return None
    energy = energy_along(edges, contours)
    two_best = np.argsort(_shares(contours.mean(axis=1)) + 4 * _shares(energy))[1:]
    weaker, stronger = contours[two_best[np.argsort(energy[two_best])]]
    return _pair_with_shifted_copy(stronger, weaker, edges, rays, frame)


def _rays(centre: tuple[float, float], frame: Frame) -> Rays:
    rays = Rays.to_farthest_corner(centre, frame.grey.shape, _ANGLES)
    return Rays(centre, rays.radii[: np.searchsorted(rays.radii, frame.iris.high) + 15], rays.angles)


def _shares(values: Pixels) -> Pixels:
    values = np.maximum(values, 0)
    return np.asarray(values / max(values.sum(), 1e-9))


def _three_contours(edges: Pixels, rays: Rays, frame: Frame) -> Pixels | None:
    """The rows of three contours, from the inside out, through the three strongest peaks of each direction."""
    is_peak = (edges >= cv2.dilate(edges, np.ones((15, 1), np.uint8))) & (edges > 1)
    peaks = np.where(is_peak & (rays.radii >= frame.pupil.low)[:, None], edges, 0)
    columns = np.arange(edges.shape[1])
    found = []
    for _ in range(3):
        rows = peaks.argmax(axis=0)
        found.append(np.array([rows, columns, peaks[rows, columns]]))
        peaks[rows, columns] = 0
    row, column, strength = np.hstack(found)
    row, column = row[strength > 0], column[strength > 0]
    if not row.size:
        return None
    groups = _three_means(row)
    contours = []
    for group in range(3):
        # The first peak that was found in a direction is its strongest.
        known, strongest = np.unique(column[groups == group], return_index=True)
        if not known.size:
            return None
        rows = np.interp(columns, known, row[groups == group][strongest], period=len(columns))
        contours.append(keep_harmonics(rows, 3))
    return np.array(contours)


def _three_means(values: Pixels) -> Pixels:
    """Each value's group, numbered from the lowest."""
    means = np.percentile(values, [100 / 6, 50, 500 / 6])
    for _ in range(15):
        groups = np.searchsorted((means[:-1] + means[1:]) / 2, values)
        counts = np.bincount(groups, minlength=3)
        means = np.where(counts, np.bincount(groups, values, 3) / np.maximum(counts, 1), means)
    return np.asarray(groups)


def _pull_and_push(contour: Contour) -> tuple[float, float]:
    """Move the centre to the centroid of the contour, resampled at even angles from it, until it rests."""
    points, (x, y) = contour.points, contour.centre
    for _ in range(_MOST_PULLS):
        right, up = points[:, 0] - x, y - points[:, 1]
        radii = np.interp(contour.angles, np.arctan2(up, right), np.hypot(right, up), period=2 * math.pi)
        before, (x, y) = (x, y), map(float, Contour((x, y), radii, contour.angles).points.mean(axis=0))
        if math.dist(before, (x, y)) <= 0.1:
            break
    return x, y


def _pair_with_shifted_copy(stronger: Pixels, weaker: Pixels, edges: Pixels, rays: Rays, frame: Frame) -> Iris | None:
    """Replace the weaker contour with the stronger, shifted towards it as far as gives the most energy."""
    kept = rays.contour(stronger)
    radius, row_height = float(kept.radii.mean()), float(rays.radii[1])
    is_pupil = frame.pupil.admits(radius) and (weaker.mean() > stronger.mean() or not frame.iris.admits(radius))
    radii = frame.around(kept.circle, 1.4, math.inf) if is_pupil else frame.inside(kept.circle, 0, 1 / 1.4)
    if radii.empty:
        return None
    copies = stronger + (radii.steps(row_height)[:, None] - radius) / row_height
    shifted = rays.contour(copies[energy_along(edges, copies).argmax()])
    return between(kept, shifted, frame.grey.shape) if is_pupil else between(shifted, kept, frame.grey.shape)
