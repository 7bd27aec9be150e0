"""Masks of shapes, and selections of their connected parts."""

from collections.abc import Callable
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from irismask.geometry.shapes import Circle, Lid

Pixels = NDArray[Any]  # numpy's and OpenCV's stubs lose track of the element type.
Mask = NDArray[np.bool_]


class Parts(NamedTuple):
    """The sizes of a mask's connected parts, with one element for each part."""

    width: Pixels
    height: Pixels
    area: Pixels


def disc(shape: tuple[int, ...], circle: Circle) -> Mask:
    rows, columns = np.arange(shape[0], dtype=np.float32)[:, None], np.arange(shape[1], dtype=np.float32)
    return np.asarray((columns - circle.x) ** 2 <= circle.r**2 - (rows - circle.y) ** 2)


def annulus(shape: tuple[int, ...], pupil: Circle, limbus: Circle) -> Mask:
    return disc(shape, limbus) & ~disc(shape, pupil)


def below(shape: tuple[int, ...], lid: Lid) -> Mask:
    return np.asarray(np.arange(shape[0])[:, None] > lid.y(np.arange(shape[1])))


def round_kernel(diameter: int) -> Pixels:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (diameter, diameter))


def dilate(mask: Mask, diameter: int) -> Mask:
    return np.asarray(cv2.dilate(mask.view(np.uint8), round_kernel(diameter)) > 0)


def erode(mask: Mask, diameter: int) -> Mask:
    return ~dilate(~mask, diameter)


def keep_parts(mask: Mask, wanted: Callable[[Parts], Mask]) -> Mask:
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    kept = wanted(Parts(stats[:, cv2.CC_STAT_WIDTH], stats[:, cv2.CC_STAT_HEIGHT], stats[:, cv2.CC_STAT_AREA]))
    return np.asarray(kept.take(np.asarray(labels, np.int32)) & mask)


def parts_touching(mask: Mask, seeds: Mask) -> Mask:
    count, labelled = cv2.connectedComponents(mask.view(np.uint8))
    labels = np.asarray(labelled, np.int32)
    touched = np.zeros(count, np.bool_)
    touched[labels[seeds & mask]] = True
    return np.asarray(touched.take(labels))


def deviating(image: Pixels, reference: Mask, deviations: float) -> Mask:
    """The pixels that are more than so many standard deviations from the mean of the reference, if there is one."""
    if not reference.any():
        return np.zeros_like(reference)
    mean, deviation = float(image[reference].mean()), max(float(image[reference].std()), 1.0)
    return np.asarray((image < mean - deviations * deviation) | (image > mean + deviations * deviation))
