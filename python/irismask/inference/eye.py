"""One eye of an image."""

from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from irismask.data.frames import Box, Size, cut_out
from irismask.data.images import to_grey
from irismask.geometry.boundaries import Boundaries, find_boundaries
from irismask.geometry.lids import Lids, find_lids
from irismask.geometry.outline import Outline, find_contours, trace
from irismask.geometry.regions import convex_hull, in_radii
from irismask.geometry.shapes import Circle, Ellipse
from irismask.inference.drawn import DrawnEye
from irismask.inference.maps import expected_f1
from irismask.inference.usable import usable_mask
from irismask.maps import Map
from irismask.recognition.codes import Template, encode_iris
from irismask.recognition.quality import Quality, measure_quality, measure_sharpness
from irismask.recognition.unrolling import Unrolled, unroll, unroll_from_pupil

Mask = NDArray[np.bool_]

_LEAST_IRIS_WITHIN_LIMBUS = 0.85
_LEAST_OTHER_IRIS = 0.25
"""Of the first iris's pixels. Less of a mask is a stray patch."""
_MOST_RINGS = 12


@dataclass(frozen=True, eq=False)
class Eye:
    """An eye known by its mask alone. Masks have the image's size, and all else is computed on first use."""

    image: NDArray[np.uint8] = field(repr=False)
    mask: Mask = field(repr=False)
    confidence: float | None
    """From 0 to 1: the F1 of the mask, if the model's probabilities are true. None for a model that gives none."""

    @cached_property
    def boundaries(self) -> Boundaries:
        """The limbus and the pupil as ellipses."""
        found = find_boundaries(self.mask)
        assert found
        return found

    @property
    def usable(self) -> Mask:
        """The mask without lashes and reflections. The mask itself for a model that cannot tell."""
        return self.mask

    @property
    def opening(self) -> Mask | None:
        """All between the lids. None for a model that cannot tell."""
        return None

    @property
    def visible_pupil(self) -> Mask:
        """What the lids leave of the pupil."""
        size, pupil = Size.of(self.mask), self.boundaries.pupil
        return placed(*_disc(pupil, size), size) & convex_hull(self.mask) & ~self.mask if pupil else self.mask & False

    @property
    def limbus(self) -> Circle:
        return self.boundaries.limbus.circle

    @property
    def pupil(self) -> Circle | None:
        """None where it is hidden or doubtful."""
        return self.boundaries.pupil.circle if self.boundaries.pupil else None

    @cached_property
    def lids(self) -> Lids:
        return find_lids(self.boundaries)

    @cached_property
    def openness(self) -> float:
        """From 0 to 1: the share of the disc within the limbus, as far as it is in the frame, that no lid hides."""
        return self._shown(self.boundaries.limbus)[2]

    def _shown(self, limbus: Ellipse) -> tuple[Box, Mask, float]:
        """What the lids leave of the disc: in a box, and as a share."""
        box, disc = _disc(limbus, Size.of(self.mask))
        shown = disc & self._between_lids(box)
        return box, shown, int(np.count_nonzero(shown)) / max(int(np.count_nonzero(disc)), 1)

    def _between_lids(self, box: Box) -> Mask:
        return convex_hull(self.mask[box.window])

    @cached_property
    def unrolled(self) -> Unrolled | None:
        """The 512×64 texture and its usable mask. None without a pupil."""
        pupil, limbus = self.boundaries.pupil, self.boundaries.limbus
        return None if pupil is None else unroll(to_grey(self.image), self.usable, pupil, limbus)

    @cached_property
    def quality(self) -> Quality:
        measures = measure_quality(to_grey(self.image), self.usable, self.boundaries, self.lids)
        return measures._replace(sharpness=measure_sharpness(self.unrolled)) if self.unrolled else measures

    @cached_property
    def template(self) -> Template | None:
        """The iris code, for `irismask.compare`. None without a pupil, or with next to no usable iris."""
        pupil, limbus = self.boundaries.pupil, self.boundaries.limbus
        if pupil is None:
            return None
        unrolled = unroll_from_pupil(to_grey(self.image), self.usable, pupil, limbus)
        return encode_iris(unrolled, (pupil.circle.r + limbus.circle.r) / 2)


