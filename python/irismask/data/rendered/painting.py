"""Painting an eye: the lids, the eyeball between them and the lashes over both."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from irismask.data.frames import Size
from irismask.data.rendered.anatomy import Lighting, Person, Pose
from irismask.data.rendered.eyeball import paint_eyeball
from irismask.data.rendered.fields import (
    Field,
    blank,
    blend,
    bounds,
    bump,
    coverage,
    fade,
    grid,
    mix,
    smooth_noise,
    soften,
    step,
    stroke,
)


def paint_eye(
    rng: np.random.Generator, person: Person, pose: Pose, lighting: Lighting, size: Size
) -> tuple[Field, NDArray[np.bool_]]:
    """Return the picture and its mask. As in IRISSEG-EP, lashes and glints over the iris count as iris."""
    x, y = grid(size)
    upper_lid, lower_lid = pose.lids(x)
    above, below = upper_lid - y, y - lower_lid
    in_opening = -np.maximum(above, below)
    mask = np.zeros(in_opening.shape, bool)
    if pose.closure < 1:
        edge = 1.5 + lighting.lid_softness * pose.limbus.r
        rows, columns = bounds(in_opening > -edge)
        eyeball, ring = paint_eyeball(rng, person, pose, lighting, size, (rows, columns))
        scene = _skin(rng, person, pose, x, above, below)
        scene[:, rows, columns] = blend(scene[:, rows, columns], eyeball, in_opening[rows, columns] / edge)
        mask[rows, columns] = ring & (in_opening[rows, columns] > 0)
    else:
        scene = _skin(rng, person, pose, x, above, below)
    scene *= 1 - rng.uniform(0.6, 0.85) * _lashes(rng, person, pose, size)
    return scene, mask


def _skin(rng: np.random.Generator, person: Person, pose: Pose, x: Field, above: Field, below: Field) -> Field:
    """`above` and `below` are the distances from the upper and the lower lid's edge."""
    size, radius = Size.of(above), pose.limbus.r
    along = pose.along(x)
    between_corners = np.clip((1.06 - np.abs(along)) * 5, 0, 1)
    near_eye = bump(along**2, 1.05**2)
    # The crease stays where it is while the lid comes down, and flattens.
    lowered = pose.lids(x)[0] - replace(pose, closure=0).lids(x)[0]
    crease = above - 0.7 * lowered - radius * rng.uniform(0.28, 0.55) * (1 + 0.25 * along**2)
    bag = below - radius * rng.uniform(0.45, 0.7)
    folds = (
        -rng.uniform(0.08, 0.3) * person.crease * (1 - 0.6 * pose.closure) * fade(crease, 0.07 * radius)
        - 0.1 * person.crease * bump(crease + 0.1 * radius * (1 - 2 * pose.closure), 0.25 * radius)
        + 0.06 * bump(crease - 0.45 * radius, 0.35 * radius)
        + 0.06 * bump(below - 0.25 * radius, 0.16 * radius)
        - rng.uniform(0.03, 0.1) * bump(bag, 0.16 * radius)
    )
    if pose.closure:
        folds += 0.16 * bump(above - 0.5 * lowered, 0.4 * lowered + 1) * lowered / radius
    waterline = bump(below - 0.05 * radius, 0.035 * radius) * float(pose.closure < 1)
    rims = (
        -0.55 * bump(above - 0.01 * radius, 0.06 * radius)
        + 0.13 * waterline
        - 0.1 * bump(below - 0.12 * radius, 0.04 * radius)
    )
    texture = 0.03 * smooth_noise(rng, Size(7, 6), size) + 0.018 * smooth_noise(rng, Size(90, 110), size)
    skin = np.asarray(person.skin * (1 + texture + folds * near_eye + rims * between_corners)[np.newaxis], np.float32)
    if person.channels > 1:
        skin *= mix(1, person.flesh, 0.7 * bump(np.maximum(above, below), 0.16 * radius) * between_corners)
    _make_up(rng, skin, person, radius, along, above, below)
    return skin


def _make_up(
    rng: np.random.Generator, skin: Field, person: Person, radius: float, along: Field, above: Field, below: Field
) -> None:
    if person.eyeshadow is not None:
        outside = np.maximum(above, rng.uniform(1, 4) * below)
        skin *= mix(1, person.eyeshadow, bump(outside, radius * rng.uniform(0.4, 1.1)) * bump(along**2, 1.3))
    if person.eyeliner:
        width = person.eyeliner * radius * np.clip(np.minimum(1 - along, 5 * (along + 1.15)), 0.01, 1.4)
        upper = step((width - np.abs(above)) / (0.06 * radius)) * step(8 * (1.05 - np.abs(along + 0.08)))
        lower = bump(below - 0.07 * radius, 0.6 * width + 0.5) * step(8 * (1 - np.abs(along)))
        skin *= 1 - rng.uniform(0.6, 0.92) * np.maximum(upper, max(0, rng.uniform(-0.5, 1)) * lower)


def _lashes(rng: np.random.Generator, person: Person, pose: Pose, size: Size) -> Field:
    """How much of each pixel the lashes cover. They are drawn at twice the size, to be thinner than a pixel."""
    radius, length = pose.limbus.r, person.lash_length
    layer = blank(Size(2 * size.width, 2 * size.height))
    thickness = max(1, round(person.lash_weight * radius / 60))
    droop = rng.uniform(0, 1.3)
    # The lashes turn with the lid, until those of a closed eye lie on the cheek.
    lift = 1 - 1.9 * pose.closure**2
    for lid, count, reach, dip, shade in (
        (0, person.lash_count, -length, droop, 255),
        (1, person.lash_count // 3, 0.55 * length, 0, 120 * min(2, person.lash_weight)),
    ):
        along = rng.uniform(-0.97, 0.75, (count, 1)).astype(np.float32)
        root_x = pose.centre[0] + along * pose.nose_side * pose.half_width
        root_y = pose.lids(root_x)[lid] + radius * (rng.uniform(0.08, 0.13) if lid else -0.03)
        extent = radius * reach * rng.uniform(0.45, 1.1, along.shape) * (1 - 0.45 * (along + 0.2) ** 2)
        fan = pose.nose_side * (along - 0.15 + rng.normal(0, 0.22, along.shape))
        t = np.linspace(0, 1, 7)
        # Upper lashes leave the lid towards the camera, dipping over the eye before they curl up.
        rise = (1 if lid else lift) * t**1.5 - dip * rng.uniform(0.3, 1.6, along.shape) * t * (1.25 - t)
        curves = 2 * (root_x + np.abs(extent) * fan * t * (1.3 - 0.3 * t) + 1j * (root_y + extent * rise))
        stroke(layer, curves[:, 3:], 0.6 * shade, thickness)
        stroke(layer, curves[:, :5], shade, thickness)
    opacity = min(1, person.lash_weight * radius / 45)  # A line has a least width, so a small eye gets fainter ones.
    cover = coverage(np.asarray(cv2.resize(layer, size, interpolation=cv2.INTER_AREA), np.uint8))
    haze = np.minimum(person.lash_haze * soften(cover, 0.08 * radius), 0.85) if person.lash_haze else 0
    return mix(opacity * cover, 1, haze)
