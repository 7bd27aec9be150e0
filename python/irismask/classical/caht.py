"""USIT's Caht: contrast adjustment and circular Hough transforms. Re-implemented from a description."""

import math

import cv2
import numpy as np

from irismask.classical.circles import centres_around
from irismask.classical.frame import Frame, Iris, Span
from irismask.classical.regions import Mask, Parts, Pixels, annulus, disc, keep_parts
from irismask.geometry.shapes import Circle

_MOST_VOTERS = 1500


def segment(frame: Frame) -> Iris | None:
    dark_pupil = _isolate_dark(frame.grey, frame.pupil.low)
    runs = _longest_runs(dark_pupil <= 127)
    if runs is None:
        return None
    across, down, middle = runs

    pupil_radii = frame.pupil.nearest(min(across, down) / 2, (across + down) / 2)
    pupil = _hough(_pupil_edges(dark_pupil), middle, max(across, down) / 2, pupil_radii, offset_cost=0)
    if pupil is None:
        return None

    edges = _limbus_edges(frame.grey, pupil)
    limbus_radii = frame.around(pupil, 1.5, 8)
    if not frame.given.iris:
        limbus_radii = limbus_radii.within(0, _largest_limbus(edges))
    limbus = _hough(edges, pupil[:2], pupil.r, limbus_radii, offset_cost=0.4)
    return limbus and Iris(pupil, limbus, annulus(frame.grey.shape, pupil, limbus))


def _stretch(grey: Pixels, black: float, white: float) -> Pixels:
    """Stretch the contrast until these shares of the pixels are saturated."""
    shares = np.cumsum(np.bincount(grey.ravel(), minlength=256)) / grey.size
    low, high = np.searchsorted(shares, [black, 1 - white]).tolist()
    table = np.clip((np.arange(256) - low) * 255 / max(high - low, 1), 0, 255)
    return cv2.LUT(grey, table.astype(np.uint8))


def _isolate_dark(grey: Pixels, smallest_pupil: float) -> Pixels:
    """The first saturating sum whitens all but the darkest regions, and the second blackens those."""
    # Blackening more than the pupil's area would join it to a dark iris.
    image = _stretch(grey, black=min(0.02, math.pi * smallest_pupil**2 / grey.size), white=0.04)
    for _ in range(2):
        image = 255 - cv2.boxFilter(image, -1, (3, 3), normalize=False)
    return image


def _longest_runs(dark: Mask) -> tuple[int, int, tuple[float, float]] | None:
    """The longest horizontal and vertical run in the central part of the image, and the vertical one's middle."""
    height, width = dark.shape
    top, left = height // 8, width // 8
    central = dark[top : height - top, left : width - left]
    if not central.any():
        return None
    across, (down, column, row) = _longest_run(central)[0], _longest_run(central.T)
    return across, down, (left + column, top + row)


def _longest_run(mask: Mask) -> tuple[int, int, float]:
    """Its length, its row and its middle column."""
    rows, columns = np.nonzero(np.diff(mask, axis=1, prepend=False, append=False))
    lengths = columns[1::2] - columns[::2]
    longest = int(lengths.argmax())
    return int(lengths[longest]), int(rows[2 * longest]), float(columns[2 * longest] + lengths[longest] / 2)


def _gradients(image: Pixels) -> tuple[Pixels, Pixels]:
    smooth = cv2.GaussianBlur(image.astype(np.float32), (0, 0), 3)
    return cv2.Sobel(smooth, -1, 1, 0, scale=1 / 4), cv2.Sobel(smooth, -1, 0, 1, scale=1 / 4)


def _thin_edges(dx: Pixels, dy: Pixels, least: float) -> Mask:
    """Non-maximum suppression, which is all that Canny's detector does when its two thresholds are equal."""
    precision = 64
    whole_dx, whole_dy = ((precision * each).astype(np.int16) for each in (dx, dy))
    return np.asarray(cv2.Canny(whole_dx, whole_dy, precision * least, precision * least, L2gradient=True) > 0)


