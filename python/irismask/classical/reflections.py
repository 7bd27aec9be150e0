"""Finding specular reflections, and painting over them."""

import cv2
import numpy as np

from irismask.classical.regions import Mask, Pixels, dilate, keep_parts

_MOST_INPAINTED = 6000


def bright_spots(grey: Pixels) -> Mask:
    """Blobs that are much brighter than their neighbourhood."""
    return blobs(cv2.subtract(grey, cv2.blur(grey, (23, 23))) > 60, least_area=10, most_area=1000)


def blobs(mask: Mask, least_area: int, most_area: int) -> Mask:
    return keep_parts(mask, lambda parts: (parts.area >= least_area) & (parts.area <= most_area))


def inpaint(grey: Pixels, spots: Mask, *, grow: int) -> Pixels:
    """Navier–Stokes inpainting of the spots, each dilated by a disc of `grow` pixels.

    It is done at half size or less, since its time goes with the area filled and the result is smooth anyway.
    """
    holes = dilate(spots, grow)
    if not holes.any():
        return grey
    shrink = 1 / 2 if np.count_nonzero(holes) < 4 * _MOST_INPAINTED else 1 / 4
    small, small_holes = (
        cv2.resize(each, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        for each in (grey, holes * np.uint8(255))
    )
    filled = cv2.resize(cv2.inpaint(small, small_holes, 2, cv2.INPAINT_NS), grey.shape[::-1])
    return np.where(holes, filled, grey)


def fill_bright_holes(grey: Pixels) -> Pixels:
    """Darken every region to the shade of the darkest ring around it: reconstruction from the image's border."""
    reached = grey.copy()
    reached[1:-1, 1:-1] = 0
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    for _ in range(4 * min(grey.shape)):  # Only a maze has longer paths from the border.
        previous, reached = reached, cv2.min(cv2.dilate(reached, cross), grey)
        if np.array_equal(previous, reached):
            break
    return reached
