"""What a segmenter finds in one image."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from irismask.data.frames import Box


@dataclass(frozen=True)
class Result:
    """Every array has the input's height and width."""

    image: NDArray[np.uint8] = field(repr=False)
    mask: NDArray[np.bool_]
    probability: NDArray[np.float32]
    uncertainty: NDArray[np.float32] | None = None
    """The variance of the probability over Monte Carlo samples. None for a model that draws none."""
    region: Box | None = None
    """The part of the image that a detector chose."""

    @property
    def status(self) -> Literal["ok", "no_iris"]:
        return "ok" if self.mask.any() else "no_iris"
