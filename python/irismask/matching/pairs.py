"""Going through all pairs once, and keeping only what a report needs."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from irismask.matching.identities import Identity
from irismask.recognition.codes import WAVELENGTHS, Template
from irismask.recognition.distances import Block, all_distances
from irismask.recognition.rates import Tally

_WORST_KEPT = 20


class Pair(NamedTuple):
    distance: float
    first: int
    second: int


def pair_blocks(templates: Sequence[Template | None], wavelengths: Sequence[int] = WAVELENGTHS) -> Iterator[Block]:
    """A pair with an image that gave no code has an infinite distance."""
    has_code = np.array([template is not None for template in templates])
    coded, everyone = np.flatnonzero(has_code), np.arange(len(templates))
    for one, other, distances in all_distances([template for template in templates if template], wavelengths):
        yield coded[one], coded[other], distances
    for failed in np.flatnonzero(~has_code):
        others = np.flatnonzero(has_code | (everyone > failed))
        yield np.full(len(others), failed), others, np.full(len(others), np.inf, np.float32)


class PairLedger:
    def __init__(self, contents: Sequence[str], identities: Sequence[Identity] | None) -> None:
        """`contents` are digests, the same for copies of one picture."""
        self._contents, self.duplicates = _numbered(contents), 0
        self.nearest, self.nearest_distance = np.full(len(contents), -1), np.full(len(contents), np.inf, np.float32)
        self.worst: dict[bool, list[Pair]] = {True: [], False: []}
        """The farthest genuine pairs and the nearest impostors, by whether they are genuine."""
        self.eyes = _numbered([each.key for each in identities or ()])
        self.subjects = _numbered([each.key[0] for each in identities or ()])
        self.tally = Tally(self.subjects) if identities else None

    def add(self, one: NDArray[np.intp], other: NDArray[np.intp], distances: NDArray[np.float32]) -> None:
        # A copy would be a genuine pair that cannot fail, or an impostor that is only a wrong name.
        differ = self._contents[one] != self._contents[other]
        self.duplicates += int(np.count_nonzero(~differ))
        one, other, distances = one[differ], other[differ], distances[differ]
        for images, partners in ((one, other), (other, one)):
            np.minimum.at(self.nearest_distance, images, distances)
            is_nearest = (distances == self.nearest_distance[images]) & np.isfinite(distances)
            self.nearest[images[is_nearest]] = partners[is_nearest]
        if self.tally:
            genuine = self.eyes[one] == self.eyes[other]
            self.tally.add(one, other, distances, genuine)
            for kind, sign in ((True, -1), (False, 1)):
                places = np.flatnonzero((genuine == kind) & np.isfinite(distances))
                if len(places) > _WORST_KEPT:
                    places = places[np.argpartition(sign * distances[places], _WORST_KEPT)[:_WORST_KEPT]]
                found = map(Pair, distances[places].tolist(), one[places].tolist(), other[places].tolist(), strict=True)
                self.worst[kind] = sorted([*self.worst[kind], *found], reverse=kind)[:_WORST_KEPT]


def _numbered(keys: Sequence[object]) -> NDArray[np.intp]:
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.intp)
