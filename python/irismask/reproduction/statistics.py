"""Means, pooling, paired t-tests, box plots and confidence intervals of scores."""

import math
from collections.abc import Sequence
from statistics import fmean, stdev
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr

Values = NDArray[np.float64]
ALPHA = 0.05
RESAMPLES = 2000


class Estimate(NamedTuple):
    mean: float
    deviation: float | None
    """The sample standard deviation. One value has none."""
    size: int


class TTest(NamedTuple):
    difference: float
    t: float
    p: float


def mean_of(means: Sequence[float]) -> Estimate:
    """Each set or fold counts once, whatever its size, as in the first paper's Tables 6, 7 and 10."""
    return Estimate(fmean(means), stdev(means) if len(means) > 1 else None, len(means))


def pool(parts: Sequence[Estimate]) -> Estimate:
    """The mean and the deviation of all the parts' images together."""
    size = sum(part.size for part in parts)
    mean = sum(part.mean * part.size for part in parts) / size
    squares = sum((part.size - 1) * (part.deviation or 0) ** 2 + part.size * (part.mean - mean) ** 2 for part in parts)
    return Estimate(mean, math.sqrt(squares / (size - 1)) if size > 1 else None, size)


def paired_t_test(first: Values, second: Values) -> TTest:
    """Two-sided, on at least two pairs. Scores that are equal in every pair give t = 0 and p = 1."""
    differences = first - second
    mean, error = float(differences.mean()), float(differences.std(ddof=1)) / math.sqrt(len(differences))
    t = 0.0
    if mean:
        t = mean / error if error else math.copysign(math.inf, mean)
    return TTest(mean, t, float(2 * stdtr(len(differences) - 1, -abs(t))))


def holm_corrected(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down method: under `ALPHA`, the chance of any false finding among them all is at most that."""
    order, corrected = np.argsort(p_values), np.empty(len(p_values))
    corrected[order] = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return [min(float(p), 1.0) for p in corrected]


def resampled_means(values: Values, subjects: Sequence[str], *, seed: int = 0) -> Values | None:
    """Means over images, of subjects drawn with replacement. A single subject gives none.

    The draws depend only on the seed and the subjects, so two methods' means can be subtracted draw by draw.
    """
    names, groups = np.unique(subjects, return_inverse=True)
    if len(names) < 2:
        return None
    sums, counts = np.bincount(groups, values), np.bincount(groups)
    random = np.random.default_rng(seed)
    # In slices, so that memory stays small for a large set.
    draws = (random.integers(len(names), size=(100, len(names))) for _ in range(RESAMPLES // 100))
    return np.concatenate([sums[draw].sum(axis=1) / counts[draw].sum(axis=1) for draw in draws])


def central_interval(means: Values) -> tuple[float, float]:
    """The 95% percentile bootstrap interval, from resampled means."""
    low, high = np.quantile(means, (ALPHA / 2, 1 - ALPHA / 2))
    return float(low), float(high)
