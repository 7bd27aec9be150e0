"""Where a camera stands: how large the iris is, where, how turned, and where the frame ends."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from irismask.data.augmentation.scenes import Picture, Scene, shrink_planes
from irismask.data.frames import Size
from irismask.data.labels.labels import Labels, label_size
from irismask.maps import Map

# The iris's diameter, as a share of the net's shorter side.
_CLOSE, _FILLING, _FAR, _OVERFLOWING = (0.42, 0.8), (0.8, 1.15), (0.07, 0.45), (1.15, 2.4)


@dataclass(frozen=True)
class View:
    image: Picture
    labels: Labels
    """At half the image's size."""
    inside: Picture
    """255 where the camera's frame is. The rest is padding."""
    centre: tuple[float, float]
    diameter: float

    @property
    def is_small_part(self) -> bool:
        return cv2.countNonZero(self.inside) < 0.75 * self.inside.size

    def shape_of(self, *maps: Map) -> Picture:
        """These maps together, from 0 to 255 at the image's size."""
        total: Picture = np.minimum(sum(self.labels.targets[..., which].astype(np.uint16) for which in maps), 255)
        return cv2.resize(total.astype(np.uint8), Size.of(self.image))

    def framed_labels(self) -> Labels:
        """Nothing is visible beyond the frame, but the whole discs go on."""
        labels, outside = Labels(self.labels.planes.copy()), self.inside[::2, ::2] == 0
        for which in (Map.VISIBLE_PUPIL, Map.OPENING, Map.IRIS):
            labels.draw(which, False, outside)
        return labels


def whole(rng: Generator, scene: Scene, size: Size) -> View:
    """Nearly what a first pass sees."""
    own = Size.of(scene.image)
    scale = min(size.width / own.width, size.height / own.height) * rng.uniform(0.88, 1.1)
    linear = _turned(rng, rng.normal(0, 0.07)) * scale
    offset = linear @ (np.array(scene.centre) - np.array(own) / 2)
    return _warp(scene, size, linear, np.array(size) / 2 + offset + rng.normal(0, 0.03, 2) * size)


def anywhere(rng: Generator, scene: Scene, size: Size) -> View:
    has_surroundings = scene.diameter < 0.5 * min(Size.of(scene.image))
    if rng.random() < (0.4 if has_surroundings else 0.18):
        share, place = math.exp(rng.uniform(*np.log(_FAR))), rng.uniform(0.12, 0.88, 2)
    else:
        chance = rng.random()
        share = rng.uniform(*(_OVERFLOWING if chance < 0.025 else _FILLING if chance < 0.12 else _CLOSE))
        place = rng.uniform(0.1, 0.9, 2) if rng.random() < 0.15 else rng.normal(0.5, 0.05, 2)
    return _warp(scene, size, _posed(rng) * share * min(size) / scene.diameter, place * size)


def beside(rng: Generator, scene: Scene, size: Size) -> View:
    """Skin, lashes and brows, with the iris mostly out of the frame."""
    diameter, direction = rng.uniform(0.6, 1.6) * min(size), rng.normal(0, 1, 2)
    place = np.array(size) / 2 + direction / np.abs(direction).max() * (np.array(size) / 2 + 0.55 * diameter)
    return _warp(scene, size, _posed(rng) * diameter / scene.diameter, place)


def filling(rng: Generator, scene: Scene, size: Size) -> Picture:
    """A random part of the scene, at the net's size."""
    own = Size.of(scene.image)
    width, height = (int(side * rng.uniform(0.3, 1)) for side in own)
    left, top = rng.integers(own.width - width + 1), rng.integers(own.height - height + 1)
    return cv2.resize(scene.image[top : top + height, left : left + width], size)


def set_into(rng: Generator, view: View, backdrop: Picture) -> View:
    """Give a close-up the surroundings that it lacks, in its own shade and with no seam."""
    if backdrop.ndim == 3:
        backdrop = cv2.cvtColor(backdrop, cv2.COLOR_RGB2GRAY)
    reach = max(3, round(0.3 * view.diameter))
    core = cv2.erode(view.inside, np.ones((reach, reach), np.uint8))
    weight = np.maximum(cv2.blur(core, (reach, reach)), view.shape_of(Map.IRIS, Map.OPENING)) * np.float32(1 / 255)
    shades = cv2.mean(view.image, view.inside - core)[: 3 if view.image.ndim == 3 else 1]
    gain = rng.uniform(0.75, 1.1) / max(float(backdrop.mean()), 8)
    shaded = cv2.merge([cv2.convertScaleAbs(backdrop, alpha=shade * gain) for shade in shades])
    image = cv2.blendLinear(view.image, shaded, weight, 1 - weight)
    return replace(view, image=image, inside=np.full_like(view.inside, 255))


