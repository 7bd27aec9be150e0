"""Haindl and Krupička's method for colour images. An approximation: only an outline was at hand."""

from collections.abc import Iterator

import cv2
import numpy as np

from irismask.classical.circles import Match, best_anywhere, daugman, radial_mean
from irismask.classical.contours import best_path, in_sectors
from irismask.classical.frame import Frame, Iris, Span
from irismask.classical.reflections import bright_spots, inpaint
from irismask.classical.regions import Mask, Pixels, annulus, below, deviating, erode, parts_touching
from irismask.geometry.fitting import fit_lid
from irismask.geometry.polar import sample
from irismask.geometry.shapes import Circle, Lid, full_turn

_ANGLES = full_turn(72)
_RIGHT, _LEFT = (-65, 25), (155, 245)
_SIDES = _ANGLES[in_sectors(_ANGLES, _RIGHT, _LEFT)]
_EARLIER_NEIGHBOURS = (0, -1), (-1, -1), (-1, 0), (-1, 1)

# Slopes of the logarithm of the brightness, per pixel.
_STEEPEST_EDGE = 0.02
_CLEAR_LIMBUS, _CLEAR_INFRARED_LIMBUS = 0.016, 0.005


def segment(frame: Frame) -> Iris | None:
    # The logarithm makes an edge in a dim picture count as much as in a bright one.
    shade = np.log(inpaint(frame.grey, bright_spots(frame.grey), grow=7).astype(np.float32) + 40)

    limbus = _limbus(shade, frame)
    pupil_radii = frame.inside(limbus, 0.22, 0.55)
    if pupil_radii.empty:
        return None
    pupil = _pupil(shade, limbus, pupil_radii)
    mask = annulus(shade.shape, pupil, limbus)

    if upper_lid := _upper_lid(shade, limbus):
        mask &= below(shade.shape, upper_lid)
    mask &= ~_lower_lid(frame.grey, mask, pupil)

    clean = mask & ~deviating(frame.grey, mask, 2.5)
    if not clean.any():
        return None
    errors = _prediction_errors(np.atleast_3d(frame.image), mask, clean)
    return Iris(pupil, limbus, mask & ~_above_running_mean(errors, mask, times=3))


def _limbus(shade: Pixels, frame: Frame) -> Circle:
    def refine(near: Circle, reach: float, radii: Span, blur: float) -> Match:
        return daugman(shade, near[:2], reach * near.r, radii, _SIDES, sigma=blur * near.r, cap=_STEEPEST_EDGE)

    rough = best_anywhere(shade, frame.iris, least_radius=14, score=_limbus_scores)
    circle = refine(rough, 0.12, frame.iris.nearest(0.88 * rough.r, 1.12 * rough.r), blur=0.04).circle
    # In a light iris the strongest circle is the pupil's, and another clear one lies around it.
    wider = frame.iris.within(1.5 * circle.r, 4.5 * circle.r)
    if frame.pupil.admits(circle.r) and not wider.empty:
        around = refine(circle, 0.2, wider, blur=0.08)
        if around.score > (_CLEAR_LIMBUS if frame.image.ndim == 3 else _CLEAR_INFRARED_LIMBUS):
            return around.circle
    return circle


def _limbus_scores(small: Pixels, radii: Pixels) -> Iterator[Pixels]:
    """Daugman's operator at every pixel: the derivative of a circle's mean is the mean of its outward gradients."""
    dx, dy = cv2.Sobel(small, -1, 1, 0, scale=1 / 8), cv2.Sobel(small, -1, 0, 1, scale=1 / 8)
    saturation = np.sqrt(dx * dx + dy * dy) + 0.03
    dx, dy = dx / saturation, dy / saturation
    for radius in radii:
        right, left = radial_mean(dx, dy, radius, _RIGHT), radial_mean(dx, dy, radius, _LEFT)
        # The weaker side counts twice, since hair and shadows give an edge on one side only.
        yield right + left + np.minimum(right, left)


def _pupil(shade: Pixels, limbus: Circle, radii: Span) -> Circle:
    """Darker than the iris, or brighter where the retina reflects a flash."""
    reach, blur = 0.1 * limbus.r, 0.04 * limbus.r
    dark, bright = (
        daugman(each, limbus[:2], reach, radii, _ANGLES, sigma=blur, cap=_STEEPEST_EDGE) for each in (shade, -shade)
    )
    return max(dark, bright).circle


def _upper_lid(shade: Pixels, limbus: Circle) -> Lid | None:
    """A cubic through the strongest path of horizontal edges across the top of the iris."""
    x = limbus.x + limbus.r * np.linspace(-1, 1, 41)
    y = limbus.y - limbus.r * np.arange(0.3, 1.15, 0.025)
    rise = np.gradient(sample(cv2.GaussianBlur(shade, (0, 0), 0.03 * limbus.r), *np.meshgrid(x, y)), axis=0)
    path = best_path(np.maximum(rise, -0.5 * rise), closed=False)
    return fit_lid(np.column_stack([x, y[path]]), degree=3)


def _lower_lid(grey: Pixels, mask: Mask, pupil: Circle) -> Mask:
    """What lies below the pupil, is unlike the iris beside it, and reaches the mask's border."""
    rows = np.arange(len(grey))[:, None]
    beside_pupil = erode(mask, 7) & (np.abs(rows - pupil.y) <= pupil.r)
    unlike = deviating(cv2.blur(grey, (5, 5)), beside_pupil, 2.5) & mask & (rows > pupil.y + pupil.r)
    return parts_touching(unlike, mask & ~erode(mask, 3))


def _prediction_errors(channels: Pixels, mask: Mask, clean: Mask) -> Pixels:
    """A causal Markov model, fitted to the clean iris, predicts each pixel from all channels of four earlier ones."""
    y, x = np.nonzero(mask)
    padded = np.pad(channels, ((1, 1), (1, 1), (0, 0)), mode="edge")
    neighbours = [padded[y + 1 + down, x + 1 + right] for down, right in _EARLIER_NEIGHBOURS]
    earlier, own = np.hstack([*neighbours, np.ones((len(y), 1))]), channels[y, x].astype(np.float64)
    known, wanted = earlier[clean[y, x]], own[clean[y, x]]
    weights = np.linalg.lstsq(known.T @ known, known.T @ wanted, rcond=None)[0]
    errors = np.zeros(mask.shape, np.float32)
    errors[y, x] = np.abs(own - earlier @ weights).mean(axis=1)
    return errors


def _above_running_mean(errors: Pixels, mask: Mask, times: float) -> Mask:
    window = 41, 41
    running = cv2.blur(errors, window) / np.maximum(cv2.blur(mask.astype(np.float32), window), 1e-3)
    # An error of one grey level is only rounding.
    return np.asarray(cv2.blur(errors, (3, 3)) > times * np.maximum(running, 1))
