"""One eye as `lite` drew it, and the shapes that follow from its maps."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from irismask.data.frames import Box, Size, cut_out
from irismask.geometry.discs import disc_edge, fit_like
from irismask.geometry.fitting import fit_ellipse
from irismask.geometry.shapes import Ellipse
from irismask.inference.maps import Maps, Plane, expected_f1
from irismask.maps import Map

_LEAST_ROUNDNESS = 0.3
"""The ratio of the axes, for a gaze 73° off the camera."""
_MOST_RAGGED = 0.09
"""How far a disc's edge may stray from its ellipse, on average, in radii."""
_LEAST_PUPIL_SHOWN = 0.45
_ARC_TO_REFIT = (0.25, 0.75)
"""The share of the pupil's edge that shows."""
_SURE_OF_PUPIL = 0.8
_OPENING_REACH = 2.2
"""From the iris's centre, in the sides of the box around it."""
_FEATHER = 0.1
"""Of the close crop's height, over which it gives way to the wide one."""


@dataclass(frozen=True)
class DrawnEye:
    near: Maps
    """The close crop's maps, cut to the iris and its margin."""
    close: Maps
    wide: Maps
    """Of a crop that holds the corners of the eye too."""
    turns: int = 0
    """The quarter turns that set the eye upright for the net."""

    def moved(self, right: int, down: int) -> DrawnEye:
        near, close, wide = (maps.moved(right, down) for maps in (self.near, self.close, self.wide))
        return DrawnEye(near, close, wide, self.turns)

    def in_pixels(self, plane: Plane, size: Size) -> tuple[Box, Plane]:
        """One of the `near` maps, for the part that lies in an image of this size."""
        box = _in_image(self.near.box, size)
        return box, self.near.in_pixels(plane, box)

    def is_sideways(self) -> bool:
        """Whether the opening is higher than it is wide."""
        spread = cv2.moments((self.close.cells[Map.OPENING] > 0.5).astype(np.uint8))
        return spread["mu02"] > spread["mu20"]

    def limbus(self) -> Ellipse | None:
        return self._ellipse(self.near.cells[Map.LIMBUS])

    def pupil(self, limbus: Ellipse) -> Ellipse | None:
        """None if too little of it shows, if the net is unsure of it, or if it does not fit the limbus."""
        pupil, whole, visible = (
            self._whole_pupil(limbus),
            self.near.cells[Map.PUPIL],
            self.near.cells[Map.VISIBLE_PUPIL],
        )
        if pupil is None or min(expected_f1(whole), expected_f1(visible)) < _SURE_OF_PUPIL:
            return None
        area = math.pi * pupil.major * pupil.minor / math.prod(self.near.cell)
        is_inside = limbus.distances(pupil.points(np.linspace(0, 2 * math.pi, 16))).max() < 0.05 * limbus.major
        is_shown = np.minimum(whole, visible).sum() >= _LEAST_PUPIL_SHOWN * area
        return pupil if is_inside and is_shown and pupil.circle.r < limbus.circle.r else None

    def opening(self, size: Size) -> tuple[Box, NDArray[np.bool_]]:
        """All between the lids that hangs together with this iris."""
        near = self.near.box
        reach = round(_OPENING_REACH * max(near[2:]) / 1.4)
        middle = near.left + near.width // 2, near.top + near.height // 2
        box = _in_image(Box(middle[0] - reach, middle[1] - reach, 2 * reach + 1, 2 * reach + 1), size)
        opening = self.close.in_pixels(self.close.cells[Map.OPENING], box)
        if self.wide.box != self.close.box:
            trust = self._trust_in_close(box)
            opening = trust * opening + (1 - trust) * self.wide.in_pixels(self.wide.cells[Map.OPENING], box)
        seen, plane = self.in_pixels(self.near.visible, size)
        visible = cut_out(plane > 0.5, Box(box.left - seen.left, box.top - seen.top, *box[2:]))
        count, parts = cv2.connectedComponents(((opening > 0.5) | visible).view(np.uint8))
        return box, (np.bincount(parts[visible], minlength=count) > 0)[np.asarray(parts, np.int32)]

    def _trust_in_close(self, box: Box) -> Plane:
        close = self.close.box

        def ramp(start: int, length: int, first: int, count: int) -> Plane:
            places = np.arange(first, first + count, dtype=np.float32) - start
            return np.clip(np.minimum(places, length - places) / np.float32(_FEATHER * close.height), 0, 1)

        return np.outer(
            ramp(close.top, close.height, box.top, box.height), ramp(close.left, close.width, box.left, box.width)
        )

    def _whole_pupil(self, limbus: Ellipse) -> Ellipse | None:
        """The net draws a large pupil too flat behind the lids. Its visible arcs and the limbus's shape tell better."""
        cells = self.near.cells
        # What shows comes from the visible pupil's map, which meets the iris's.
        disc = np.minimum(cells[Map.VISIBLE_PUPIL] + cells[Map.PUPIL] * (1 - cells[Map.OPENING]), cells[Map.PUPIL])
        drawn, edge = self._ellipse(disc), disc_edge(disc)
        if drawn is None:
            return None
        columns, rows = np.rint(edge).astype(int).T
        is_shown = cv2.erode(cells[Map.OPENING], np.ones((3, 3), np.uint8))[rows, columns] > 0.5
        if not _ARC_TO_REFIT[0] < is_shown.mean() < _ARC_TO_REFIT[1]:
            return drawn
        return fit_like(self.near.to_image(edge[is_shown]), limbus) or drawn

    def _ellipse(self, disc: Plane) -> Ellipse | None:
        edge = self.near.to_image(disc_edge(disc))
        ellipse = fit_ellipse(edge)
        if ellipse is None or ellipse.minor < _LEAST_ROUNDNESS * ellipse.major:
            return None
        return ellipse if np.abs(ellipse.distances(edge)).mean() <= _MOST_RAGGED * ellipse.circle.r else None


def _in_image(box: Box, size: Size) -> Box:
    """Never empty, as OpenCV would take a size of 0 to mean the source's."""
    left, top = min(max(box.left, 0), size.width - 1), min(max(box.top, 0), size.height - 1)
    inside = box.within(size)
    return Box(left, top, max(inside.width, 1), max(inside.height, 1))