def _pupil_edges(dark_pupil: Pixels) -> Pixels:
    def is_compact(parts: Parts) -> Mask:
        short, long = np.minimum(parts.width, parts.height), np.maximum(parts.width, parts.height)
        return np.asarray((short >= 6) & (long <= 3 * short))

    dx, dy = _gradients(dark_pupil)
    return np.asarray(np.sqrt(dx * dx + dy * dy) * keep_parts(_thin_edges(dx, dy, least=1), is_compact))


def _limbus_edges(grey: Pixels, pupil: Circle) -> Pixels:
    def is_upright(parts: Parts) -> Mask:
        width, height = parts.width, parts.height
        return np.asarray((np.minimum(width, height) >= 6) & (width <= 2 * height) & (height <= 10 * width))

    inner = disc(grey.shape, pupil._replace(r=1.5 * pupil.r))
    stretched = np.minimum(_stretch(grey, black=min(float(inner.mean()), 0.5), white=0.01), 128)
    dx, _ = _gradients(stretched)
    edges = keep_parts(_thin_edges(dx, np.zeros_like(dx), least=7) & ~inner, is_upright)
    above = np.maximum(pupil.y - np.arange(len(grey)), 0)[:, None]
    return np.asarray(255 * edges * np.maximum(1 - 0.235 * (above / pupil.r) ** 2, 0))


def _largest_limbus(edges: Pixels) -> float:
    columns = np.flatnonzero(edges.any(axis=0))
    extent = float(np.ptp(columns)) if columns.size else 0.0
    return Span(0.4 * min(edges.shape), 0.4 * max(edges.shape)).clamp(extent / 2)


def _hough(edges: Pixels, near: tuple[float, float], reach: float, radii: Span, offset_cost: float) -> Circle | None:
    """The circle within reach with the most votes for its size: on a coarse grid of centres, then at each pixel."""
    y, x = np.nonzero(edges)
    useful = np.flatnonzero(np.hypot(x - near[0], y - near[1]) <= reach + radii.high)
    if radii.empty or not useful.size:
        return None
    stride = math.ceil(len(useful) / _MOST_VOTERS)
    y, x = y[useful[::stride]], x[useful[::stride]]
    voters = x.astype(np.float32), y.astype(np.float32), edges[y, x] * stride
    r = np.arange(round(radii.low), round(radii.high) + 1)

    def best(centre_x: Pixels, centre_y: Pixels) -> Circle | None:
        votes = _votes(*voters, centre_x, centre_y, r)
        offsets = ((centre_x - near[0]) ** 2 + (centre_y - near[1]) ** 2)[:, None]
        scores = (votes + r - offset_cost * offsets * r) * votes / r
        scores[votes <= 200 / 255 * votes.max(axis=0)] = 0
        centre, radius = np.unravel_index(scores.argmax(), scores.shape)
        circle = Circle(float(centre_x[centre]), float(centre_y[centre]), float(r[radius]))
        return circle if scores.max() > 0 else None

    step = max(2.0, reach / 12)
    rough = best(*centres_around(*near, reach, step))
    return rough and best(*centres_around(rough.x, rough.y, step, 1))


def _votes(x: Pixels, y: Pixels, weights: Pixels, centre_x: Pixels, centre_y: Pixels, radii: Pixels) -> Pixels:
    """A row for each centre and a column for each radius, summed over 5 radii to allow for imperfect circles."""
    bins = int(radii[-1]) + 4
    distances = np.sqrt((x - centre_x[:, None]) ** 2 + (y - centre_y[:, None]) ** 2)
    index = np.minimum(distances + 0.5, bins - 1).astype(np.intp) + bins * np.arange(len(centre_x))[:, None]
    votes = np.bincount(index.ravel(), np.tile(weights, len(centre_x)), bins * len(centre_x)).reshape(-1, bins)
    return cv2.filter2D(votes, -1, np.array([[3.0, 5.0, 5.0, 5.0, 3.0]]))[:, radii]
