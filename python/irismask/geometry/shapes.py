"""Shapes in an image, in 0-based pixel coordinates: (0, 0) is the centre of the top left pixel.

Directions are in radians from 3 o'clock, anticlockwise on screen, as in OSIRIS: x = cx + r cos θ and y = cy − r sin θ.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating[Any]]
Points = Floats
"""N×2: a row of x and y for each point."""


def full_turn(count: int) -> Floats:
    """Evenly spaced directions from 0, without 2π."""
    return np.arange(count) * (2 * math.pi / count)


def _on_rays(x: float, y: float, radii: float | Floats, angles: ArrayLike) -> Points:
    angles = np.asarray(angles)
    return np.column_stack([x + radii * np.cos(angles), y - radii * np.sin(angles)])


class Circle(NamedTuple):
    x: float
    y: float
    r: float

    def points(self, angles: ArrayLike) -> Points:
        return _on_rays(self.x, self.y, self.r, angles)

    def distances(self, points: Points) -> Floats:
        """How far each point is outside the circle; negative inside."""
        return np.asarray(np.hypot(points[:, 0] - self.x, points[:, 1] - self.y) - self.r)


class Ellipse(NamedTuple):
    x: float
    y: float
    major: float
    """Half of the long axis."""
    minor: float
    angle: float
    """The direction of the long axis."""

    @classmethod
    def of(cls, circle: Circle) -> Ellipse:
        return cls(circle.x, circle.y, circle.r, circle.r, 0.0)

    @property
    def circle(self) -> Circle:
        """The circle with the same centre and the mean radius."""
        return Circle(self.x, self.y, (self.major + self.minor) / 2)

    @property
    def half_extent(self) -> tuple[float, float]:
        """Half of the width and of the height of the upright box around it."""
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        return math.hypot(self.major * cos, self.minor * sin), math.hypot(self.major * sin, self.minor * cos)

    def radii(self, angles: ArrayLike) -> Floats:
        """The distance from the centre to the outline in each direction."""
        turned = np.asarray(angles) - self.angle
        return np.asarray(self.major * self.minor / np.hypot(self.minor * np.cos(turned), self.major * np.sin(turned)))

    def points(self, angles: ArrayLike) -> Points:
        """The point of the outline that lies in each direction from the centre."""
        return _on_rays(self.x, self.y, self.radii(angles), angles)

    def distances(self, points: Points) -> Floats:
        """How far each point is outside the ellipse, along the ray from its centre; negative inside."""
        right, up = points[:, 0] - self.x, self.y - points[:, 1]
        return np.asarray(np.hypot(right, up) - self.radii(np.arctan2(up, right)))


class Lid(NamedTuple):
    """An eyelid's edge: y as a polynomial in x."""

    coefficients: tuple[float, ...]
    """From the highest power down, as `np.polyval` takes them."""

    def y(self, x: ArrayLike) -> Floats:
        return np.asarray(np.polyval(self.coefficients, np.asarray(x, np.float64)))

    def points(self, x: ArrayLike) -> Points:
        return np.column_stack([np.asarray(x, np.float64), self.y(x)])
