"""Shapes as planes of pixels."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from irismask.geometry.shapes import Ellipse, Floats


def in_radii(shape: Ellipse, width: int, height: int) -> Floats:
    """Each pixel's distance from the centre, where the outline is at 1."""
    return in_radii_at(shape, np.arange(width), np.arange(height)[:, None])


def in_radii_at(shape: Ellipse, x: NDArray[np.intp], y: NDArray[np.intp]) -> Floats:
    right, up = x.astype(np.float32) - np.float32(shape.x), np.float32(shape.y) - y.astype(np.float32)
    cos, sin = math.cos(shape.angle), math.sin(shape.angle)
    along = right * (cos / shape.major) + up * (sin / shape.major)
    across = up * (cos / shape.minor) - right * (sin / shape.minor)
    return np.asarray(np.sqrt(along * along + across * across))


def convex_hull(region: NDArray[np.bool_]) -> NDArray[np.bool_]:
    hull = np.zeros(region.shape, np.uint8)
    if outlines := cv2.findContours(region.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        cv2.fillConvexPoly(hull, cv2.convexHull(np.concatenate(outlines)), (1,))
    return hull.view(np.bool_)
