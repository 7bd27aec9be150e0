"""Which eye of a recording is which, also while another is shut or lost."""

from collections.abc import Sequence
from itertools import combinations

_FRAMES_TO_BELIEVE = 3
"""A false find in one frame must not renumber the eye beside it for good."""
_MOST_EYES = 8


class EyeNumbers:
    """Eyes count from the left, among the most that have been seen together."""

    def __init__(self) -> None:
        self._places: list[complex] = []
        self._frames_with_more = 0

    def of_next_frame(self, centres: Sequence[complex]) -> list[int]:
        """The centres are in order from the left."""
        self._frames_with_more = self._frames_with_more + 1 if len(centres) > len(self._places) else 0
        if self._frames_with_more:
            if self._frames_with_more >= _FRAMES_TO_BELIEVE and len(centres) <= _MOST_EYES:
                self._places = list(centres)
            return list(range(1, len(centres) + 1))
        nearest = min(
            combinations(range(len(self._places)), len(centres)),
            key=lambda chosen: sum(abs(self._places[n] - centre) for n, centre in zip(chosen, centres, strict=True)),
        )
        # The head takes the unseen eyes along.
        shift = sum(centre - self._places[n] for n, centre in zip(nearest, centres, strict=True)) / max(len(centres), 1)
        self._places = [place + shift for place in self._places]
        for n, centre in zip(nearest, centres, strict=True):
            self._places[n] = centre
        return [n + 1 for n in nearest]
