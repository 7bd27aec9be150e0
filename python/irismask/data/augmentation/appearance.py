"""What differs from eye to eye and from lamp to lamp: the shades of iris and pupil, colour, glints and glasses."""

import cv2
import numpy as np
from numpy.random import Generator

from irismask.data.augmentation.scenes import Picture
from irismask.data.augmentation.views import View
from irismask.data.frames import Size

_SKIN = np.array([1, 0.76, 0.64])
_IRISES = np.array([(0.6, 0.36, 0.22), (0.3, 0.2, 0.15), (0.6, 0.75, 0.9), (0.6, 0.62, 0.42), (0.7, 0.7, 0.7)])


def restyle(rng: Generator, view: View, *, is_real: bool) -> Picture:
    """Rendered eyes vary enough in their shades. The real ones come from a few cameras."""
    image = view.image
    if image.ndim == 3 and rng.random() < 0.3:
        # The red channel is the nearest to near-infrared.
        image = np.ascontiguousarray(image[..., 0]) if rng.random() < 0.6 else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    if is_real and rng.random() < 0.6:
        image = _reshade(rng, image, view)
    if rng.random() < 0.35:
        image = _add_glints(rng, image, view)
    if rng.random() < 0.12:
        image = _add_glasses(rng, image, view)
    return image


def _reshade(rng: Generator, image: Picture, view: View) -> Picture:
    iris: Picture = (view.mask > 127) * np.uint8(255)
    disc = np.zeros_like(iris)
    if outlines := cv2.findContours(iris, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        cv2.fillConvexPoly(disc, cv2.convexHull(np.concatenate(outlines)), (255,))
    # Soft edges, or the mask could be read off the picture.
    softness = max(0.7, view.diameter * rng.uniform(0.01, 0.035))
    if image.ndim == 2 and rng.random() < 0.6:
        pupil = cv2.morphologyEx(disc - (iris & disc), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
        # A pupil without the training camera's lamps in it: black, nearly the iris's shade, or lit from the retina.
        contrast = rng.uniform(1.3, 2) if rng.random() < 0.08 else rng.uniform(0, 0.85)
        shade = np.full_like(image, min(255, round(cv2.mean(image, iris)[0] * contrast)))
        image = _blend(image, shade, pupil, softness * 0.5)
    if image.ndim == 2 and rng.random() < 0.25:
        skin = _SKIN ** rng.uniform(0.3, 1.5)
        colour = _IRISES[rng.integers(len(_IRISES))] * rng.uniform(0.6, 1.2)
        return _blend(cv2.transform(image, skin[:, None]), cv2.transform(image, colour[:, None]), disc, softness)
    return _blend(image, cv2.convertScaleAbs(image, alpha=rng.uniform(0.35, 1.25)), disc, softness)


def _add_glints(rng: Generator, image: Picture, view: View) -> Picture:
    layer = np.zeros_like(view.mask)
    for _ in range(rng.integers(1, 5)):
        centre = view.centre + view.diameter * rng.normal(0, 0.2, 2)
        sides = view.diameter * rng.uniform(0.02, 0.12) * rng.uniform(0.7, 1.4, 2)
        cv2.ellipse(layer, (tuple(centre), tuple(sides), rng.uniform(0, 180)), (rng.uniform(120, 255),), cv2.FILLED)
    return _blend(image, np.full_like(image, 255), layer, max(0.5, view.diameter * rng.uniform(0.003, 0.015)))


def _add_glasses(rng: Generator, image: Picture, view: View) -> Picture:
    size, diameter = Size.of(view.mask), view.diameter
    frame, glare = np.zeros_like(view.mask), np.zeros_like(view.mask)
    centre = view.centre + diameter * rng.normal(0, 0.2, 2)
    lens = (tuple(centre), tuple(diameter * rng.uniform((3, 1.9), (4.6, 3.2))), rng.normal(0, 8))
    cv2.ellipse(frame, lens, (255,), max(1, round(diameter * rng.uniform(0.04, 0.3))))
    for _ in range(rng.integers(1, 4)):
        patch = (tuple(rng.random(2) * size), tuple(diameter * rng.uniform(0.15, 0.9, 2)), rng.uniform(0, 180))
        cv2.ellipse(glare, patch, (rng.uniform(40, 255),), cv2.FILLED)
    # Glare veils the iris, and does not hide it.
    glare = np.where(view.mask > 0, np.minimum(glare, 120), glare)
    image = _blend(image, np.full_like(image, rng.integers(0, 160)), frame, 1)
    return _blend(image, np.full_like(image, 255), glare, rng.uniform(1.5, 5))


def _blend(under: Picture, over: Picture, where: Picture, softness: float) -> Picture:
    weight = cv2.GaussianBlur(where * np.float32(1 / 255), (1 + 2 * round(2.5 * softness),) * 2, softness)
    return cv2.blendLinear(over, under, weight, 1 - weight)