def paired(view: View) -> View:
    """The eye twice, as two cameras side by side would give it."""
    width = Size.of(view.labels.planes).width
    if view.diameter > 0.9 * width:
        return view
    start = int(np.clip(view.centre[0] / 2 - width / 4, 0, width - width // 2))
    cells = start + np.arange(width) % (width // 2)
    columns = np.minimum((2 * cells[:, None] + (0, 1)).ravel(), view.inside.shape[1] - 1)[: view.inside.shape[1]]
    inside = view.inside.take(columns, axis=1)
    if not inside.any():
        return view
    labels, centre = Labels(view.labels.planes.take(cells, axis=1)), (view.centre[0] - 2 * start, view.centre[1])
    return View(view.image.take(columns, axis=1), labels, inside, centre, view.diameter)


def cut_frame(rng: Generator, view: View) -> View:
    """Another aspect ratio, a crop near the frame's edge, a frame that cuts through the iris, or one within it."""
    if rng.random() < 0.6:
        return view
    inside = view.inside.copy()

    def cut(axis: int, reaches: NDArray[np.float64]) -> None:
        lines, middle = (inside if axis else inside.T), view.centre[axis]
        lines[: max(round(middle - reaches[0]), 0)] = lines[max(round(middle + reaches[1]), 0) :] = 0

    chance = rng.random()
    if chance < 0.06:
        reach = rng.uniform(0.25, 0.6) * view.diameter
        for axis in (0, 1):
            cut(axis, reach * rng.uniform(0.85, 1.15, 2))
    elif chance < 0.46:
        cut(int(rng.integers(2)), rng.permutation([max(inside.shape), rng.uniform(-0.1, 0.4) * view.diameter]))
    else:
        axis = int(rng.random() < 0.6)
        cut(axis, rng.uniform(0.3 * view.diameter, max(0.5 * inside.shape[1 - axis], 0.6 * view.diameter), 2))
    return replace(view, inside=inside) if inside.any() else view


def _posed(rng: Generator) -> NDArray[np.float64]:
    chance = rng.random()
    if chance < 0.6:
        angle = rng.normal(0, 0.12)
    elif chance < 0.76:
        angle = rng.uniform(-0.8, 0.8)
    else:  # A camera that is mounted on its side, or anyhow.
        angle = rng.integers(1, 4) * math.pi / 2 + rng.normal(0, 0.35)
    if rng.random() < 0.62:
        return _turned(rng, angle)
    axis = rng.normal(0, 0.5) if rng.random() < 0.55 else rng.uniform(0, math.pi)
    along = np.array([math.cos(axis), math.sin(axis)])
    return np.asarray(_turned(rng, angle) @ (np.eye(2) - rng.uniform(0, 0.48) * np.outer(along, along)))


def _turned(rng: Generator, angle: float) -> NDArray[np.float64]:
    mirror, cos, sin = (1 if rng.random() < 0.5 else -1), math.cos(angle), math.sin(angle)
    return np.array([[cos * mirror, -sin], [sin * mirror, cos]])


def _warp(scene: Scene, size: Size, linear: NDArray[np.float64], place: NDArray[np.float64]) -> View:
    """Put the iris's centre at `place`. Coordinates count from a pixel's corner, so that scaling shifts nothing."""
    scale = float(np.linalg.norm(linear, 2))
    corners = (np.array([(0, 0), (size.width, 0), (0, size.height), size]) - place) @ np.linalg.inv(linear).T
    limits = np.array(Size.of(scene.image))
    start = np.clip(corners.min(0) + scene.centre - 2, 0, limits - 1).astype(int)
    end = np.clip(corners.max(0) + scene.centre + 3, start + 1, limits).astype(int)
    # Warping alone would alias, so the part in view is first shrunk by area, as it is when predicting.
    shrunk = np.maximum(np.rint((end - start) * min(scale, 1)), 1).astype(int)
    window = np.s_[start[1] : end[1], start[0] : end[0]]
    image = cv2.resize(scene.image[window], shrunk, interpolation=cv2.INTER_AREA)
    matrix = _matrix(linear * ((end - start) / shrunk), place + linear @ (start - scene.centre))
    inside = cv2.warpAffine(np.full(image.shape[:2], 255, np.uint8), matrix, size, flags=cv2.INTER_NEAREST)
    labels = _warp_labels(scene, label_size(size), linear / 2, place / 2)
    # Where a disc goes on beyond the scene is unknown.
    for which in (Map.LIMBUS, Map.PUPIL):
        labels.draw(which, False, (inside[::2, ::2] == 0) & (labels.targets[..., which] > 0), weight=0)
    image = cv2.warpAffine(image, matrix, size, borderMode=cv2.BORDER_REPLICATE)
    return View(image, labels, inside, (place[0], place[1]), scene.diameter * scale)


def _warp_labels(scene: Scene, size: Size, linear: NDArray[np.float64], place: NDArray[np.float64]) -> Labels:
    planes = scene.labels.planes
    step = int(np.clip(1 / (scene.cell * np.linalg.norm(linear, 2)) + 0.3, 1, min(6, *planes.shape[:2])))
    matrix = _matrix(linear * scene.cell * step, place + linear @ np.subtract(scene.origin, scene.centre))
    return Labels(cv2.warpAffine(shrink_planes(planes, step), matrix, size, borderMode=cv2.BORDER_REPLICATE))


def _matrix(linear: NDArray[np.float64], corner: NDArray[np.float64]) -> NDArray[np.float64]:
    """For OpenCV, which counts from a pixel's centre. The source's corner goes to `corner`."""
    return np.column_stack([linear, corner + linear.sum(1) / 2 - 0.5])
