"""Scores of a predicted mask against the true one. The iris is the positive class."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

METRICS = ("nice1", "nice2", "precision", "recall", "f1", "iou")


@dataclass(frozen=True)
class Confusion:
    """Pixel counts for one image."""

    tp: int
    fp: int
    fn: int
    tn: int

    @classmethod
    def between(cls, predicted: NDArray[np.bool_], truth: NDArray[np.bool_]) -> Confusion:
        tp = int(np.count_nonzero(predicted & truth))
        fp = int(np.count_nonzero(predicted)) - tp
        fn = int(np.count_nonzero(truth)) - tp
        return cls(tp, fp, fn, truth.size - tp - fp - fn)

    def scores(self) -> dict[str, float]:
        tp, fp, fn, tn = self.tp, self.fp, self.fn, self.tn
        # Two empty masks agree fully. When only one is empty, nothing overlaps.
        undefined_overlap = float(tp + fp + fn == 0)
        return {
            "nice1": (fp + fn) / (tp + fp + fn + tn),
            "nice2": (_ratio(fp, fp + tn, 0.0) + _ratio(fn, fn + tp, 0.0)) / 2,
            "precision": _ratio(tp, tp + fp, undefined_overlap),
            "recall": _ratio(tp, tp + fn, undefined_overlap),
            "f1": _ratio(2 * tp, 2 * tp + fp + fn, undefined_overlap),
            "iou": _ratio(tp, tp + fp + fn, undefined_overlap),
        }


def summarise(confusions: Sequence[Confusion]) -> dict[str, float]:
    """Each metric's mean over images and its sample standard deviation, with the counts of empty masks."""
    scores = [confusion.scores() for confusion in confusions]
    summary: dict[str, float] = {"images": len(scores)}
    for metric in METRICS:
        values = np.array([score[metric] for score in scores])
        summary[metric] = float(values.mean())
        summary[f"{metric}_std"] = float(values.std(ddof=1)) if len(values) > 1 else 0.0
    summary["empty_predictions"] = sum(each.tp + each.fp == 0 for each in confusions)
    summary["empty_truths"] = sum(each.tp + each.fn == 0 for each in confusions)
    return summary


class ErrorRanking:
    """How well uncertainty tells wrong pixels from right ones, pooled over any number of images in fixed memory."""

    # The top 16 bits of a non-negative float32 keep its order, to within 1%.
    _BINS = 1 << 15

    def __init__(self) -> None:
        self._right, self._wrong = np.zeros((2, self._BINS))

    def add(self, uncertainty: NDArray[np.float32], wrong: NDArray[np.bool_]) -> None:
        bins = np.abs(uncertainty).view(np.uint32) >> 16
        self._right += np.bincount(bins[~wrong], minlength=self._BINS)
        self._wrong += np.bincount(bins[wrong], minlength=self._BINS)

    def merge(self, other: ErrorRanking) -> None:
        self._right += other._right
        self._wrong += other._wrong

    def area_under_roc(self) -> float | None:
        """The chance that a wrong pixel is less certain than a right one. None unless there are both kinds."""
        pairs = self._right.sum() * self._wrong.sum()
        outranked = np.cumsum(self._right) - self._right / 2
        return float(self._wrong @ outranked / pairs) if pairs else None


def _ratio(part: int, whole: int, undefined: float) -> float:
    return part / whole if whole else undefined
