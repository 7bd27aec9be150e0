"""Painting glasses over a face: a frame, its shadow, a tinted lens and the glare on it."""

import numpy as np
from numpy.typing import NDArray

from irismask.data.frames import Size
from irismask.data.rendered.anatomy import Pose
from irismask.data.rendered.face import in_picture
from irismask.data.rendered.fields import (
    Field,
    any_colour,
    blank,
    coverage,
    dot,
    enlarge,
    mix,
    patch,
    rounded_box,
    smooth_noise,
    soften,
    stroke,
)

_OPAQUE = 0.8
"""The cover above which the iris no longer shows through."""


def paint_glasses(rng: np.random.Generator, scene: Field, pose: Pose) -> tuple[Field, NDArray[np.bool_]]:
    """Return the picture, and where the frame or a saturating glare hides what is behind."""
    size, channels, radius = Size.of(scene[0]), len(scene), pose.limbus.r
    width, height = rng.uniform(3.3, 4.5), rng.uniform(2, 3.6)
    # Glasses that have slid down the nose put their upper rim across the eye.
    middle = complex(
        rng.normal(-0.2, 0.35), height * (rng.uniform(0.6, 1.1) if rng.random() < 0.15 else rng.uniform(0, 0.4))
    )
    shape = rounded_box(width, height, rng.uniform(2, 5))
    outline = middle + shape - rng.uniform(0, 0.08) * shape.real * np.maximum(shape.imag, 0)
    lens = blank(size)
    patch(lens, in_picture(pose, outline))
    in_lens = coverage(lens)

    rim = outline[len(outline) // 2 :] if rng.random() < 0.2 else outline
    hinge = middle - 0.35j * height
    bridge = hinge + 0.96 * width + np.array([0, 0.5 - 0.25j, 1.1 - 0.3j, 2.2])
    arm = hinge - 0.96 * width + np.array([0, -0.6, -6 + 1j * rng.normal(0, 1)])
    thickness = max(1, round(radius * (0.06 + 0.55 * rng.random() ** 1.7)))
    layer = blank(size)
    stroke(layer, in_picture(pose, outline)[np.newaxis], 90)
    for part in (rim, bridge, arm):
        stroke(layer, in_picture(pose, part)[np.newaxis], 255, thickness)
    frame = soften(coverage(layer), rng.uniform(0.5, 1.5))
    shadow = enlarge(soften(np.roll(frame, round(radius * rng.uniform(0.1, 0.7)), axis=0)[::4, ::4], 1), size)
    gloss = np.maximum(frame - np.roll(frame, thickness // 3 + 1, axis=0), 0) * np.abs(
        smooth_noise(rng, Size(7, 5), size)
    )
    material = any_colour(rng, channels, 0.02, 0.2 if rng.random() < 0.6 else 0.9) + rng.uniform(0, 0.5) * gloss

    tint = any_colour(rng, channels, 0.55, 0.9) if rng.random() < 0.15 else rng.uniform(0.88, 1)
    scene = scene * (1 - rng.uniform(0, 0.35) * shadow) * mix(1, tint, in_lens)
    veil, glare = _veil(rng, pose, size) * in_lens, _glare(rng, pose, size, 0.8 if channels == 1 else 0.25) * in_lens
    scene = mix(mix(scene, mix(1, any_colour(rng, channels, 0.6, 1), 0.6), veil), 1.15, glare)
    return mix(scene, material, frame), (frame > 0.5) | (glare > _OPAQUE)


def _veil(rng: np.random.Generator, pose: Pose, size: Size) -> Field:
    """Windows and screens, mirrored faintly."""
    layer = blank(size)
    for _ in range(rng.integers(0, 4)):
        shape = rounded_box(rng.uniform(0.3, 2), rng.uniform(0.3, 2), rng.uniform(2, 10)) * np.exp(
            1j * rng.normal(0, 0.3)
        )
        patch(layer, in_picture(pose, shape + complex(*rng.normal(0, 1.4, 2))), rng.uniform(15, 115))
    unevenness = np.clip(0.8 + 0.3 * smooth_noise(rng, Size(12, 9), size), 0, 1.1)
    return soften(coverage(layer) * unevenness, rng.uniform(0.6, 3))


def _glare(rng: np.random.Generator, pose: Pose, size: Size, chance: float) -> Field:
    """Lamps, mirrored as burnt-out patches and spots with a halo."""
    layer = blank(size)
    for _ in range(rng.binomial(4, 0.6 * chance)):
        place, extent = complex(*rng.normal(0, (1.6, 1.1))), 0.08 + 0.65 * rng.random() ** 2
        shape = rounded_box(extent, extent * rng.uniform(0.5, 1), rng.uniform(2, 4)) * np.exp(
            1j * rng.uniform(0, np.pi)
        )
        patch(layer, in_picture(pose, place + shape))
        ghost = in_picture(pose, np.array(place + complex(*rng.normal(0, 0.6, 2))))
        dot(layer, complex(ghost), pose.limbus.r * rng.uniform(0.04, 0.15), rng.uniform(80, 255))
    core = soften(coverage(layer), rng.uniform(0.6, 2))
    return np.asarray(np.clip(core + rng.uniform(0, 0.7) * enlarge(soften(core[::4, ::4], 2), size), 0, 1))
