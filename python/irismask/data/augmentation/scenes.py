"""A picture that views are cut from, with the place of its iris."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from irismask.data.datasets import Sample

Picture = NDArray[Any]  # uint8, which OpenCV's stubs lose track of

_LONGEST_SIDE = 800
_BYTES_KEPT = 2_000_000_000


@dataclass(frozen=True)
class Scene:
    image: Picture
    mask: Picture
    """255 is iris."""
    centre: tuple[float, float]
    diameter: float
    """A picture without an iris has a likely centre and diameter, so that it is framed as an eye would be."""

    @classmethod
    def of(cls, image: Picture, iris: NDArray[np.bool_] | None = None) -> "Scene":
        mask: Picture = np.zeros(image.shape[:2], np.uint8) if iris is None else iris * np.uint8(255)
        if (scale := _LONGEST_SIDE / max(mask.shape)) < 1:
            image, mask = (cv2.resize(x, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA) for x in (image, mask))
        left, top, width, height = cv2.boundingRect(mask)
        if not width:
            return cls(image, mask, (mask.shape[1] / 2, mask.shape[0] / 2), min(mask.shape) / 3)
        return cls(image, mask, (left + width / 2, top + height / 2), max(width, height))


def with_closed_lids(rng: Generator, scene: Scene) -> Scene:
    """Cut the eye's opening out, and draw the lids together over it."""
    _, top, _, height = cv2.boundingRect(scene.mask)
    grid: NDArray[Any] = np.indices(scene.mask.shape, np.float32)
    rows, columns = grid[0], grid[1]
    middle, across = top + height / 2, (columns - scene.centre[0]) / scene.diameter
    seam = middle + height * (0.25 - rng.uniform(0.05, 0.3) * across**2)
    half_opening = (height / 2 + 2) * np.clip(1.15 - 0.6 * across**2, 0, 1.02)
    stretch = rng.uniform(0.4, 1)
    source_rows = middle + np.sign(rows - seam) * half_opening + (rows - seam) * stretch
    image = cv2.remap(
        scene.image, columns, source_rows.astype(np.float32), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
    )
    lash_line = np.abs(rows - seam) < scene.diameter * rng.uniform(0.01, 0.04) * (1.3 - np.abs(across))
    image[lash_line] //= int(rng.integers(1, 5))
    return replace(scene, image=image, mask=np.zeros_like(scene.mask))


def kept_scenes(samples: Sequence[Sample]) -> Callable[[Sample], Scene]:
    """Reads a sample's scene, and keeps as many as fit into a fixed amount of memory."""

    def read(sample: Sample) -> Scene:
        return Scene.of(*sample.read())

    some = [read(sample) for sample in samples[:: len(samples) // 16 + 1]]
    return lru_cache(_BYTES_KEPT * len(some) // sum(scene.image.nbytes + scene.mask.nbytes for scene in some))(read)
