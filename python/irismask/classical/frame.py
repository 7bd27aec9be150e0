"""What surrounds every method: the working size, the radius limits, and the decision that there is no iris."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from irismask.classical import Radii
from irismask.classical.regions import Mask, Pixels, disc
from irismask.data.frames import Size
from irismask.data.images import to_grey
from irismask.geometry.shapes import Circle

# The methods' lengths are pixels, chosen for frames from 320×240 to 640×480. Others are brought into that span.
_LEAST_SHORT_SIDE = 240
_MOST_PIXELS = 640 * 480
_TOO_NARROW = 32
_LEAST_RADIUS = 4.0
_LEAST_IRIS_TO_PUPIL = 1.2


class Span(NamedTuple):
    """A range of radii, which is empty when `low` exceeds `high`."""

    low: float
    high: float

    @property
    def empty(self) -> bool:
        return self.low > self.high

    def within(self, low: float, high: float) -> Span:
        return Span(max(self.low, low), min(self.high, high))

    def nearest(self, low: float, high: float) -> Span:
        """Like `within`, but where the two do not meet, this span's nearer end."""
        return Span(self.clamp(low), self.clamp(high))

    def clamp(self, radius: float) -> float:
        return min(max(radius, self.low), self.high)

    def admits(self, radius: float) -> bool:
        """With a tenth to spare, since fitting moves a boundary that was found at a limit."""
        return 0.9 * self.low <= radius <= 1.1 * self.high

    def steps(self, step: float = 1.0) -> Pixels:
        return np.arange(self.low, self.high + 1e-6, step)


class Defaults(NamedTuple):
    """Radii as shares of the image's short side."""

    pupil: Span
    iris: Span


IRIS_CAMERA = Defaults(pupil=Span(0.04, 0.32), iris=Span(0.16, 0.55))
COLOUR_CAMERA = Defaults(pupil=Span(0.02, 0.32), iris=Span(0.096, 0.55))


@dataclass(frozen=True)
class Frame:
    """An image at the working size, and the radii to look for in it."""

    image: Pixels
    grey: Pixels
    pupil: Span
    iris: Span
    given: Radii

    def around(self, pupil: Circle, least: float, most: float) -> Span:
        """The limbus's radii: a method's own multiples of the pupil's radius, unless the user has set them."""
        if self.given.iris:
            return self.iris.within(_LEAST_IRIS_TO_PUPIL * pupil.r, math.inf)
        return self.iris.within(least * pupil.r, most * pupil.r)

    def inside(self, limbus: Circle, least: float, most: float) -> Span:
        """The pupil's radii: a method's own shares of the limbus's radius, unless the user has set them."""
        if self.given.pupil:
            return self.pupil.within(0, limbus.r / _LEAST_IRIS_TO_PUPIL)
        return self.pupil.within(least * limbus.r, most * limbus.r)


class Iris(NamedTuple):
    pupil: Circle
    limbus: Circle
    mask: Mask


def run_method(
    segment: Callable[[Frame], Iris | None], image: NDArray[np.uint8], radii: Radii, defaults: Defaults
) -> Mask:
    frame = working_frame(image, radii, defaults)
    iris = segment(frame) if frame else None
    if frame is None or iris is None or not _is_plausible(iris, frame):
        return np.zeros(image.shape[:2], np.bool_)
    return np.asarray(_resize(iris.mask * np.uint8(255), Size.of(image)) > 127)


def working_frame(image: NDArray[np.uint8], radii: Radii, defaults: Defaults) -> Frame | None:
    """None if the image has no room for an iris of these radii, or shows nothing."""
    own = Size.of(image)
    if min(own) < _TOO_NARROW:
        return None
    scale = min(max(1.0, _LEAST_SHORT_SIDE / min(own)), math.sqrt(_MOST_PIXELS / (own.width * own.height)))
    size = Size(round(own.width * scale), round(own.height * scale))
    if min(size) < _TOO_NARROW:
        return None
    pupil, iris = _limits(radii, defaults, scale, min(size))
    resized = _resize(np.ascontiguousarray(image), size)
    grey = to_grey(resized)
    # Enlarging would give noise a structure.
    if pupil.empty or iris.empty or not _has_structure(to_grey(image) if scale > 1 else grey):
        return None
    return Frame(resized, grey, pupil, iris, radii)


def _limits(radii: Radii, defaults: Defaults, scale: float, short_side: int) -> tuple[Span, Span]:
    pupil, iris = (Span(low * short_side, high * short_side) for low, high in defaults)
    # A range that is given alone draws the other one along.
    if radii.pupil:
        pupil = Span(*(radius * scale for radius in radii.pupil))
        iris = Span(min(iris.low, 2 * pupil.low), max(iris.high, 2 * pupil.high))
    if radii.iris:
        iris = Span(*(radius * scale for radius in radii.iris))
        pupil = pupil if radii.pupil else Span(0.15 * iris.low, 0.75 * iris.high)
    iris = iris.within(2 * _LEAST_RADIUS, short_side)
    return pupil.within(_LEAST_RADIUS, min(short_side / 2, iris.high / _LEAST_IRIS_TO_PUPIL)), iris


def _has_structure(grey: Pixels) -> bool:
    """Averaging blocks of 8×8 leaves an eighth of the deviation of noise, and most of an eye's."""
    blocks = cv2.resize(grey, None, fx=1 / 8, fy=1 / 8, interpolation=cv2.INTER_AREA)
    return bool(blocks.std() > max(1.0, 0.3 * cv2.meanStdDev(grey)[1].item()))


def _is_plausible(iris: Iris, frame: Frame) -> bool:
    """Every method gives its best boundaries whatever the image shows, so they are checked here."""
    pupil, limbus = iris.pupil, iris.limbus
    if not (frame.pupil.admits(pupil.r) and frame.iris.admits(limbus.r) and iris.mask.any()):
        return False
    if pupil.r >= limbus.r or math.dist(pupil[:2], limbus[:2]) >= limbus.r:
        return False
    shape = frame.grey.shape
    inside = frame.grey[disc(shape, pupil)]
    beyond = frame.grey[disc(shape, limbus._replace(r=1.3 * limbus.r)) & ~disc(shape, limbus)]
    return bool(inside.size and beyond.size and np.percentile(inside, 25) + 2 < np.percentile(beyond, 75))


def _resize(image: Pixels, size: Size) -> Pixels:
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if size.width < image.shape[1] else cv2.INTER_LINEAR)
