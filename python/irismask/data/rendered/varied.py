"""Eyes of all kinds in their faces, for training. Warps, exposure, blur and noise are left to the augmentation."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from irismask.data.frames import Size
from irismask.data.labels.labels import Labels
from irismask.data.rendered.anatomy import Lighting, Person, Pose
from irismask.data.rendered.face import paint_face
from irismask.data.rendered.fields import grid, rgb, side, to_image
from irismask.data.rendered.glasses import paint_glasses
from irismask.data.rendered.looks import draw_lighting, draw_varied_person
from irismask.data.rendered.painting import paint_eye
from irismask.geometry.shapes import Circle
from irismask.maps import Map

_COLOUR_SHARE = 0.6
_GLASSES_SHARE = 0.25
_LEAST_VISIBLE_IRIS = 0.45
"""In squared iris radii, of which a whole iris has about 2.6."""
_LEAST_VISIBLE_SLIT = 0.2


def render_varied(seed: int) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
    """An open eye, H×W in near infrared or H×W×3 in RGB, and its mask. The iris's radius is 22 to 70 pixels."""
    rng = np.random.default_rng([3, seed])
    person, size = draw_varied_person(rng, rng.random() < _COLOUR_SHARE), _draw_size(rng)
    radius = 22 * (70 / 22) ** (rng.random() ** 1.7)
    while True:
        pose = _draw_pose(rng, person, size, radius)
        if _visible_iris(pose) > _LEAST_VISIBLE_IRIS:
            return _paint(rng, person, pose, draw_lighting(rng, person), size)[:2]


def render_labelled(seed: int) -> tuple[NDArray[np.uint8], Labels]:
    """Like `render_varied`, with every map. More of the eyes are widely dilated, half closed or lit from the retina."""
    rng = np.random.default_rng([6, seed])
    person, size = draw_varied_person(rng, rng.random() < 0.45), _draw_size(rng)
    radius, lighting = 26 * (70 / 26) ** (rng.random() ** 1.4), draw_lighting(rng, person)
    if rng.random() < 0.08:
        glow = rgb([1, *rng.uniform(0.1, 0.5, 2)]) * rng.uniform(0.35, 1)
        lighting = replace(lighting, pupil=glow if person.channels > 1 else rgb([rng.uniform(0.7, 1.1)]))
    is_dilated, is_blinking = rng.random() < 0.18, rng.random() < 0.2
    while True:
        pose = _draw_pose(rng, person, size, radius)
        if is_dilated:
            pose = replace(pose, pupil=_dilated(pose, rng.uniform(0.65, 0.9)))
        if is_blinking:
            pose = replace(pose, closure=rng.uniform(0.4, 0.85))
        if _visible_iris(pose) > (_LEAST_VISIBLE_SLIT if is_dilated or is_blinking else _LEAST_VISIBLE_IRIS):
            break
    image, iris, hidden = _paint(rng, person, pose, lighting, size)
    x, y = grid(size)
    upper, lower = pose.lids(x)
    labels, pupil, opening = Labels.unknown(size), pose.depth_in(pose.pupil, x, y) >= 0, (upper < y) & (y < lower)
    labels.draw(Map.LIMBUS, pose.depth_in(pose.limbus, x, y) >= 0)
    labels.draw(Map.PUPIL, pupil)
    labels.draw(Map.VISIBLE_PUPIL, pupil & opening & ~hidden)
    labels.draw(Map.OPENING, opening & ~hidden)
    labels.draw(Map.IRIS, iris)
    return image, labels


def _dilated(pose: Pose, dilation: float) -> Circle:
    """The wider the pupil, the less room it has to be off centre."""
    (x, y, radius), limbus = pose.pupil, pose.limbus
    room = min(1, (1 - dilation) / (1 - radius / limbus.r))
    return Circle(limbus.x + room * (x - limbus.x), limbus.y + room * (y - limbus.y), dilation * limbus.r)


