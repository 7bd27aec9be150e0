"""Painting an eye as a near-infrared camera sees it: bright skin, a grey iris, a black pupil and the lamps' glints."""

import cv2
import numpy as np
from numpy.typing import NDArray

from irismask.data.anatomy import Field, Person, Pose, bump, smooth_noise
from irismask.data.frames import Size
from irismask.geometry.shapes import Circle

_SUBPIXEL_BITS = 4


def paint_eye(
    rng: np.random.Generator, person: Person, pose: Pose, size: Size
) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
    """Return the picture and its mask. As in IRISSEG-EP, lashes and glints over the iris count as iris."""
    x = np.arange(size.width, dtype=np.float32)[np.newaxis]
    y = np.arange(size.height, dtype=np.float32)[:, np.newaxis]
    upper_lid, lower_lid = pose.lids(x)
    below_upper, above_lower = y - upper_lid, lower_lid - y
    in_opening = np.minimum(below_upper, above_lower)
    in_limbus, in_pupil = _depth_in(pose.limbus, x, y), _depth_in(pose.pupil, x, y)
    radius = pose.limbus.r

    eyeball = _sclera(rng, person, pose, x, size)
    eyeball = _blend(eyeball, _iris(person, pose, x, y, in_limbus, in_pupil), in_limbus / (0.09 * radius))
    eyeball = _blend(eyeball, rng.uniform(0.03, 0.11), in_pupil / (0.025 * radius))
    eyeball *= 1 - rng.uniform(0.25, 0.5) * _fade(below_upper, 0.22 * radius) - 0.15 * _fade(above_lower, 0.06 * radius)
    eyeball += _glints(rng, pose, size)
    scene = _blend(_skin(rng, person, pose, x, -below_upper, -above_lower), eyeball, in_opening / 1.5)
    scene *= 1 - rng.uniform(0.6, 0.85) * _lashes(rng, person, pose, size)
    return _photograph(rng, scene, pose, x, y), (in_limbus >= 0) & (in_pupil < 0) & (in_opening > 0)


def _sclera(rng: np.random.Generator, person: Person, pose: Pose, x: Field, size: Size) -> Field:
    along = pose.along(x)
    mottling = smooth_noise(rng, Size(36, 36), size)
    ball = person.sclera * (1 - 0.24 * along**2 + 0.012 * mottling)
    caruncle = person.skin * (0.68 + 0.06 * mottling)
    return _blend(ball, caruncle, (along - 0.8) / 0.1)


