"""The shapes and traits of an imaginary eye, drawn at random. Lengths are in pixels unless they say otherwise."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from irismask.data.frames import Size
from irismask.geometry.shapes import Circle

Field = NDArray[Any]  # float32, which numpy's stubs lose track of in arithmetic with Python's floats.


@dataclass(frozen=True)
class Person:
    """What stays the same in all pictures of one subject. Shades run from 0 to 1."""

    skin: float
    sclera: float
    iris: float
    iris_pattern: Field
    """Relative brightness: rows go from the pupil to the limbus, and columns go round."""
    half_width: float
    """From the middle of the eye to a corner, in iris radii."""
    openness: float
    lash_count: int
    lash_length: float


@dataclass(frozen=True)
class Pose:
    """Where everything is in one picture."""

    pupil: Circle
    limbus: Circle
    centre: tuple[float, float]
    half_width: float
    upper_height: float
    lower_depth: float
    tilt: float
    nose_side: int
    """1 if the nose is to the right, otherwise -1."""

    def along(self, x: Field) -> Field:
        """Position between the corners: -1 at the outer one and 1 at the nose's."""
        return (x - self.centre[0]) * (self.nose_side / self.half_width)

    def lids(self, x: Field) -> tuple[Field, Field]:
        """The y of the upper and the lower lid's edge at each x. They cross at the corners."""
        along = self.along(x)
        axis = self.centre[1] + self.tilt * (x - self.centre[0])
        arch = 1 - along**2
        # The upper lid peaks nearer the nose, and the lower one farther from it.
        skew = 0.2 * np.clip(along, -1, 1)
        return axis - self.upper_height * arch * (1 + skew), axis + self.lower_depth * arch * (1 - skew)


def draw_person(rng: np.random.Generator) -> Person:
    skin = rng.uniform(0.55, 0.78)
    return Person(
        skin=skin,
        sclera=skin + rng.uniform(-0.02, 0.14),
        iris=rng.uniform(0.26, 0.46),
        iris_pattern=_draw_iris_pattern(rng),
        half_width=rng.uniform(2.0, 2.45),
        openness=rng.uniform(0.88, 1.12),
        lash_count=int(rng.integers(45, 100)),
        lash_length=rng.uniform(0.35, 0.7),
    )


def draw_pose(rng: np.random.Generator, person: Person, size: Size) -> Pose:
    radius = min(size.height, 0.8 * size.width) * rng.uniform(0.2, 0.34)
    centre = size.width * rng.uniform(0.41, 0.59), size.height * rng.uniform(0.46, 0.62)
    gaze_x, gaze_y = radius * rng.triangular(-0.6, 0, 0.6), radius * rng.uniform(-0.26, 0.02)
    limbus = Circle(centre[0] + gaze_x, centre[1] + gaze_y, radius)
    # The pupil lies behind the cornea and off centre, so the two circles are not concentric.
    offset_x, offset_y = (radius * float(offset) for offset in rng.uniform(-0.04, 0.04, 2))
    return Pose(
        pupil=Circle(limbus.x + offset_x, limbus.y + offset_y, radius * rng.uniform(0.25, 0.53)),
        limbus=limbus,
        centre=centre,
        half_width=radius * person.half_width,
        upper_height=radius * person.openness * rng.triangular(0.45, 0.95, 1.15) - 0.5 * gaze_y,
        lower_depth=radius * person.openness * rng.uniform(0.62, 0.92),
        tilt=rng.uniform(-0.13, 0.13),
        nose_side=1 if rng.random() < 0.5 else -1,
    )


def smooth_noise(rng: np.random.Generator, cells: Size, size: Size) -> Field:
    """Noise of about unit deviation, with this many independent values across and down."""
    coarse = rng.standard_normal((cells.height, cells.width), np.float32)
    return np.asarray(cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC), np.float32)


def bump(distance: Field, width: float) -> Field:
    # Capped, because results too small for a normal float are slow to compute with.
    return np.asarray(np.exp(-np.minimum((distance / width) ** 2, 20)))


def _draw_iris_pattern(rng: np.random.Generator) -> Field:
    size = Size(384, 48)
    outward = np.linspace(0, 1, size.height, dtype=np.float32)[:, np.newaxis]

    def ring(middle: float | Field, width: float) -> Field:
        return bump(outward - middle, width)

    collarette = rng.uniform(0.25, 0.4) + 0.05 * smooth_noise(rng, Size(30, 1), Size(size.width, 1))
    fibres = 0.07 * smooth_noise(rng, Size(170, 4), size) + 0.06 * smooth_noise(rng, Size(60, 7), size)
    crypts = np.maximum(smooth_noise(rng, Size(48, 8), size) - 0.8, 0) * ring(collarette + 0.1, 0.28)
    furrows = smooth_noise(rng, Size(8, 24), size) * ring(0.75, 0.18)
    relief = rng.uniform(0.8, 1.5) * (fibres * (1.25 - 0.8 * outward) - 0.3 * crypts + 0.04 * furrows)
    rings = rng.uniform(0.08, 0.25) * ring(collarette, 0.12) - 0.35 * ring(0, 0.07) - 0.2 * ring(1, 0.16)
    return np.asarray(1 + relief + rings, np.float32)
