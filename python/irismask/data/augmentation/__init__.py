"""Training records that are drawn afresh for each step. A batch depends only on the seed and its number."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from irismask.data.augmentation.cameras import Cameras
from irismask.data.augmentation.occlusions import Occlusions
from irismask.data.augmentation.papers import Jitter, Placement, Trimming
from irismask.data.augmentation.stock import Stock
from irismask.data.datasets import Sample
from irismask.data.frames import Size


class Batches(Protocol):
    @property
    def stocks(self) -> Sequence[Stock[Any]]: ...

    def __call__(self, number: int) -> NDArray[np.uint8]: ...


AUGMENTATIONS: dict[str, Callable[[Sequence[Sample], Size, int, int], Batches]] = {
    "cameras": Cameras,
    "occlusions": Occlusions,
    "trimming": Trimming,
    "jitter": Jitter,
    "placement": Placement,
}
"""Each is given the samples, the net's size, the batch size and the seed."""
