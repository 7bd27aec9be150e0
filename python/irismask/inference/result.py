"""What a segmenter finds in one image."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from irismask.data.frames import Box
from irismask.data.images import to_grey
from irismask.geometry.boundaries import Boundaries, find_boundaries
from irismask.geometry.lids import Lids, find_lids
from irismask.geometry.shapes import Circle
from irismask.recognition.quality import Quality, measure_quality
from irismask.recognition.unrolling import Unrolled, unroll


@dataclass(frozen=True)
class Result:
    """Every field's array has the input's height and width. What follows from the mask is computed on first use."""

    image: NDArray[np.uint8] = field(repr=False)
    mask: NDArray[np.bool_]
    probability: NDArray[np.float32]
    uncertainty: NDArray[np.float32] | None = None
    """The variance of the probability over Monte Carlo samples. None for a model that draws none."""
    region: Box | None = None
    """The part of the image that a detector chose. None if there is no detector, or it found nothing."""

    def __post_init__(self) -> None:
        # A camera loop reuses its buffer, perhaps before the texture or the quality is asked for.
        object.__setattr__(self, "image", self.image.copy())

    @property
    def status(self) -> Literal["ok", "no_iris"]:
        return "ok" if self.mask.any() else "no_iris"

    @cached_property
    def boundaries(self) -> Boundaries | None:
        """The limbus and the pupil as ellipses. None for an empty mask."""
        return find_boundaries(self.mask)

    @cached_property
    def limbus(self) -> Circle | None:
        return self.boundaries.limbus.circle if self.boundaries else None

    @cached_property
    def pupil(self) -> Circle | None:
        """None also for a mask that has no opening for the pupil."""
        return self.boundaries.pupil.circle if self.boundaries and self.boundaries.pupil else None

    @cached_property
    def lids(self) -> Lids:
        return find_lids(self.boundaries) if self.boundaries else Lids(None, None)

    @cached_property
    def unrolled(self) -> Unrolled | None:
        """The 512×64 texture and its mask. None without a pupil."""
        if self.boundaries is None or self.boundaries.pupil is None:
            return None
        return unroll(to_grey(self.image), self.mask, self.boundaries.pupil, self.boundaries.limbus)

    @cached_property
    def quality(self) -> Quality:
        """Eight measures, which are all None without an iris."""
        if self.boundaries is None:
            return Quality()
        return measure_quality(to_grey(self.image), self.mask, self.boundaries, self.lids)
