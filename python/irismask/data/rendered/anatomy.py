"""The shapes and traits of an imaginary eye, drawn at random. Lengths are in pixels unless they say otherwise."""

from dataclasses import dataclass

import numpy as np

from irismask.data.frames import Size
from irismask.data.rendered.fields import Colour, Field, bump, side, smooth_noise
from irismask.geometry.shapes import Circle


@dataclass(frozen=True)
class Person:
    """What stays the same in all pictures of one subject. The defaults give a plain eye in near infrared."""

    skin: Colour
    sclera: Colour
    iris: Colour
    iris_pattern: Field
    """Relative brightness: rows go from the pupil to the limbus, and columns go round."""
    half_width: float
    """From the middle of the eye to a corner, in iris radii."""
    openness: float
    lash_count: int
    lash_length: float
    lash_weight: float = 1.0
    lash_haze: float = 0.0
    """How much lashes too fine to tell apart, and their shadows, darken the lids."""
    inner_iris: Colour | None = None
    """The colour next to the pupil, where it differs."""
    limbal_ring: float = 0.0
    limbus_softness: float = 0.09
    """In iris radii."""
    flesh: Colour = 1.0
    """The tint of the caruncle, the lids' rims and the veins."""
    veins: int = 0
    crease: float = 1.0
    """How deep the upper lid's fold is. A monolid has none."""
    eyeliner: float = 0.0
    """Its width in iris radii."""
    eyeshadow: Colour | None = None
    """The tint of the lids."""

    @property
    def channels(self) -> int:
        return int(np.size(self.skin))


@dataclass(frozen=True)
class Lighting:
    """What the light does to the eyeball. The defaults are those of an iris camera."""

    pupil: Colour | None = None
    """Its colour, where it is not simply dark."""
    lid_shadow: float = 0.22
    """How far it reaches, in iris radii."""
    socket_shadow: float = 0.0
    """How much darker the eyeball gets towards the corners."""
    lid_softness: float = 0.0
    """How much wider than in sharp light the lids' edges look, in iris radii."""
    lamps: bool = True
    windows: int = 0
    """How many bright shapes the cornea mirrors."""
    caustic: complex = 0
    """The cornea gathers light on the far side of the iris: towards where, and how much."""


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
    gaze: complex = 0
    """Its direction in the picture, times the sine of its angle to the camera. It flattens both circles."""
    skew: float = 0.2
    """How much nearer the nose the upper lid peaks, and how much farther from it the lower one."""
    fullness: float = 0.0
    """Above 0 the opening has blunt ends, and below 0 pointed ones."""
    epicanthus: float = 0.0
    """How far a fold of skin pulls the nose's corner down, in half widths."""
    closure: float = 0.0
    """How far the upper lid has come down to the lower one, from 0 to 1."""
    ripple: tuple[float, float] = (0, 0)
    """How far the upper and the lower lid stray from a smooth arch, as a share of its height."""

    def offset(self, circle: Circle, x: Field, y: Field) -> tuple[Field, Field]:
        """From the circle's centre, measured in the plane of the iris."""
        across, down = x - circle.x, y - circle.y
        if not self.gaze:
            return across, down
        cosine = (1 - abs(self.gaze) ** 2) ** 0.5
        stretch = (across * self.gaze.real + down * self.gaze.imag) / (cosine * (1 + cosine))
        return across + stretch * self.gaze.real, down + stretch * self.gaze.imag

    def depth_in(self, circle: Circle, x: Field, y: Field) -> Field:
        """The distance from the circle's edge, positive inside."""
        across, down = self.offset(circle, x, y)
        return np.asarray(circle.r - np.sqrt(across**2 + down**2), np.float32)

    def along(self, x: Field) -> Field:
        """Position between the corners: -1 at the outer one and 1 at the nose's."""
        return np.asarray((x - self.centre[0]) * (self.nose_side / self.half_width))

    def lids(self, x: Field) -> tuple[Field, Field]:
        """The y of the upper and the lower lid's edge at each x. They cross at the corners."""
        along = self.along(x)
        within = np.clip(along, -1, 1)
        axis = self.centre[1] + self.tilt * (x - self.centre[0])
        axis = axis + self.epicanthus * self.half_width * np.maximum(within, 0) ** 4
        arch = (1 - along**2) * (1 + self.fullness * within**2)
        upper = axis - self.upper_height * arch * (1 + self.skew * within + self.ripple[0] * np.sin(5 * within + 1))
        lower = axis + self.lower_depth * arch * (1 - self.skew * within + self.ripple[1] * np.sin(4 * within + 2))
        return upper + self.closure * np.maximum(lower - upper, 0), lower


def draw_person(rng: np.random.Generator) -> Person:
    skin = rng.uniform(0.55, 0.78)
    return Person(
        skin=skin,
        sclera=skin + rng.uniform(-0.02, 0.14),
        iris=rng.uniform(0.26, 0.46),
        iris_pattern=draw_iris_pattern(rng),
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
        nose_side=side(rng),
    )


def draw_iris_pattern(rng: np.random.Generator) -> Field:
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
