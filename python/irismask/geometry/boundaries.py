"""The pupil's and the limbus's boundaries, from a mask alone."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial

import cv2
import numpy as np
from numpy.typing import NDArray

from irismask.geometry.outline import Contour, Outline, find_contours, trace_with_cut
from irismask.geometry.rings import fit_ring
from irismask.geometry.search import WELL_COVERED, LimbusSearch, PupilSearch
from irismask.geometry.shapes import Ellipse

_OVAL, _ROUND = 0.88, 0.92  # Ratios of the axes.
_LEAST_PUPIL_COVERAGE, _FAIR_COVERAGE, _CONVINCING_COVERAGE = 0.17, 0.4, 0.5  # Of a turn.
_CONCENTRIC = 0.12  # In limbus radii.
_LEAST_CUT = 0.2  # How far the mask runs along the frame, in radii of the circle around it.
_LEAST_PIECE = 0.06  # Of the largest piece's area.


@dataclass(frozen=True)
class Boundaries:
    limbus: Ellipse
    pupil: Ellipse | None
    """None where the mask has no opening near the limbus's centre."""
    trace_edge: Callable[[], Outline] = field(repr=False, compare=False)

    @cached_property
    def edge(self) -> Outline:
        """The outer edge of the pieces that make up this iris. Only the lids need it."""
        return self.trace_edge()


def find_boundaries(mask: NDArray[np.bool_]) -> Boundaries | None:
    """The boundaries of the iris with the most pixels. None only for an empty mask."""
    mask = np.asarray(mask, np.bool_)
    pieces, holes = find_contours(mask) if mask.size else ([], [])
    if not pieces:
        return None
    found, others = _iris_of_first(pieces, holes, mask.shape)
    # The larger of two irises may be in pieces that are each smaller than the other iris.
    if len(others) > 1 and _area(others) > (area := _area(pieces) - _area(others)):
        rival, rest = _iris_of_first(others, holes, mask.shape)
        if _area(others) - _area(rest) > area:
            return rival
    return found


def _area(pieces: list[Contour]) -> float:
    return sum(map(cv2.contourArea, pieces))


def _iris_of_first(
    pieces: list[Contour], holes: list[Contour], shape: tuple[int, ...]
) -> tuple[Boundaries, list[Contour]]:
    """The iris that the first piece is part of, and the pieces that are not."""
    outline, cut = trace_with_cut(pieces + holes, shape)
    search = LimbusSearch(outline, cut, pieces)
    limbus, pupil = _fit_in_turn(outline, search)
    if len(cut) * cut.spacing > _LEAST_CUT * search.extent.r and not _is_settled(search, limbus, pupil):
        limbus, pupil = fit_ring(outline, search) or (limbus, pupil)
    least = _LEAST_PIECE * cv2.contourArea(pieces[0])
    belongs = [True] + [cv2.contourArea(piece) > least and limbus.distances(piece).mean() < 0 for piece in pieces[1:]]
    others = [piece for piece, is_part in zip(pieces, belongs, strict=True) if not is_part]
    return Boundaries(limbus, pupil, partial(search.edge.where, np.array(belongs)[search.edge.contour])), others


def _fit_in_turn(outline: Outline, search: LimbusSearch) -> tuple[Ellipse, Ellipse | None]:
    """The limbus, and then the pupil within it."""
    limbus = search.round.shape if search.round else Ellipse.of(search.extent)
    pupil = _fit_pupil(outline, limbus)
    # A circle cut by two lids is nearly an ellipse too, so the pupil's shape decides between them.
    is_convincing = search.round is not None and search.round.coverage > _CONVINCING_COVERAGE
    may_be_oval = not is_convincing or pupil is None or pupil.minor < _ROUND * pupil.major
    if may_be_oval and (oval := search.oval(is_expected=pupil is not None and pupil.minor < _OVAL * pupil.major)):
        its_pupil = _fit_pupil(outline, oval.shape)
        if _is_foreshortened(oval.shape, its_pupil):
            limbus, pupil = oval.shape, its_pupil
    return limbus, pupil


def _is_settled(search: LimbusSearch, limbus: Ellipse, pupil: Ellipse | None) -> bool:
    """Whether enough of a round limbus shows to fix it: most of it, or a good part around a round pupil."""
    coverage = search.round.coverage if search.round else 0
    if pupil and pupil.minor > _ROUND * pupil.major and math.dist(pupil[:2], limbus[:2]) < _CONCENTRIC * limbus.major:
        return coverage > _FAIR_COVERAGE
    return coverage > WELL_COVERED


def _fit_pupil(outline: Outline, limbus: Ellipse) -> Ellipse | None:
    search = PupilSearch(outline, limbus)
    fit = search.oval(is_expected=limbus.minor < _OVAL * limbus.major) or search.round
    return fit.shape if fit and fit.coverage >= _LEAST_PUPIL_COVERAGE else None


def _is_foreshortened(limbus: Ellipse, pupil: Ellipse | None) -> bool:
    """A gaze to the side narrows the pupil as much as the limbus. Eyelids do not, and they only flatten."""
    if limbus.minor > _OVAL * limbus.major or abs(math.sin(limbus.angle)) > 0.5:
        return True
    if pupil is None:
        return False
    long, short = pupil.radii([limbus.angle, limbus.angle + math.pi / 2])
    return bool(1 - short / long > 0.5 * (1 - limbus.minor / limbus.major))
