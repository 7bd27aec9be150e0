"""What a segmenter finds in one image."""

import base64
import html
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from irismask.data.frames import Box, Size, resize_image
from irismask.data.images import encode
from irismask.geometry.boundaries import Boundaries
from irismask.geometry.lids import Lids
from irismask.geometry.shapes import Circle
from irismask.inference.drawn import DrawnEye
from irismask.inference.eye import Eye, Mask, WholeEye, eyes_in_mask, placed
from irismask.inference.maps import expected_f1
from irismask.inference.overlay import overlay
from irismask.inference.records import EYE_COLUMNS, QUALITY_COLUMNS, Measurements, measure
from irismask.recognition.codes import Template
from irismask.recognition.quality import Quality
from irismask.recognition.unrolling import Unrolled

_SHOWN_SIDE = 800


@dataclass(frozen=True, repr=False)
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
    source: Path | None = field(default=None, init=False)
    """The file that the image was read from."""
    frame: int | None = field(default=None, init=False)
    time: float | None = field(default=None, init=False)
    """In a recording: the frame's number from 0, and its seconds from the first, if the file says."""

    def __post_init__(self) -> None:
        # A camera loop reuses its buffer, perhaps before the texture or the quality is asked for.
        object.__setattr__(self, "image", self.image.copy())

    @classmethod
    def of_drawn(cls, image: NDArray[np.uint8], drawn: Sequence[DrawnEye], *, has_shapes: bool) -> Result:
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

    @property
    def template(self) -> Template | None:
        """The iris code, for `irismask.compare`."""
        return self.largest_eye.template if self.largest_eye else None

    def coming_from(self, source: Path, frame: int | None = None, time: float | None = None) -> Result:
        vars(self).update(source=source, frame=frame, time=time)  # A copy would copy the image again.
        return self

    def overlay(self) -> NDArray[np.uint8]:
        """The image in RGB: usable iris blue and the rest red, the limbus green, the pupil yellow, the lids pink."""
        return overlay(self.image, self.eyes)

    def records(self, *, quality: bool = False) -> list[Measurements]:
        """A dictionary of plain values for each eye, or one if there is none, as `pandas.DataFrame` takes them."""
        time = None if self.time is None else round(self.time, 4)
        place = {"file": str(self.source) if self.source else None, "frame": self.frame, "time": time}
        blank: Measurements = {
            **place,
            "status": self.status,
            "iris_pixels": 0,
            **dict.fromkeys((*EYE_COLUMNS, *QUALITY_COLUMNS * quality)),
        }
        return [blank | measure(eye, number, quality=quality) for number, eye in enumerate(self.eyes, 1)] or [blank]

    def __repr__(self) -> str:
        def describe(eye: Eye) -> str:
            pupil = f"pupil radius {eye.pupil.r:.1f}" if eye.pupil else "no pupil"
            confidence = "" if eye.confidence is None else f", confidence {eye.confidence:.2f}"
            return f"iris at ({eye.limbus.x:.0f}, {eye.limbus.y:.0f}), radius {eye.limbus.r:.1f}, {pupil}{confidence}"

        frame = "" if self.frame is None else f", frame {self.frame}"
        return f"<Result {Size.of(self.mask)}{frame}: {'; '.join(map(describe, self.eyes)) or 'no iris'}>"

    def _repr_png_(self) -> bytes:
        picture, size = self.overlay(), Size.of(self.mask)
        scale = min(_SHOWN_SIDE / max(size), 1)
        return encode(resize_image(picture, Size(*(max(round(side * scale), 1) for side in size))), ".png")

    def _repr_html_(self) -> str:
        """A notebook shows only one form, so this has both the picture and the line."""
        source = f"data:image/png;base64,{base64.b64encode(self._repr_png_()).decode()}"
        return f'<img src="{source}" alt="overlay"><p>{html.escape(repr(self)[1:-1])}</p>'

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
