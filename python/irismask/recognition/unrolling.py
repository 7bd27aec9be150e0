"""The iris as the strip that recognisers encode."""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from irismask.geometry.polar import sample, sheet_coordinates
from irismask.geometry.shapes import Ellipse, Points, full_turn

COLUMNS, ROWS = 512, 64
_ANGLES = full_turn(COLUMNS)
_LARGEST_SAMPLED_RADIUS = 200
_OFFSET_KEPT = 2 / 3
"""Of the limbus's centre from the pupil's. The rest is more often an error of the limbus than the eye's own."""


class Unrolled(NamedTuple):
    """64 rows of 512, as in OSIRIS: row 0 is at the pupil, and columns go anticlockwise on screen from 3 o'clock."""

    texture: NDArray[np.uint8]
    """Grey, and 0 beyond the frame."""
    mask: NDArray[np.bool_]


def unroll(grey: NDArray[np.uint8], mask: NDArray[np.bool_], pupil: Ellipse, limbus: Ellipse) -> Unrolled:
    """Each boundary's angles are from its own centre, as in OSIRIS."""
    return _sheet(grey, mask, pupil, limbus, limbus.points(_ANGLES))


def unroll_from_pupil(grey: NDArray[np.uint8], mask: NDArray[np.bool_], pupil: Ellipse, limbus: Ellipse) -> Unrolled:
    """Along rays from the pupil's centre, so that a misplaced limbus only stretches the columns, and shears none."""
    rays = np.column_stack([np.cos(_ANGLES), -np.sin(_ANGLES)])
    reach = limbus.radii(_ANGLES) + _OFFSET_KEPT * rays @ np.subtract(limbus[:2], pupil[:2])
    return _sheet(grey, mask, pupil, limbus, pupil[:2] + reach[:, None] * rays)


def _sheet(
    grey: NDArray[np.uint8], mask: NDArray[np.bool_], pupil: Ellipse, limbus: Ellipse, outer: Points
) -> Unrolled:
    x, y = sheet_coordinates(pupil.points(_ANGLES), outer, ROWS)
    in_frame = (x > -0.5) & (x < grey.shape[1] - 0.5) & (y > -0.5) & (y < grey.shape[0] - 0.5)
    # Sampled sparsely, the fine fibres of a large iris would alias into a pattern that is not there.
    smoothed: NDArray[Any] = grey
    scale = 1
    while limbus.major > scale * _LARGEST_SAMPLED_RADIUS:
        smoothed, scale = cv2.pyrDown(smoothed), 2 * scale
    return Unrolled(sample(smoothed, x / scale, y / scale) * in_frame, sample(mask, x, y) & in_frame)
