"""A point inside the pupil, from where the lines along strong gradients meet. Wahet and Ifpp start from it."""

import math

import cv2
import numpy as np

from irismask.classical.regions import Pixels

_GRID = 30
_MOST_LINES = 1500


def gradient_centre(grey: Pixels, cells: int) -> tuple[float, float] | None:
    """Vote in an accumulator of `cells` squared, halving the window around its peak until a cell is half a pixel."""
    lines = _coherent_gradients(grey)
    if not lines.size:
        return None
    height, width = grey.shape
    x, y, window = (width - 1) / 2, (height - 1) / 2, float(max(height, width))
    half = (cells + 1) // 2
    bell = cv2.getGaussianKernel(half, 17)
    while True:
        cell = window / cells
        votes = cv2.pyrDown(_draw_lines(lines, x, y, cell, cells)) * (bell * bell.T)
        if not votes.any():
            return None
        row, column = divmod(int(votes.argmax()), half)
        x, y = x + (2 * column - cells // 2) * cell, y + (2 * row - cells // 2) * cell
        if cell <= 0.5:
            return (x, y) if 0 <= x < width and 0 <= y < height else None
        window /= 2


def _coherent_gradients(grey: Pixels) -> Pixels:
    """Rows of x, y, dx and dy for the strongest fifth of the gradients, in the cells of a grid where they agree."""
    dx, dy = cv2.Sobel(grey, cv2.CV_32F, 1, 0, ksize=7), cv2.Sobel(grey, cv2.CV_32F, 0, 1, ksize=7)
    magnitude = np.sqrt(dx * dx + dy * dy)
    y, x = np.nonzero(magnitude > np.percentile(magnitude[::2, ::2], 80))
    cell = (y * _GRID // grey.shape[0]) * _GRID + x * _GRID // grey.shape[1]
    sum_x, sum_y, total = (np.bincount(cell, each[y, x]) for each in (dx, dy, magnitude))
    kept = np.flatnonzero((sum_x**2 + sum_y**2 > 0.5 * total**2)[cell])
    kept = kept[:: max(1, math.ceil(len(kept) / _MOST_LINES))]
    y, x = y[kept], x[kept]
    return np.array([x, y, dx[y, x], dy[y, x]], np.float32)


def _draw_lines(lines: Pixels, centre_x: float, centre_y: float, cell: float, cells: int) -> Pixels:
    """Each line runs from its pixel towards the dark side, where a pupil's centre lies."""
    x, y = (lines[0] - centre_x) / cell + cells // 2, (lines[1] - centre_y) / cell + cells // 2
    dx, dy = lines[2:]
    weight = np.hypot(dx, dy)
    steps = np.arange(cells, dtype=np.float32)

    def draw(chosen: Pixels, along: Pixels, across: Pixels, d_along: Pixels, d_across: Pixels) -> Pixels:
        travelled = (steps - along[chosen, None]) / d_along[chosen, None]
        crossing = np.rint(across[chosen, None] + travelled * d_across[chosen, None])
        # Votes outside the window go to a spare row on either side.
        row = np.where(travelled < 0, np.clip(crossing + 1, 0, cells + 1), 0)
        index = (row * cells + steps).astype(np.intp).ravel()
        votes = np.bincount(index, np.repeat(weight[chosen], cells), (cells + 2) * cells)
        return votes.reshape(cells + 2, cells)[1:-1]

    flat = np.abs(dx) >= np.abs(dy)
    return np.asarray(draw(flat, x, y, dx, dy) + draw(~flat, y, x, dy, dx).T, np.float32)
