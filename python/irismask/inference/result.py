"""What a segmenter finds in one image."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from irismask.data.frames import Box, Size
from irismask.geometry.boundaries import Boundaries
from irismask.geometry.lids import Lids
from irismask.geometry.shapes import Circle
from irismask.inference.drawn import DrawnEye
from irismask.inference.eye import Eye, Mask, WholeEye, eyes_in_mask, placed
from irismask.inference.maps import expected_f1
from irismask.recognition.quality import Quality
from irismask.recognition.unrolling import Unrolled


@dataclass(frozen=True)
class Result:
    """Every array has the input's height and width, and holds all eyes. What follows is computed on first use."""

    image: NDArray[np.uint8] = field(repr=False)
    mask: Mask
    probability: NDArray[np.float32]
    uncertainty: NDArray[np.float32] | None = None
    """The variance of the probability over Monte Carlo samples. None for a model that draws none."""
    region: Box | None = None
    """The part of the image that a detector chose. None if there is no detector, or it found nothing."""
    drawn: tuple[DrawnEye, ...] | None = field(default=None, repr=False)
    """Each eye's maps. None for a model that draws only the iris."""

    def __post_init__(self) -> None:
        # A camera loop reuses its buffer, perhaps before the texture or the quality is asked for.
        object.__setattr__(self, "image", self.image.copy())

    @classmethod
    def of_drawn(cls, image: NDArray[np.uint8], drawn: Sequence[DrawnEye], *, has_shapes: bool) -> "Result":
        probability, mask = np.zeros(image.shape[:2], np.float32), np.zeros(image.shape[:2], bool)
        for eye in drawn:
            box, iris = eye.in_pixels(eye.near.iris, Size.of(image))
            np.maximum(probability[box.window], iris, out=probability[box.window])
            mask[box.window] |= iris > 0.5
        return cls(image, mask, probability, drawn=tuple(drawn) if has_shapes else None)

    @property
    def status(self) -> Literal["ok", "no_iris"]:
        return "ok" if self.mask.any() else "no_iris"

    @cached_property
    def eyes(self) -> tuple[Eye, ...]:
        """From the image's left to its right."""
        eyes = eyes_in_mask(self.image, self.mask, self.probability) if self.drawn is None else self._whole_eyes()
        return tuple(sorted(eyes, key=lambda eye: eye.limbus[:2]) if len(eyes) > 1 else eyes)

    @cached_property
    def largest_eye(self) -> Eye | None:
        """The one with the most iris. The boundaries, lids, texture and quality below are its own."""
        return max(self.eyes, key=lambda eye: np.count_nonzero(eye.mask), default=None)

    @cached_property
    def usable(self) -> Mask:
        """The mask without lashes and reflections. The mask itself for a model that cannot tell."""
        return self.mask if self.drawn is None else self._union(eye.usable for eye in self.eyes)

    @cached_property
    def opening(self) -> Mask | None:
        """All between the lids. None for a model that cannot tell."""
        return None if self.drawn is None else self._union(eye.opening for eye in self.eyes)

    @property
    def confidence(self) -> float | None:
        return self.largest_eye.confidence if self.largest_eye else None

    @property
    def boundaries(self) -> Boundaries | None:
        """The limbus and the pupil as ellipses. None without an iris."""
        return self.largest_eye.boundaries if self.largest_eye else None

    @property
    def limbus(self) -> Circle | None:
        return self.largest_eye.limbus if self.largest_eye else None

    @property
    def pupil(self) -> Circle | None:
        """None also where it is hidden or doubtful."""
        return self.largest_eye.pupil if self.largest_eye else None

    @property
    def lids(self) -> Lids:
        return self.largest_eye.lids if self.largest_eye else Lids(None, None)

    @property
    def unrolled(self) -> Unrolled | None:
        """The 512×64 texture and its mask. None without a pupil."""
        return self.largest_eye.unrolled if self.largest_eye else None

    @property
    def quality(self) -> Quality:
        """Its measures are all None without an iris."""
        return self.largest_eye.quality if self.largest_eye else Quality()

    def _whole_eyes(self) -> list[Eye]:
        size = Size.of(self.mask)
        eyes: list[Eye] = []
        for drawn in self.drawn or ():
            box, iris = drawn.in_pixels(drawn.near.iris, size)
            if (own := (iris > 0.5) & self.mask[box.window]).any():
                eyes.append(WholeEye(self.image, placed(box, own, size), expected_f1(drawn.near.iris), drawn))
        return eyes

    def _union(self, masks: Iterable[Mask | None]) -> Mask:
        return reduce(np.logical_or, (mask for mask in masks if mask is not None), np.zeros_like(self.mask))
