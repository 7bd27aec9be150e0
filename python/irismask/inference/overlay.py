"""Eyes drawn on their image."""

from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import NDArray

from irismask.geometry.shapes import Points, full_turn
from irismask.inference.eye import Eye

IRIS, PUPIL, UNUSABLE = (90, 150, 255), (255, 210, 0), (255, 70, 40)
_LIMBUS, _LID = (0, 230, 120), (255, 90, 160)
_SUBPIXEL_BITS = 4


def overlay(image: NDArray[np.uint8], eyes: Iterable[Eye]) -> NDArray[np.uint8]:
    picture = in_colour(image)
    for eye in eyes:
        tint(picture, eye.usable, IRIS)
        tint(picture, eye.mask & ~eye.usable, UNUSABLE, 0.4)
        _draw_boundaries(picture, eye)
    return picture


def in_colour(image: NDArray[np.uint8]) -> NDArray[np.uint8]:
    return np.dstack([image] * 3) if image.ndim == 2 else image.copy()


def tint(picture: NDArray[np.uint8], region: NDArray[np.bool_], colour: tuple[int, ...], share: float = 0.25) -> None:
    picture[region] = (1 - share) * picture[region] + share * np.array(colour)


def _draw_boundaries(picture: NDArray[np.uint8], eye: Eye) -> None:
    limbus, pupil = eye.boundaries.limbus, eye.boundaries.pupil
    thickness = max(1, round(limbus.major / 120))

    def draw(points: Points, colour: tuple[int, int, int], *, closed: bool) -> None:
        fixed = np.rint(points * (1 << _SUBPIXEL_BITS)).astype(np.int32)
        cv2.polylines(picture, [fixed], closed, colour, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)

    for lid in filter(None, eye.lids):
        draw(lid.points(limbus.x + limbus.half_extent[0] * np.linspace(-1, 1, 41)), _LID, closed=False)
    draw(limbus.points(full_turn(180)), _LIMBUS, closed=True)
    if pupil:
        draw(pupil.points(full_turn(180)), PUPIL, closed=True)
