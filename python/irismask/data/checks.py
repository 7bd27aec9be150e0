"""Whether ground truth is what it is taken for."""

import warnings
from collections.abc import Callable, Iterable
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from irismask.data.frames import Size
from irismask.data.images import to_grey
from irismask.errors import IrisMaskError, IrisMaskWarning

_CLEARLY_BETTER = 1.2
# How a mask that was drawn on the stored pixels would have to be turned, by EXIF tag.
_TURNS: dict[int, Callable[[NDArray[np.bool_]], NDArray[np.bool_]]] = {
    2: np.fliplr,
    3: np.flip,
    4: np.flipud,
    5: np.transpose,
    6: lambda mask: np.rot90(mask, -1),
    7: lambda mask: np.flip(mask).T,
    8: np.rot90,
}


def require_fit(mask: NDArray[np.bool_], image: NDArray[np.uint8], orientation: int, paths: tuple[Path, Path]) -> None:
    """Some tools show a photograph as its EXIF tag turns it, and others as it is stored."""
    if orientation == 1 and Size.of(mask) == Size.of(image):
        return
    turned = _TURNS[orientation](mask) if orientation > 1 else mask
    fits, fits_turned = (Size.of(each) == Size.of(image) for each in (mask, turned))
    if fits_turned and not (
        fits and (_are_alike(mask, turned) or _edge(mask, image) > _CLEARLY_BETTER * _edge(turned, image))
    ):
        finding = "does not clearly follow" if fits else "is not"
        raise IrisMaskError(
            f"{paths[1]} is turned by its EXIF tag, and its mask {paths[0]} {finding}. "
            "Turn the mask likewise, or remove the tag."
        )
    if not fits:
        raise IrisMaskError(
            f"The mask {paths[0]} is {Size.of(mask)}, but its image {paths[1]} is {Size.of(image)}. "
            "Save the mask at the size of its image."
        )


def warn_if_filled(masks: Iterable[NDArray[np.bool_]], name: object) -> None:
    """Such labels are a choice that some sets make, but they score and train another thing."""
    filled = [_is_filled(mask) for mask in masks if mask.any()]
    if 2 * sum(filled) > len(filled):
        warnings.warn(
            f"Most iris labels of {name} have no hole, and no pupil is labelled, so the pupil counts as iris. The "
            "bundled models leave it out. Draw it as a class called pupil, or cut it out of the masks.",
            IrisMaskWarning,
            stacklevel=2,
        )


def _is_filled(mask: NDArray[np.bool_]) -> bool:
    outlines = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    hull = cv2.fillConvexPoly(np.zeros(mask.shape, np.uint8), cv2.convexHull(max(outlines, key=cv2.contourArea)), (1,))
    return bool(np.count_nonzero(hull[~mask]) < 0.015 * np.count_nonzero(hull))


def _are_alike(one: NDArray[np.bool_], other: NDArray[np.bool_]) -> bool:
    return bool(np.count_nonzero(one != other) <= 0.02 * np.count_nonzero(one))


def _edge(mask: NDArray[np.bool_], image: NDArray[np.uint8]) -> float:
    """How well the image's edges run along the mask's."""
    sigma = max(1.5, np.count_nonzero(mask) ** 0.5 / 60)
    (across, down), (right, below) = (
        np.gradient(cv2.GaussianBlur(each.astype(np.float32), (0, 0), sigma)) for each in (mask, to_grey(image))
    )
    return float(np.abs(across * right + down * below).sum())
