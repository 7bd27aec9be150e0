"""Shapes in an image, in 0-based pixel coordinates: (0, 0) is the centre of the top left pixel."""

from typing import NamedTuple


class Circle(NamedTuple):
    x: float
    y: float
    r: float
