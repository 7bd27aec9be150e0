"""What differs from eye to eye and from lamp to lamp: the shades of iris and pupil, colour, glints and glasses."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from irismask.data.augmentation.scenes import Picture
from irismask.data.augmentation.views import View
from irismask.data.frames import Size
from irismask.data.labels.labels import Labels
from irismask.maps import Map

_SKIN = np.array([1, 0.76, 0.64])
_IRISES = np.array([(0.6, 0.36, 0.22), (0.3, 0.2, 0.15), (0.6, 0.75, 0.9), (0.6, 0.62, 0.42), (0.7, 0.7, 0.7)])


def restyle(rng: Generator, view: View, *, may_repaint: bool) -> View:
    """Rendered eyes vary enough in their shades. The real ones come from a few cameras."""
    if view.image.ndim == 3 and rng.random() < 0.3:
        # The red channel is the nearest to near-infrared.
        is_red = rng.random() < 0.6
        grey = np.ascontiguousarray(view.image[..., 0]) if is_red else cv2.cvtColor(view.image, cv2.COLOR_RGB2GRAY)
        view = replace(view, image=grey)
    if may_repaint and rng.random() < 0.18:
        view = dilate(rng, view)
    image = _reshade(rng, view) if may_repaint and rng.random() < 0.6 else view.image
    if image.ndim == 2 and rng.random() < 0.06:  # A colour sensor without its infrared filter.
        image = cv2.transform(image, rng.uniform((0.85, 0.55, 0.65), (1, 0.9, 1))[:, None])
    if rng.random() < 0.35:
        image = _add_glints(rng, image, view)
    if rng.random() < 0.12:
        image = _add_glasses(rng, image, view)
    return replace(view, image=image)


def dilate(rng: Generator, view: View) -> View:
    """Paint a pupil of up to nine tenths of the limbus over the iris."""
    labels = Labels(view.labels.planes.copy())
    share, targets = rng.uniform(0.55, 0.9), labels.targets
    centre = (np.array(view.centre) + (1 - share) * view.diameter * rng.normal(0, 0.06, 2)) / 2 - 0.5
    matrix = np.column_stack([share * np.eye(2), (1 - share) * centre])
    disc = cv2.warpAffine(np.ascontiguousarray(targets[..., Map.LIMBUS]), matrix, Size.of(targets))
    taken = np.minimum(disc, targets[..., Map.IRIS])
    pupil: Picture = labels.region(Map.VISIBLE_PUPIL).astype(np.uint8)
    # A frame that cuts the limbus would cut the copy too.
    if not pupil.any() or not labels.weights[..., Map.LIMBUS].all() or _touches_edge(targets[..., Map.LIMBUS]):
        return view
    targets[..., Map.PUPIL] = np.maximum(targets[..., Map.PUPIL], disc)
    targets[..., Map.VISIBLE_PUPIL] += np.minimum(taken, 255 - targets[..., Map.VISIBLE_PUPIL])
    targets[..., Map.IRIS] -= taken
    shade = np.percentile(view.image[::2, ::2][pupil > 0], 30, axis=0) * rng.uniform(0.3, 1)
    view = replace(view, labels=labels)
    paint = np.broadcast_to(shade.astype(np.uint8), view.image.shape).copy()
    return replace(view, image=_blend(view.image, paint, _sharp(view.shape_of(Map.VISIBLE_PUPIL)), rng.uniform(0.4, 1)))


def _touches_edge(plane: Picture) -> bool:
    return bool(plane[[0, -1]].any() or plane[:, [0, -1]].any())


def _sharp(shape: Picture) -> Picture:
    return cv2.addWeighted(shape, 2, shape, 0, -127)


def _reshade(rng: Generator, view: View) -> Picture:
    image, disc = view.image, _sharp(view.shape_of(Map.IRIS, Map.VISIBLE_PUPIL))
    # Soft edges, or the mask could be read off the picture.
    softness = max(0.7, view.diameter * rng.uniform(0.01, 0.035))
    pupil = _sharp(view.shape_of(Map.VISIBLE_PUPIL))
    if image.ndim == 2 and rng.random() < 0.6:
        # A pupil without the training camera's lamps in it: black, nearly the iris's shade, or lit from the retina.
        contrast = rng.uniform(1.3, 3) if rng.random() < 0.14 else rng.uniform(0, 0.85)
        iris_shade = cv2.mean(image, (view.shape_of(Map.IRIS) > 127).astype(np.uint8))[0]
        image = _blend(image, np.full_like(image, min(255, round(iris_shade * contrast))), pupil, softness * 0.5)
    if image.ndim == 2 and rng.random() < 0.25:
        skin = _SKIN ** rng.uniform(0.3, 1.5)
        colour = _IRISES[rng.integers(len(_IRISES))] * rng.uniform(0.6, 1.2)
        image = _blend(cv2.transform(image, skin[:, None]), cv2.transform(image, colour[:, None]), disc, softness)
    else:
        image = _blend(image, cv2.convertScaleAbs(image, alpha=rng.uniform(0.35, 1.25)), disc, softness)
    if image.ndim == 3 and rng.random() < 0.12:  # Red eye.
        red = rng.uniform(90, 255) * rng.uniform((1, 0.1, 0.1), (1, 0.55, 0.4))
        image = _blend(image, np.broadcast_to(red.astype(np.uint8), image.shape).copy(), pupil, softness * 0.5)
    return image


def _add_glints(rng: Generator, image: Picture, view: View) -> Picture:
    layer = np.zeros_like(view.inside)
    for _ in range(rng.integers(1, 5)):
        centre = view.centre + view.diameter * rng.normal(0, 0.2, 2)
        sides = view.diameter * rng.uniform(0.02, 0.12) * rng.uniform(0.7, 1.4, 2)
        cv2.ellipse(layer, (tuple(centre), tuple(sides), rng.uniform(0, 180)), (rng.uniform(120, 255),), cv2.FILLED)
    return _blend(image, np.full_like(image, 255), layer, max(0.5, view.diameter * rng.uniform(0.003, 0.015)))


def _add_glasses(rng: Generator, image: Picture, view: View) -> Picture:
    size, diameter = Size.of(image), view.diameter
    frame, glare = np.zeros_like(view.inside), np.zeros_like(view.inside)
    centre = view.centre + diameter * rng.normal(0, 0.2, 2)
    lens = (tuple(centre), tuple(diameter * rng.uniform((3, 1.9), (4.6, 3.2))), rng.normal(0, 8))
    cv2.ellipse(frame, lens, (255,), max(1, round(diameter * rng.uniform(0.04, 0.3))))
    for _ in range(rng.integers(1, 4)):
        patch = (tuple(rng.random(2) * size), tuple(diameter * rng.uniform(0.15, 0.9, 2)), rng.uniform(0, 180))
        cv2.ellipse(glare, patch, (rng.uniform(40, 255),), cv2.FILLED)
    # Glare veils the iris, and does not hide it.
    glare = np.where(view.shape_of(Map.IRIS, Map.VISIBLE_PUPIL) > 0, np.minimum(glare, 120), glare)
    image = _blend(image, np.full_like(image, rng.integers(0, 160)), frame, 1)
    return _blend(image, np.full_like(image, 255), glare, rng.uniform(1.5, 5))


def _blend(under: Picture, over: Picture, where: Picture, softness: float) -> Picture:
    weight = cv2.GaussianBlur(where * np.float32(1 / 255), (1 + 2 * round(2.5 * softness),) * 2, softness)
    return cv2.blendLinear(over, under, weight, 1 - weight)
