"""Ellipses for discs that a net has drawn whole, as probabilities in cells."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from irismask.geometry.fitting import fit_circle
from irismask.geometry.shapes import Ellipse, Points


def largest_part(region: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """With its holes filled. Empty if the region is."""
    outlines = cv2.findContours(region.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    part = np.zeros(region.shape, np.uint8)
    if outlines:
        cv2.drawContours(part, [max(outlines, key=cv2.contourArea)], -1, (1,), cv2.FILLED)
    return part.view(np.bool_)


def disc_edge(probability: NDArray[np.float32]) -> Points:
    """Where the largest disc's probability passes one half, between the cells. The plane's own edge is none."""
    disc, points = largest_part(probability > 0.5), []
    for inside, plane, order in ((disc, probability, 1), (disc.T, probability.T, -1)):
        rows, columns = np.divmod(np.flatnonzero(inside[:, 1:] != inside[:, :-1]), inside.shape[1] - 1)
        before, after = plane[rows, columns], plane[rows, columns + 1]
        points.append(np.column_stack([columns + (0.5 - before) / (after - before), rows])[:, ::order])
    return np.concatenate(points)


def fit_like(points: Points, model: Ellipse) -> Ellipse | None:
    """The ellipse through the points that has the model's direction and ratio of axes."""
    cos, sin, ratio = math.cos(model.angle), math.sin(model.angle), model.minor / model.major
    to_round = np.array([[cos, -sin], [sin / ratio, cos / ratio]])
    circle = fit_circle(points @ to_round.T)
    if circle is None:
        return None
    x, y = np.linalg.solve(to_round, circle[:2])
    return Ellipse(float(x), float(y), circle.r, circle.r * ratio, model.angle)
