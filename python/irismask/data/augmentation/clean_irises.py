"""Irises without lashes: the lower half of an eye, which lashes seldom reach, with its mirror image on top."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from irismask.data.augmentation.scenes import Picture
from irismask.data.frames import Size
from irismask.data.images import to_grey
from irismask.data.rendered.anatomy import draw_pose
from irismask.data.rendered.fields import to_image
from irismask.data.rendered.looks import draw_lighting, draw_varied_person
from irismask.data.rendered.painting import paint_eye
from irismask.geometry.boundaries import find_boundaries

SIDE, RADIUS = 176, 64
"""Of the square picture, and of the iris in its middle."""

_LEAST_OPENING = 0.45
"""In iris radii from the pupil's centre to either lid. The lashes of a narrower eye reach its lower half."""
_RENDERED_SIZE = Size(250, 200)
_COLOUR_SHARE = 0.75


@dataclass(frozen=True)
class CleanIris:
    """In each mask, 255 is what it names."""

    image: Picture
    iris: Picture
    pupil: Picture
    doubtful: Picture
    """Spots that may be reflections of the camera's own lamps."""


def clean_iris(image: NDArray[np.uint8], mask: NDArray[np.bool_]) -> CleanIris | None:
    """None for an eye that is too narrow, or whose mask shows no pupil."""
    found = find_boundaries(mask)
    if found is None or found.pupil is None:
        return None
    _, top, _, height = cv2.boundingRect(mask.astype(np.uint8))
    axis, radius = found.pupil.y, found.limbus.major
    if min(axis - top, top + height - axis) < _LEAST_OPENING * radius:
        return None
    offsets = (np.arange(SIDE, dtype=np.float32) - (SIDE - 1) / 2) * (radius / RADIUS)
    x, y = np.meshgrid(found.limbus.x + offsets, axis + np.abs(offsets))
    if radius > 1.5 * RADIUS:
        image = np.asarray(cv2.GaussianBlur(image, (0, 0), 0.4 * radius / RADIUS), np.uint8)
    mirrored = cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    iris = cv2.remap(mask * np.uint8(255), x, y, cv2.INTER_LINEAR) > 127
    if not iris.any():
        return None
    pupil = ~iris & (np.hypot(x - found.pupil.x, y - axis) < found.pupil.major + 0.03 * radius)
    return CleanIris(mirrored, iris * np.uint8(255), pupil * np.uint8(255), _bright_spots(mirrored, iris))


def rendered_clean_iris(seed: int) -> CleanIris:
    """Rendered eyes bring the colours that near-infrared sets lack."""
    rng = np.random.default_rng([5, seed])
    while True:
        person = draw_varied_person(rng, rng.random() < _COLOUR_SHARE)
        person = replace(person, lash_length=0.15, lash_haze=0)
        lighting = replace(draw_lighting(rng, person), lamps=False, windows=0)
        scene, mask = paint_eye(rng, person, draw_pose(rng, person, _RENDERED_SIZE), lighting, _RENDERED_SIZE)
        if found := clean_iris(to_image(scene), mask):
            return replace(found, doubtful=np.zeros_like(found.doubtful))


def _bright_spots(image: Picture, iris: NDArray[np.bool_]) -> Picture:
    grey = to_grey(image)
    usual = float(np.median(grey[iris]))
    spots = grey > min(1.8 * usual + 10, max(235, 1.2 * usual))
    return cv2.dilate(spots * np.uint8(255), np.ones((5, 5), np.uint8))