def render_closed(seed: int) -> NDArray[np.uint8]:
    """A closed eye, in scenes like those of `render_varied` and in close-up."""
    rng = np.random.default_rng([4, seed])
    person, size = draw_varied_person(rng, rng.random() < _COLOUR_SHARE), _draw_size(rng)
    pose = _draw_pose(rng, person, size, 22 * (105 / 22) ** rng.random())
    closed = replace(pose, closure=1, lower_depth=pose.limbus.r * rng.uniform(0.02, 0.65))
    return _paint(rng, person, closed, draw_lighting(rng, person), size)[0]


def _paint(
    rng: np.random.Generator, person: Person, pose: Pose, lighting: Lighting, size: Size
) -> tuple[NDArray[np.uint8], NDArray[np.bool_], NDArray[np.bool_]]:
    """The picture, its iris, and what glasses hide."""
    scene, mask = paint_eye(rng, person, pose, lighting, size)
    scene = paint_face(rng, scene, person, pose)
    if rng.random() < _GLASSES_SHARE:
        with_glasses, hidden = paint_glasses(rng, scene, pose)
        if (mask & ~hidden).sum() >= 0.4 * mask.sum():
            return to_image(with_glasses), mask & ~hidden, hidden
    return to_image(scene), mask, np.zeros_like(mask)


def _draw_size(rng: np.random.Generator) -> Size:
    unit = int(rng.integers(64, 81))
    return Size(5 * unit, 4 * unit)


def _draw_pose(rng: np.random.Generator, person: Person, size: Size, radius: float) -> Pose:
    centre = complex(size.width * rng.uniform(0.44, 0.56), size.height * rng.uniform(0.47, 0.6))
    angle = np.radians(rng.uniform(15, 55) if rng.random() < 0.45 else rng.uniform(0.1, 15))
    heading = complex(rng.normal(), 0.6 * rng.normal())
    gaze = float(np.sin(angle)) * heading / abs(heading)
    # An eye seen from the side is foreshortened too, without having turned in its socket.
    turned = gaze * rng.uniform(0.3, 1)
    limbus = centre + radius * (1.85 * turned.real + 1j * (turned.imag - rng.uniform(0.05, 0.3)))
    dilation = rng.triangular(0.15, 0.33, 0.75)
    # The pupil lies behind the limbus, though refraction hides part of that depth.
    pupil = limbus + radius * (1 - dilation) * (complex(*rng.uniform(-0.06, 0.06, 2)) - rng.uniform(0, 0.2) * gaze)
    squint = rng.uniform(0.1, 0.7) if rng.random() < 0.3 else 1
    return Pose(
        pupil=Circle(pupil.real, pupil.imag, radius * dilation),
        limbus=Circle(limbus.real, limbus.imag, radius),
        centre=(centre.real, centre.imag),
        half_width=radius * person.half_width * (1 - 0.4 * abs((gaze - turned).real)),
        upper_height=radius * person.openness * (rng.triangular(0.6, 1, 1.45) - 0.5 * turned.imag),
        lower_depth=radius * person.openness * rng.uniform(0.5, 0.95) * squint,
        tilt=rng.normal(0, 0.1),
        nose_side=side(rng),
        gaze=gaze,
        skew=rng.uniform(-0.15, 0.4),
        fullness=rng.uniform(-0.4, 0.5),
        epicanthus=rng.uniform(0.08, 0.22) if person.crease < 0.4 else rng.uniform(0, 0.1),
        closure=rng.uniform(0.1, 0.5) if rng.random() < 0.18 else 0,
        ripple=(rng.normal(0, 0.035), rng.normal(0, 0.05)),
    )


def _visible_iris(pose: Pose) -> float:
    """The area between the lids in squared iris radii, from a coarse grid."""
    cells, limbus = 24, pose.limbus
    x, y = (limbus.r * ((axis + 0.5) * 2 / cells - 1) for axis in grid(Size(cells, cells)))
    x, y = x + limbus.x, y + limbus.y
    upper, lower = pose.lids(x)
    ring = (pose.depth_in(limbus, x, y) > 0) & (pose.depth_in(pose.pupil, x, y) < 0)
    return 4 * float(np.mean(ring & (upper < y) & (y < lower)))
