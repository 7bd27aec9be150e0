"""Where a camera stands: how large the iris is, where, how turned, and where the frame ends."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from irismask.data.augmentation.scenes import Picture, Scene
from irismask.data.frames import Size

# The iris's diameter, as a share of the net's shorter side.
_CLOSE, _FILLING, _FAR = (0.42, 0.8), (0.8, 1.15), (0.07, 0.45)


@dataclass(frozen=True)
class View:
    image: Picture
    mask: Picture
    inside: Picture
    """255 where the camera's frame is. The rest is padding."""
    centre: tuple[float, float]
    diameter: float

    @property
    def is_small_part(self) -> bool:
        return cv2.countNonZero(self.inside) < 0.75 * self.inside.size


def whole(rng: Generator, scene: Scene, size: Size) -> View:
    """Nearly what a first pass sees."""
    own = Size.of(scene.mask)
    scale = min(size.width / own.width, size.height / own.height) * rng.uniform(0.88, 1.1)
    linear = _turned(rng, rng.normal(0, 0.07)) * scale
    offset = linear @ (np.array(scene.centre) - np.array(own) / 2)
    return _warp(scene, size, linear, np.array(size) / 2 + offset + rng.normal(0, 0.03, 2) * size)


def anywhere(rng: Generator, scene: Scene, size: Size) -> View:
    has_surroundings = scene.diameter < 0.5 * min(scene.mask.shape)
    if rng.random() < (0.4 if has_surroundings else 0.18):
        share, place = math.exp(rng.uniform(*np.log(_FAR))), rng.uniform(0.12, 0.88, 2)
    else:
        share = rng.uniform(*(_FILLING if rng.random() < 0.1 else _CLOSE))
        place = rng.uniform(0.1, 0.9, 2) if rng.random() < 0.15 else rng.normal(0.5, 0.05, 2)
    return _warp(scene, size, _posed(rng) * share * min(size) / scene.diameter, place * size)


def beside(rng: Generator, scene: Scene, size: Size) -> View:
    """Skin, lashes and brows, with the iris mostly out of the frame."""
    diameter, direction = rng.uniform(0.6, 1.6) * min(size), rng.normal(0, 1, 2)
    place = np.array(size) / 2 + direction / np.abs(direction).max() * (np.array(size) / 2 + 0.55 * diameter)
    return _warp(scene, size, _posed(rng) * diameter / scene.diameter, place)


def filling(rng: Generator, scene: Scene, size: Size) -> Picture:
    """A random part of the scene, at the net's size."""
    own = Size.of(scene.mask)
    width, height = (int(side * rng.uniform(0.3, 1)) for side in own)
    left, top = rng.integers(own.width - width + 1), rng.integers(own.height - height + 1)
    return cv2.resize(scene.image[top : top + height, left : left + width], size)


def set_into(rng: Generator, view: View, backdrop: Picture) -> View:
    """Give a close-up the surroundings that it lacks, in its own shade and with no seam."""
    if backdrop.ndim == 3:
        backdrop = cv2.cvtColor(backdrop, cv2.COLOR_RGB2GRAY)
    reach = max(3, round(0.3 * view.diameter))
    core = cv2.erode(view.inside, np.ones((reach, reach), np.uint8))
    weight = np.maximum(cv2.blur(core, (reach, reach)), view.mask) * np.float32(1 / 255)
    shades = cv2.mean(view.image, view.inside - core)[: 3 if view.image.ndim == 3 else 1]
    gain = rng.uniform(0.75, 1.1) / max(float(backdrop.mean()), 8)
    shaded = cv2.merge([cv2.convertScaleAbs(backdrop, alpha=shade * gain) for shade in shades])
    image = cv2.blendLinear(view.image, shaded, weight, 1 - weight)
    return replace(view, image=image, inside=np.full_like(view.inside, 255))


def cut_frame(rng: Generator, view: View) -> View:
    """Another aspect ratio, or a second pass near the frame's edge."""
    if rng.random() < 0.65:
        return view
    inside = view.inside.copy()
    axis = int(rng.random() < 0.6)
    lines, middle = (inside if axis else inside.T), view.centre[axis]
    before, after = rng.uniform(0.3 * view.diameter, max(0.5 * len(lines), 0.6 * view.diameter), 2)
    lines[: max(round(middle - before), 0)] = lines[max(round(middle + after), 0) :] = 0
    return replace(view, inside=inside) if inside.any() else view


def _posed(rng: Generator) -> NDArray[np.float64]:
    chance = rng.random()
    limit = 0.8 if chance < 0.95 else 3.2
    angle = rng.normal(0, 0.12) if chance < 0.75 else rng.uniform(-limit, limit)
    if rng.random() < 0.65:
        return _turned(rng, angle)
    axis = rng.normal(0, 0.5) if rng.random() < 0.6 else rng.uniform(0, math.pi)
    along = np.array([math.cos(axis), math.sin(axis)])
    return np.asarray(_turned(rng, angle) @ (np.eye(2) - rng.uniform(0, 0.45) * np.outer(along, along)))


def _turned(rng: Generator, angle: float) -> NDArray[np.float64]:
    mirror, cos, sin = (1 if rng.random() < 0.5 else -1), math.cos(angle), math.sin(angle)
    return np.array([[cos * mirror, -sin], [sin * mirror, cos]])


def _warp(scene: Scene, size: Size, linear: NDArray[np.float64], place: NDArray[np.float64]) -> View:
    """Put the iris's centre at `place`. Coordinates count from a pixel's corner, so that scaling shifts nothing."""
    scale = float(np.linalg.norm(linear, 2))
    corners = (np.array([(0, 0), (size.width, 0), (0, size.height), size]) - place) @ np.linalg.inv(linear).T
    limits = np.array(Size.of(scene.mask))
    start = np.clip(corners.min(0) + scene.centre - 2, 0, limits - 1).astype(int)
    end = np.clip(corners.max(0) + scene.centre + 3, start + 1, limits).astype(int)
    # Warping alone would alias, so the part in view is first shrunk by area, as it is when predicting.
    shrunk = np.maximum(np.rint((end - start) * min(scale, 1)), 1).astype(int)
    window = np.s_[start[1] : end[1], start[0] : end[0]]
    image, mask = (cv2.resize(x[window], shrunk, interpolation=cv2.INTER_AREA) for x in (scene.image, scene.mask))
    stretch = linear * ((end - start) / shrunk)
    matrix = np.column_stack([stretch, place + linear @ (start - scene.centre) + stretch.sum(1) / 2 - 0.5])
    return View(
        image=cv2.warpAffine(image, matrix, size, borderMode=cv2.BORDER_REPLICATE),
        mask=cv2.warpAffine(mask, matrix, size, borderMode=cv2.BORDER_REPLICATE),
        inside=cv2.warpAffine(np.full_like(mask, 255), matrix, size, flags=cv2.INTER_NEAREST),
        centre=(place[0], place[1]),
        diameter=scene.diameter * scale,
    )
