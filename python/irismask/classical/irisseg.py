"""IrisSeg: coarse to fine, with filters that adapt to the pupil. An approximation: only an outline was at hand."""

import math

import cv2
import numpy as np

from irismask.classical.circles import Match, daugman
from irismask.classical.contours import Rays, energy_along, in_sectors
from irismask.classical.frame import Frame, Iris, Span
from irismask.classical.reflections import bright_spots, inpaint
from irismask.classical.regions import Pixels, annulus, below, deviating, round_kernel
from irismask.geometry.fitting import fit_circle_robustly
from irismask.geometry.polar import sample
from irismask.geometry.shapes import Circle, Lid, full_turn

_ANGLES = full_turn(120)
_SIDES = _ANGLES[in_sectors(_ANGLES, (-45, 25), (155, 225))]
_STEEPEST_EDGE = 8.0  # Grey levels a pixel. A steeper edge counts for no more.

# Eyelids are looked for on a grid in iris radii, from the limbus's centre: across the eye, and towards the lid.
_STEP = 0.02
_ACROSS = np.linspace(-1, 1, 41)
_TOWARDS_LID = np.arange(-0.4, 1.5, _STEP)
_APEXES, _TILTS, _BENDS = np.arange(0.1, 1.3, _STEP), np.linspace(-0.3, 0.3, 11), np.linspace(0.12, 0.5, 7)
_UP, _DOWN = -1, 1


def segment(frame: Frame) -> Iris | None:
    grey = inpaint(frame.grey, bright_spots(frame.grey), grow=7)

    blob = _pupil_blob(grey, frame.pupil)
    if blob is None:
        return None
    pupil = _refine_radially(grey, blob, frame.pupil)

    limbus_radii = frame.around(pupil, 1.3, 5)
    if limbus_radii.empty:
        return None
    smooth = _without_lashes(grey)
    rough = _rough_limbus(smooth, pupil, limbus_radii)
    near = limbus_radii.nearest(0.9 * rough.r, 1.1 * rough.r)
    limbus = daugman(smooth, rough[:2], 0.1 * rough.r, near, _SIDES, sigma=0.025 * rough.r, cap=_STEEPEST_EDGE).circle

    ring = annulus(grey.shape, pupil, limbus)
    upper, lower = (_eyelid(smooth, pupil, limbus, side) for side in (_UP, _DOWN))
    mask = ring & below(grey.shape, upper) & ~below(grey.shape, lower)
    return Iris(pupil, limbus, mask & ~deviating(frame.grey, mask, 2.5))