@dataclass(frozen=True, eq=False)
class WholeEye(Eye):
    """An eye whose limbus, pupil and opening were drawn too."""

    drawn: DrawnEye = field(repr=False)

    @cached_property
    def boundaries(self) -> Boundaries:
        if limbus := self.drawn.limbus():
            box, shown, openness = self._shown(limbus)
            within = np.count_nonzero(shown & self.mask[box.window])
            if within >= _LEAST_IRIS_WITHIN_LIMBUS * np.count_nonzero(self.mask):
                vars(self)["openness"] = openness  # Where `cached_property` keeps it.
                return Boundaries(limbus, self.drawn.pupil(limbus), partial(_edge, box, shown, self.mask.shape))
        # The maps disagree, so the mask gives the limbus. The pupil must still show in its own maps.
        ring = find_boundaries(self.mask)
        assert ring
        return Boundaries(ring.limbus, self.drawn.pupil(ring.limbus), ring.trace_edge)

    def _between_lids(self, box: Box) -> Mask:
        """Around the iris the close crop tells, at a tenth of the whole opening's cost."""
        close = self.drawn.close
        return close.in_pixels(np.maximum(close.cells[Map.OPENING], close.visible), box) > 0.5

    @cached_property
    def usable(self) -> Mask:
        return usable_mask(self.image, self.mask, self.boundaries.limbus, is_sideways=self.drawn.is_sideways())

    @cached_property
    def opening(self) -> Mask:
        size = Size.of(self.mask)
        return placed(*self.drawn.opening(size), size)

    @property
    def visible_pupil(self) -> Mask:
        size = Size.of(self.mask)
        box, visible = self.drawn.in_pixels(self.drawn.near.visible, size)
        _, pupil = self.drawn.in_pixels(self.drawn.near.cells[Map.VISIBLE_PUPIL], size)
        return placed(box, (visible > 0.5) & (pupil > 0.25) & ~self.mask[box.window], size)


def placed(box: Box, part: Mask, size: Size) -> Mask:
    """A mask of the image's size, from the part of it in a box."""
    return cut_out(part, Box(-box.left, -box.top, *size))


def eyes_in_mask(image: NDArray[np.uint8], mask: Mask, probability: NDArray[np.float32]) -> list[Eye]:
    """The largest iris, and every other ring of a like size. Stray patches stay with the first."""
    size, first = Size.of(mask), find_boundaries(mask)
    if first is None:
        return []

    def take(limbus: Ellipse, rest: Mask) -> Mask:
        return rest & placed(*_disc(limbus, size, reach=1.2), size)

    def eye(own: Mask, boundaries: Boundaries) -> Eye:
        around = probability[_box_around(boundaries.limbus, size, 1.4).window]
        made = Eye(image, own, expected_f1(around) if ((around > 0) & (around < 1)).any() else None)
        made.__dict__["boundaries"] = boundaries  # Where `cached_property` keeps it.
        return made

    taken = take(first.limbus, mask)
    rest, least = mask & ~taken, max(_LEAST_OTHER_IRIS * np.count_nonzero(taken), 1)
    others: list[Eye] = []
    for _ in range(_MOST_RINGS):
        if np.count_nonzero(rest) < least or (found := find_boundaries(rest)) is None:
            break
        taken = take(found.limbus, rest)
        is_apart = all(_are_apart(found.limbus, each.limbus) for each in (first, *(o.boundaries for o in others)))
        if found.pupil and is_apart and np.count_nonzero(taken) >= least:
            others.append(eye(taken, found))
            mask = mask & ~taken
        rest &= ~taken
    return [eye(mask, first), *others]


def _edge(box: Box, shown: Mask, shape: tuple[int, ...]) -> Outline:
    return trace([piece + box[:2] for piece in find_contours(shown)[0]], shape)


def _are_apart(one: Ellipse, other: Ellipse) -> bool:
    return abs(complex(one.x - other.x, one.y - other.y)) > one.minor + other.minor


def _box_around(shape: Ellipse, size: Size, reach: float) -> Box:
    across, down = (reach * extent + 2 for extent in shape.half_extent)
    box = Box(int(shape.x - across), int(shape.y - down), int(2 * across) + 2, int(2 * down) + 2).within(size)
    return box if min(box[2:]) > 0 else Box(0, 0, *size)


def _disc(shape: Ellipse, size: Size, reach: float = 1) -> tuple[Box, Mask]:
    box = _box_around(shape, size, reach)
    return box, in_radii(shape._replace(x=shape.x - box.left, y=shape.y - box.top), box.width, box.height) <= reach
