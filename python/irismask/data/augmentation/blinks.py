"""Real eyes with their lids drawn down, part of the way or all of it."""

from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from irismask.data.augmentation.scenes import Scene
from irismask.data.frames import Size
from irismask.data.labels.labels import Labels
from irismask.maps import Map

_LEAST_SLIT = 0.09
"""In iris diameters."""


def with_lowered_lid(rng: Generator, scene: Scene) -> Scene:
    """Slide the upper lid and its lashes down over the eye. What stays of the iris may be a slit without a pupil."""
    if scene.upper_lid is None:
        return scene
    size, labels = Size.of(scene.image), Labels(scene.labels.planes.copy())
    _, bottom = _visible_rows(scene)
    middle = int(np.clip(scene.centre[0], 0, size.width - 1))
    travel = (bottom - scene.upper_lid[middle] - _LEAST_SLIT * scene.diameter) * rng.uniform(0.25, 1)
    if travel < 1:
        return scene
    columns, rows = np.arange(size.width, dtype=np.float32), np.arange(size.height, dtype=np.float32)[:, None]
    across = (columns - scene.centre[0]) / (scene.diameter * rng.uniform(1, 1.8))
    drop = np.asarray(travel * np.clip(1 - across**2, 0, 1), np.float32)
    edge = scene.upper_lid + drop
    # The skin stretches, so that the top of the picture stays where it is.
    source = rows - drop * np.clip(rows / np.maximum(edge - 0.25 * scene.diameter, 1), 0, 1)
    lid = cv2.remap(
        scene.image, np.tile(columns, (size.height, 1)), source.astype(np.float32), cv2.INTER_LINEAR,
        borderMode=cv2.BORDER_REPLICATE,
    )  # fmt: skip
    softness = max(1, scene.diameter * rng.uniform(0.01, 0.04))
    cover = np.asarray(np.clip((edge - rows) / softness + 0.5, 0, 1), np.float32)

    x, y = (
        start + (np.arange(side) + 0.5) * scene.cell
        for start, side in zip(scene.origin, Size.of(labels.planes), strict=True)
    )
    shown = np.clip((y[:, None] - np.interp(x, columns + 0.5, edge)) / scene.cell, 0, 1)
    for which in (Map.VISIBLE_PUPIL, Map.OPENING, Map.IRIS):
        labels.targets[..., which] = labels.targets[..., which] * shown
    labels.draw(Map.OPENING, False, shown == 0)
    return replace(scene, image=cv2.blendLinear(lid, scene.image, cover, 1 - cover), labels=labels)


def with_closed_lids(rng: Generator, scene: Scene) -> Scene:
    """Cut the eye's opening out, and draw the lids together over it."""
    if not scene.is_whole or not scene.labels.region(Map.IRIS).any():
        return scene
    top, bottom = _visible_rows(scene)
    height = bottom - top
    grid: NDArray[Any] = np.indices(scene.image.shape[:2], np.float32)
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
    labels = Labels.without_eye(Size(1, 1))
    labels.draw(Map.OPENING, False, weight=0)  # Some sclera may be left at the corners.
    return replace(scene, image=image, labels=labels, is_whole=False)


def _visible_rows(scene: Scene) -> tuple[float, float]:
    _, top, _, height = cv2.boundingRect(scene.labels.region(Map.IRIS).astype(np.uint8))
    return scene.origin[1] + top * scene.cell, scene.origin[1] + (top + height) * scene.cell