def _iris(person: Person, pose: Pose, x: Field, y: Field, in_limbus: Field, in_pupil: Field) -> Field:
    """Stretch the pattern between the pupil and the limbus: Daugman's rubber sheet, run backwards."""
    rows, columns = person.iris_pattern.shape
    outward = np.clip(in_pupil / (in_pupil - in_limbus), 0, 1) * (rows - 1)
    turn = (np.arctan2(y - pose.pupil.y, x - pose.pupil.x) - pose.tilt) / (2 * np.pi)
    pattern = cv2.remap(person.iris_pattern, turn * columns, outward, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    return person.iris * np.asarray(pattern, np.float32)


def _skin(rng: np.random.Generator, person: Person, pose: Pose, x: Field, above: Field, below: Field) -> Field:
    """`above` and `below` are the distances from the upper and the lower lid's edge."""
    size, radius = Size.of(above), pose.limbus.r
    along = pose.along(x)
    between_corners = np.clip((1.06 - np.abs(along)) * 5, 0, 1)
    near_eye = np.exp(-((along / 1.05) ** 4))
    crease = above - radius * rng.uniform(0.28, 0.55) * (1 + 0.25 * along**2)
    bag = below - radius * rng.uniform(0.45, 0.7)
    folds = (
        -rng.uniform(0.08, 0.3) * _fade(crease, 0.07 * radius)
        - 0.1 * bump(crease + 0.1 * radius, 0.25 * radius)
        + 0.06 * bump(crease - 0.45 * radius, 0.35 * radius)
        + 0.06 * bump(below - 0.25 * radius, 0.16 * radius)
        - rng.uniform(0.03, 0.1) * bump(bag, 0.16 * radius)
    )
    rims = (
        -0.55 * bump(above - 0.01 * radius, 0.06 * radius)
        + 0.13 * bump(below - 0.05 * radius, 0.035 * radius)
        - 0.1 * bump(below - 0.12 * radius, 0.04 * radius)
    )
    texture = 0.03 * smooth_noise(rng, Size(7, 6), size) + 0.018 * smooth_noise(rng, Size(90, 110), size)
    return np.asarray(person.skin * (1 + texture + folds * near_eye + rims * between_corners), np.float32)


def _glints(rng: np.random.Generator, pose: Pose, size: Size) -> Field:
    """The cornea mirrors one lamp, a pair, or a ring of them."""
    radius = pose.limbus.r
    count = int(rng.choice([1, 2, 2, 4, 8]))
    spread = radius * rng.uniform(0.12, 0.22) if count > 1 else 0
    spot = radius * rng.uniform(0.07, 0.11) / count**0.45
    middle = complex(pose.pupil.x, pose.pupil.y) + radius * complex(*rng.normal(0, 0.1, 2))
    layer = np.zeros((size.height, size.width), np.uint8)
    for lamp in middle + spread * np.exp(2j * np.pi * np.arange(count) / count):
        x, y, r = (round(value * 2**_SUBPIXEL_BITS) for value in (lamp.real, lamp.imag, spot))
        cv2.circle(layer, (x, y), r, (255,), cv2.FILLED, cv2.LINE_AA, _SUBPIXEL_BITS)
    return layer * np.float32(1.2 / 255)


def _lashes(rng: np.random.Generator, person: Person, pose: Pose, size: Size) -> Field:
    """How much of each pixel the lashes cover. They are drawn at twice the size, to be thinner than a pixel."""
    radius, length = pose.limbus.r, person.lash_length
    layer = np.zeros((2 * size.height, 2 * size.width), np.uint8)
    thickness = max(1, round(radius / 60))
    droop = rng.uniform(0, 1.3)
    for lid, count, reach, dip, shade in (
        (0, person.lash_count, -length, droop, 255),
        (1, person.lash_count // 3, 0.55 * length, 0, 120),
    ):
        along = rng.uniform(-0.97, 0.75, (count, 1)).astype(np.float32)
        root_x = pose.centre[0] + along * pose.nose_side * pose.half_width
        root_y = pose.lids(root_x)[lid] + radius * (rng.uniform(0.08, 0.13) if lid else -0.03)
        extent = radius * reach * rng.uniform(0.45, 1.1, along.shape) * (1 - 0.45 * (along + 0.2) ** 2)
        fan = pose.nose_side * (along - 0.15 + rng.normal(0, 0.22, along.shape))
        t = np.linspace(0, 1, 7)
        # Upper lashes leave the lid towards the camera, dipping over the eye before they curl up.
        rise = t**1.5 - dip * rng.uniform(0.3, 1.6, along.shape) * t * (1.25 - t)
        curves = np.stack([root_x + np.abs(extent) * fan * t * (1.3 - 0.3 * t), root_y + extent * rise], axis=-1)
        points = np.rint(curves * 2 * 2**_SUBPIXEL_BITS).astype(np.int32)
        cv2.polylines(layer, list(points[:, 3:]), False, (0.6 * shade,), thickness, cv2.LINE_AA, _SUBPIXEL_BITS)
        cv2.polylines(layer, list(points[:, :5]), False, (shade,), thickness, cv2.LINE_AA, _SUBPIXEL_BITS)
    opacity = min(1, radius / 45)  # A line has a least width, so a small eye gets fainter ones.
    return np.asarray(cv2.resize(layer, size, interpolation=cv2.INTER_AREA), np.float32) * (opacity / 255)


def _photograph(rng: np.random.Generator, scene: Field, pose: Pose, x: Field, y: Field) -> NDArray[np.uint8]:
    """Uneven light, exposure, defocus and sensor noise."""
    size = Size.of(scene)
    across, down = x / size.width - rng.uniform(0.25, 0.75), y / size.height - rng.uniform(0.35, 0.75)
    light = rng.uniform(0.85, 1.2) * np.exp(-rng.uniform(0.2, 0.9) * (across**2 + down**2))
    blurred = cv2.GaussianBlur(scene * light, (0, 0), pose.limbus.r * rng.uniform(0.006, 0.016))
    noisy = blurred + rng.uniform(0.004, 0.016) * rng.standard_normal(scene.shape, np.float32)
    return np.asarray(np.clip(noisy, 0, 1) * 255, np.uint8)


def _depth_in(circle: Circle, x: Field, y: Field) -> Field:
    """The distance from the circle's edge, positive inside."""
    return np.asarray(circle.r - np.sqrt((x - circle.x) ** 2 + (y - circle.y) ** 2), np.float32)


def _blend(under: Field, over: Field | float, depth: Field) -> Field:
    """Lay `over` where `depth` is positive, with an edge one unit of depth wide."""
    return np.asarray(under + (over - under) * np.clip(depth + 0.5, 0, 1), np.float32)


def _fade(distance: Field, width: float) -> Field:
    return np.asarray(np.exp(np.abs(distance) / -width))
