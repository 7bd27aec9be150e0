"""Error rates of verification, from counts of distances. A pair matches if its distance is at most the threshold."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Counts = NDArray[np.float64]
BINS = 5001
"""Of distances from 0 to 0.5. One more bin holds the pairs with an image that gave no code, which never match."""
LEVELS = np.linspace(0, 0.5, BINS)
STRICT_FMR = 0.001
_MOST_GROUPS, _RESAMPLES = 200, 500


@dataclass(frozen=True)
class Rates:
    """None where there are too few pairs to tell."""

    eer: float | None
    """Where the false match rate, FMR, equals the false non-match rate, FNMR."""
    fnmr_at_fmr_0_001: float | None
    d_prime: float | None
    """The means' difference, in pooled deviations, of the pairs with two codes."""


def error_curve(genuine: Counts, impostor: Counts) -> tuple[Counts, Counts]:
    """FMR and FNMR: below every distance, at each of `LEVELS`, and where even failures match."""
    return np.append(0, impostor.cumsum()) / impostor.sum(), 1 - np.append(0, genuine.cumsum()) / genuine.sum()


def rates_of(genuine: Counts, impostor: Counts) -> Rates:
    if not (genuine.sum() and impostor.sum()):
        return Rates(None, None, None)
    fmr, fnmr = error_curve(genuine, impostor)
    after = int(np.argmax(fmr >= fnmr))
    gaps = (fnmr - fmr)[after - 1 : after + 1]
    eer = fmr[after - 1] + (fmr[after] - fmr[after - 1]) * gaps[0] / (gaps[0] - gaps[1])
    strict = float(fnmr[fmr <= STRICT_FMR][-1]) if impostor.sum() >= 1 / STRICT_FMR else None
    return Rates(float(eer), strict, _d_prime(genuine[:BINS], impostor[:BINS]))


def _d_prime(*both: Counts) -> float | None:
    if min(counts.sum() for counts in both) < 2:
        return None
    means = [np.average(LEVELS, weights=counts) for counts in both]
    variance = np.mean(
        [np.average((LEVELS - mean) ** 2, weights=counts) for mean, counts in zip(means, both, strict=True)]
    )
    return float((means[1] - means[0]) / np.sqrt(variance)) if variance else None


class Tally:
    """Counts pairs by subject, in fixed memory. Beyond 200, subjects are resampled in groups."""

    def __init__(self, subjects: NDArray[np.intp]) -> None:
        """`subjects` has each image's, numbered from 0."""
        self._groups = subjects % _MOST_GROUPS
        self._counts = np.zeros((2, int(self._groups.max()) + 1, BINS + 1))

    def add(
        self, one: NDArray[np.intp], other: NDArray[np.intp], distances: NDArray[np.float32], genuine: NDArray[np.bool_]
    ) -> None:
        """A failure's distance is infinite. Each pair counts by half for the subject of each image."""
        bins = np.minimum(np.rint(distances * (2 * (BINS - 1))), BINS).astype(np.intp)
        for images in (one, other):
            np.add.at(self._counts, ((~genuine).astype(np.intp), self._groups[images], bins), 0.5)

    @property
    def genuine(self) -> Counts:
        return np.asarray(self._counts[0].sum(axis=0))

    @property
    def impostor(self) -> Counts:
        return np.asarray(self._counts[1].sum(axis=0))

    def intervals(self) -> tuple[Rates, Rates]:
        """The ends of 95% intervals, from seeded draws of the subjects with replacement."""
        groups = self._counts.shape[1]
        draws = np.random.default_rng(0).multinomial(groups, np.full(groups, 1 / groups), _RESAMPLES)
        drawn = [vars(rates_of(*both)).values() for both in zip(*(draws @ self._counts), strict=True)]
        known = ([value for value in values if value is not None] for values in zip(*drawn, strict=True))
        ends = [
            np.percentile(values, (2.5, 97.5)).tolist() if values and groups > 1 else (None, None) for values in known
        ]
        low, high = zip(*ends, strict=True)
        return Rates(*low), Rates(*high)
