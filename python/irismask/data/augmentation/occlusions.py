"""The lash net's training records. No set labels lashes, so they are drawn over irises that have none."""

import math
from collections import Counter
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from irismask.data.augmentation import optics
from irismask.data.augmentation.clean_irises import RADIUS, SIDE, CleanIris, clean_iris, rendered_clean_iris
from irismask.data.augmentation.occluders import Occluded, occlude
from irismask.data.augmentation.scenes import Picture
from irismask.data.augmentation.stock import Stock
from irismask.data.datasets import Sample
from irismask.data.frames import Size
from irismask.data.lash_input import IRIS_SHARE, OCCLUDED, UNLABELLED, USABLE, to_lash_blob

_RENDERED_SHARE, _RENDERED_EYES = 0.17, 400
_BYTES_OF_AN_IRIS = 6 * SIDE**2


class Occlusions:
    def __init__(self, samples: Sequence[Sample], size: Size, batch_size: int, seed: int) -> None:
        self._size, self._batch_size, self._seed = size, batch_size, seed
        counts = Counter(sample.part for sample in samples)
        weights = np.array([counts[sample.part] ** -0.25 for sample in samples])
        self._thresholds = np.cumsum(weights / weights.sum())[:-1]
        self._real = Stock(len(samples), lambda n: clean_iris(*samples[n].read()), lambda _: _BYTES_OF_AN_IRIS)
        self._rendered = Stock(_RENDERED_EYES, rendered_clean_iris, lambda _: _BYTES_OF_AN_IRIS)
        self.stocks = self._real, self._rendered

    def __call__(self, number: int) -> NDArray[np.uint8]:
        rng = np.random.default_rng([self._seed, number])
        return np.stack([self._record(rng) for _ in range(self._batch_size)])

    def _record(self, rng: Generator) -> NDArray[np.uint8]:
        real = rng.random() > _RENDERED_SHARE and self._real[int(np.searchsorted(self._thresholds, rng.random()))]
        clean = real or self._rendered[int(rng.integers(_RENDERED_EYES))]
        occluded = occlude(rng, clean)
        mask = _predicted_mask(rng, clean, occluded)
        matrix = _pose(rng, self._size)
        image = cv2.warpAffine(occluded.image, matrix, self._size, borderMode=cv2.BORDER_REPLICATE)
        mask = cv2.warpAffine(mask, matrix, self._size)
        labels = cv2.warpAffine(_labels(clean, occluded), matrix, self._size, flags=cv2.INTER_NEAREST)
        image = _photograph(rng, image)
        if rng.random() < 0.12:
            _cut_by_frame(rng, image, mask)
        labels[mask < 128] = UNLABELLED
        return np.concatenate([to_lash_blob(np.asarray(image, np.uint8), np.asarray(mask, np.uint8)), labels[None]])


def _predicted_mask(rng: Generator, clean: CleanIris, occluded: Occluded) -> Picture:
    """A segmenter's mask, which may stray into the pupil, the sclera and the lid."""
    smooth = cv2.GaussianBlur(clean.iris, (0, 0), 2)
    ring = np.roll(smooth, rng.integers(-1, 2, 2).tolist(), (0, 1)) > rng.uniform(45, 190)
    return (ring & (occluded.below_lid > rng.triangular(-10, -1, 4))) * np.uint8(255)


def _labels(clean: CleanIris, occluded: Occluded) -> Picture:
    """Where the limbus and the lower lid lie is left to the segmenter."""
    labels = np.full((SIDE, SIDE), UNLABELLED, np.uint8)
    labels[clean.iris > clean.doubtful] = USABLE
    labels[occluded.hidden | (clean.pupil > 0)] = OCCLUDED
    return labels


def _pose(rng: Generator, size: Size) -> NDArray[np.float64]:
    """From the clean iris to the crop: turned, mirrored, foreshortened, and framed by a limbus that is a little off."""

    def turn(angle: float) -> NDArray[np.float64]:
        return np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])

    angle = rng.normal(0, 0.15) if rng.random() < 0.7 else rng.uniform(-math.pi, math.pi)
    axis, narrowing = rng.uniform(0, math.pi), rng.uniform(0.55, 1) if rng.random() < 0.2 else 1
    linear = turn(angle + axis) @ np.diag([narrowing, 1]) @ turn(-axis) @ np.diag([rng.choice([-1, 1]), 1])
    linear *= rng.uniform(0.9, 1.08) * IRIS_SHARE * min(size) / (2 * RADIUS)
    centre = np.array(size) * rng.normal(0.5, 0.02, 2)
    return np.column_stack([linear, centre - linear.sum(axis=1) * SIDE / 2])


def _photograph(rng: Generator, image: Picture) -> Picture:
    if rng.random() < 0.35:
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.5, 1.3))
    if rng.random() < 0.35:
        return optics.vary_tone(rng, image, strength=0.6)
    # Told of a smaller iris, the camera blurs less: lashes that cannot be seen teach nothing.
    return optics.photograph(rng, image, diameter=rng.uniform(20, 70))


def _cut_by_frame(rng: Generator, image: Picture, mask: Picture) -> None:
    """Beyond the frame, a crop repeats the last pixels and has no iris."""
    turns = int(rng.integers(4))
    image, mask = np.rot90(image, turns), np.rot90(mask, turns)
    edge = int(len(mask) * rng.uniform(0.05, 0.5))
    image[:edge], mask[:edge] = image[edge], 0