def _pupil_blob(grey: Pixels, radii: Span) -> Circle | None:
    """Raise a dark threshold step by step, and keep the blob that is roundest, darkest and most contrasted."""
    smooth = cv2.medianBlur(grey, 5)
    matches = []
    for threshold in np.unique(np.percentile(smooth[::2, ::2], (0.5, 1, 2, 3, 4, 6, 8, 10, 13, 16, 20)).round()):
        # Opening parts the pupil from the lashes that hang over it.
        dark = cv2.morphologyEx((smooth <= threshold).view(np.uint8), cv2.MORPH_OPEN, round_kernel(5))
        outlines, _ = cv2.findContours(dark, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
        for outline in sorted(outlines, key=cv2.contourArea, reverse=True)[:3]:
            area = cv2.contourArea(outline)
            circle = fit_circle_robustly(outline, 2, radii=(0.9 * radii.low, 1.1 * radii.high), trials=96)
            if circle and area > radii.low**2:
                roundness = min(area / (math.pi * circle.r**2), math.pi * circle.r**2 / area)
                inside, outside = Rays(circle[:2], circle.r + np.array([-3, 4]), _ANGLES).unwrap(smooth).astype(float)
                contrast = np.mean(np.clip((outside - inside) / (outside + 20), 0, 0.5))
                darkness = 1 - inside.mean() / 255
                # Size lets a pupil that a lid cuts win over a round clump of lashes.
                matches.append(Match(math.sqrt(roundness) * contrast * darkness * circle.r**0.3, circle))
    return max(matches).circle if matches else None


def _outward_rise(image: Pixels, rays: Rays, sigma: float) -> Pixels:
    blurred = cv2.GaussianBlur(rays.unwrap(image).astype(np.float32), (3, 0), sigmaX=1, sigmaY=sigma)
    return cv2.Sobel(blurred, -1, 0, 1, ksize=1, scale=0.5)


def _refine_radially(grey: Pixels, blob: Circle, radii: Span) -> Circle:
    rays = Rays(blob[:2], Span(0.75 * blob.r, 1.25 * blob.r + 2).steps(), _ANGLES)
    edge = rays.contour(_outward_rise(grey, rays, sigma=1).argmax(axis=0))
    return fit_circle_robustly(edge.points, 2, radii=radii) or blob


def _without_lashes(grey: Pixels) -> Pixels:
    return cv2.medianBlur(cv2.morphologyEx(grey, cv2.MORPH_CLOSE, np.ones((1, 3), np.uint8)), 5)


def _rough_limbus(smooth: Pixels, pupil: Circle, radii: Span) -> Circle:
    """The strongest pair of edges in the right and the left sector whose distances from the pupil nearly agree."""
    distances = Span(0.9 * radii.low, 1.1 * radii.high).steps()
    rise = _outward_rise(smooth, Rays(pupil[:2], distances, _SIDES), sigma=max(2.0, 0.08 * pupil.r))
    rise = np.clip(rise, -_STEEPEST_EDGE, _STEEPEST_EDGE)
    right, left = rise[:, np.cos(_SIDES) > 0].mean(axis=1), rise[:, np.cos(_SIDES) < 0].mean(axis=1)
    radius, shift = (distances[:, None] + distances) / 2, (distances[:, None] - distances) / 2
    # Longer arcs count for more, which favours the limbus over the collarette.
    strength = np.where(np.abs(shift) <= 0.12 * radius, (right[:, None] + left) * np.sqrt(radius), -np.inf)
    best = strength.argmax()
    return Circle(pupil.x + float(shift.flat[best]), pupil.y, radii.clamp(float(radius.flat[best])))


def _eyelid(smooth: Pixels, pupil: Circle, limbus: Circle, side: int) -> Lid:
    """The parabola on one side of the pupil with the most edge along it and the least iris beyond it."""
    evidence = _lid_evidence(smooth, pupil, limbus, side)
    apex, tilt, bend = (each.reshape(-1, 1) for each in np.meshgrid(_APEXES, _TILTS, _BENDS))
    parabolas = apex + tilt * _ACROSS - bend * _ACROSS**2
    best = parabolas[energy_along(evidence, (parabolas - _TOWARDS_LID[0]) / _STEP).argmax()]
    # The steepest point lies on the lid's margin, a little beyond where the iris ends.
    y = limbus.y + side * limbus.r * (best - _STEP)
    return Lid(tuple(np.polyfit(limbus.x + limbus.r * _ACROSS, y, 2)))


def _lid_evidence(smooth: Pixels, pupil: Circle, limbus: Circle, side: int) -> Pixels:
    """For each point of the grid, how much speaks for a lid's edge passing through it."""
    x, y = np.meshgrid(limbus.x + limbus.r * _ACROSS, limbus.y + side * limbus.r * _TOWARDS_LID)
    shade = np.log(cv2.GaussianBlur(smooth, (0, 0), 0.015 * limbus.r).astype(np.float32) + 60)
    iris = Rays(pupil[:2], np.linspace(1.1 * pupil.r, 0.9 * limbus.r, 12), _SIDES).unwrap(shade)
    typical = np.median(iris)
    deviation = (sample(shade, x, y) - typical) / (np.median(np.abs(iris - typical)) + 0.01)
    in_image = (y >= 0) & (y < len(smooth))
    usable = in_image & (np.hypot(x - pupil.x, y - pupil.y) > pupil.r + 0.06 * limbus.r)

    # Lashes often make the upper lid darker than the iris, but seldom the lower one.
    rise = np.gradient(deviation, axis=0)
    edge = np.minimum(np.maximum(rise, -rise if side == _UP else -0.3 * rise) / 1.2, 1) * usable
    edge[~in_image] = 0.3  # A lid that is out of the picture is likelier than a faint one in it.

    in_limbus = np.hypot(_ACROSS, _TOWARDS_LID[:, None]) < 0.95
    unlike_iris = (np.minimum(np.abs(deviation) / 4, 1) - 0.5) * (usable & in_limbus)
    return np.asarray(edge + 1.5 * _STEP * np.cumsum(unlike_iris[::-1], axis=0)[::-1])
