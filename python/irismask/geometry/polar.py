"""Sampling an image along rays. Rows go outwards, and columns go round: anticlockwise on screen for rising angles."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from irismask.geometry.shapes import Floats, Points

_LONGEST_SIDE = 32766  # cv2.remap counts in 16 bits.


def sample_polar[Pixel: np.generic](
    image: NDArray[Pixel],
    centre: tuple[float, float],
    radii: ArrayLike,
    angles: ArrayLike,
    *,
    outside: float | None = None,
) -> NDArray[Pixel]:
    """A row for each radius and a column for each angle, at x = cx + r cos θ and y = cy − r sin θ. See `sample`."""
    r, theta = np.asarray(radii, np.float32).reshape(-1, 1), np.asarray(angles, np.float32)
    return sample(image, centre[0] + r * np.cos(theta), centre[1] - r * np.sin(theta), outside=outside)


def rubber_sheet[Pixel: np.generic](
    image: NDArray[Pixel], inner: Points, outer: Points, rows: int, *, outside: float | None = None
) -> NDArray[Pixel]:
    """Daugman's rubber sheet: a column for each pair of points, from `inner` in row 0 towards `outer`.

    Row i lies i / rows of the way, so the last row stops one step short of `outer`. See `sample`.
    """
    return sample(image, *sheet_coordinates(inner, outer, rows), outside=outside)


def sheet_coordinates(inner: Points, outer: Points, rows: int) -> tuple[Floats, Floats]:
    """The x and the y in the image of each pixel of the rubber sheet."""
    outward = (np.arange(rows, dtype=np.float32) / rows)[:, None]
    start, step = np.asarray(inner, np.float32), np.asarray(outer - inner, np.float32)
    return start[:, 0] + outward * step[:, 0], start[:, 1] + outward * step[:, 1]


def sample[Pixel: np.generic](
    image: NDArray[Pixel], x: Floats, y: Floats, *, outside: float | None = None
) -> NDArray[Pixel]:
    """The image at two-dimensional arrays of positions: bilinear, or the nearest pixel of a boolean image.

    Beyond the image the value is `outside`, or by default that of the nearest edge.
    """
    if x.size == 0:
        return np.empty(x.shape + image.shape[2:], image.dtype)
    if max(image.shape[:2]) > _LONGEST_SIDE:
        return _nearest(image, x, y, outside)
    is_mask = image.dtype == np.bool_
    source: NDArray[Any] = image.view(np.uint8) if is_mask else image
    sampled = cv2.remap(
        source,
        np.asarray(x, np.float32),
        np.asarray(y, np.float32),
        cv2.INTER_NEAREST if is_mask else cv2.INTER_LINEAR,
        borderMode=cv2.BORDER_REPLICATE if outside is None else cv2.BORDER_CONSTANT,
        borderValue=(outside or 0,) * 4,
    )
    return np.asarray(sampled, image.dtype)


def _nearest[Pixel: np.generic](image: NDArray[Pixel], x: Floats, y: Floats, outside: float | None) -> NDArray[Pixel]:
    column, row = np.rint(x).astype(np.intp), np.rint(y).astype(np.intp)
    inner_column, inner_row = column.clip(0, image.shape[1] - 1), row.clip(0, image.shape[0] - 1)
    sampled: NDArray[Any] = image[inner_row, inner_column]
    if outside is not None:
        sampled[(column != inner_column) | (row != inner_row)] = outside
    return sampled
