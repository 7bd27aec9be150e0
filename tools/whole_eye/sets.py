"""The images that a measure is taken on."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from irismask.data.datasets import Sample, load_dataset
from irismask.data.splits import default_split
from irismask.metrics import Confusion

_NEVER_TRAINED_ON = ("inp", "mmu")


class Row(NamedTuple):
    measure: str
    value: str
    images: int


@dataclass(frozen=True)
class Sets:
    data: Path
    training_side: bool
    """For choosing thresholds. It leaves out every set that is for scoring only."""
    most: int | None

    def may_use(self, folder: str) -> bool:
        """Whether a set that has no training side is there, and may be scored."""
        return not self.training_side and (self.data / folder).exists()

    def samples(self, name: str) -> Sequence[Sample]:
        if name in _NEVER_TRAINED_ON:
            return self.some(load_dataset(name, self.data).samples) if self.may_use(name) else []
        split = default_split(load_dataset(name, self.data))
        return self.some(split.train if self.training_side else split.test)

    def some[Item](self, items: Sequence[Item]) -> Sequence[Item]:
        return items[:: -(-len(items) // self.most)] if self.most and items else items


def f1(mask: NDArray[np.bool_], truth: NDArray[np.bool_]) -> float:
    return Confusion.between(mask, truth).scores()["f1"] or 0.0


def share(outcomes: Sequence[bool]) -> str:
    return f"{np.mean(outcomes):.1%}"
