"""Painting what lies between the lids: sclera, iris, pupil, the lids' shadows and what the cornea mirrors."""

import cv2
import numpy as np
from numpy.typing import NDArray

from irismask.data.frames import Size
from irismask.data.rendered.anatomy import Lighting, Person, Pose
from irismask.data.rendered.fields import (
    Field,
    blank,
    blend,
    bump,
    coverage,
    dot,
    fade,
    grid,
    mix,
    patch,
    rounded_box,
    smooth_noise,
    soften,
    step,
    strands,
    stroke,
)

Window = tuple[slice, slice]


def paint_eyeball(
    rng: np.random.Generator, person: Person, pose: Pose, lighting: Lighting, size: Size, window: Window
) -> tuple[Field, NDArray[np.bool_]]:
    """The eyeball in these rows and columns of the picture, and the ring between its pupil and its limbus."""
    x, y = grid(size)
    x, y = x[:, window[1]], y[window[0]]
    upper_lid, lower_lid = pose.lids(x)
    in_limbus, in_pupil = pose.depth_in(pose.limbus, x, y), pose.depth_in(pose.pupil, x, y)
    radius = pose.limbus.r

    iris = _iris(person, pose, lighting, x, y, in_limbus, in_pupil)
    eyeball = _sclera(rng, person, pose, lighting, x, y, size, window)
    eyeball = blend(eyeball, iris, in_limbus / (person.limbus_softness * radius))
    pupil = rng.uniform(0.03, 0.11) if lighting.pupil is None else lighting.pupil
    eyeball = blend(eyeball, pupil, in_pupil / (0.025 * radius))
    lid_shadow = fade(y - upper_lid, lighting.lid_shadow * radius)
    eyeball *= (
        1
        - (rng.uniform(0.25, 0.5) + 0.5 * lighting.socket_shadow) * lid_shadow
        - 0.15 * fade(lower_lid - y, 0.06 * radius)
    )
    if lighting.lamps:
        eyeball += 1.2 * coverage(_glints(rng, pose, size)[window])
    if lighting.windows:
        mirrored = soften(
            coverage(_windows(rng, pose, lighting.windows, size)[window]), radius * rng.uniform(0.01, 0.04)
        )
        mirrored *= (1 - lid_shadow) * (0.25 + 0.75 * step(in_limbus / (0.15 * radius)))
        sky = np.linspace(rng.uniform(0.7, 1), 1, person.channels, dtype=np.float32).reshape(-1, 1, 1)
        eyeball = mix(eyeball, 1.1 * sky, mirrored)
        # The tears along the lower lid mirror the same light.
        sparkle = np.maximum(smooth_noise(rng, Size(24, 1), Size.of(x)) - 0.3, 0)
        eyeball += rng.uniform(0, 0.35) * sparkle * bump(lower_lid - y - 0.04 * radius, 0.025 * radius)
    return eyeball, (in_limbus >= 0) & (in_pupil < 0)


def _sclera(
    rng: np.random.Generator,
    person: Person,
    pose: Pose,
    lighting: Lighting,
    x: Field,
    y: Field,
    size: Size,
    window: Window,
) -> Field:
    along = pose.along(x)
    mottling = smooth_noise(rng, Size(36, 36), size)[window]
    ball = person.sclera * (1 - 0.24 * along**2 + 0.012 * mottling)
    if person.veins:
        ends = rng.choice([-1, 1], person.veins)
        roots = complex(*pose.centre) + pose.half_width * (
            ends * rng.uniform(0.6, 1, len(ends)) + 0.15j * rng.normal(size=len(ends))
        )
        layer = blank(size)
        stroke(layer, strands(rng, roots, np.pi * (ends > 0), 0.8 * pose.limbus.r, 0.5))
        blood = rng.uniform(0.1, 0.7) * coverage(layer[window]) + rng.uniform(0.1, 0.9) * np.abs(along) ** 3
        ball = ball * mix(1, 0.9 * person.flesh, blood)
    caruncle = person.skin * person.flesh * (0.68 + 0.06 * mottling)
    ball = blend(ball, caruncle, (along - 0.8) / 0.1)
    if lighting.socket_shadow:
        lit = bump(along - rng.uniform(-0.4, 0.4), 0.75) * bump(y - pose.centre[1], 1.6 * pose.limbus.r)
        ball *= 1 - lighting.socket_shadow * (1 - lit)
    return ball


def _iris(
    person: Person, pose: Pose, lighting: Lighting, x: Field, y: Field, in_limbus: Field, in_pupil: Field
) -> Field:
    """Stretch the pattern between the pupil and the limbus: Daugman's rubber sheet, run backwards."""
    rows, columns = person.iris_pattern.shape
    outward = np.clip(in_pupil / (in_pupil - in_limbus), 0, 1)
    across, down = pose.offset(pose.pupil, x, y)
    turn = (np.arctan2(down, across) - pose.tilt) / (2 * np.pi)
    remapped = cv2.remap(
        person.iris_pattern, turn * columns, outward * (rows - 1), cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP
    )
    pattern = np.asarray(remapped, np.float32)
    colour = person.iris
    if person.inner_iris is not None:
        colour = mix(colour, person.inner_iris, bump(outward * pattern**2, 0.42))
    gathered = np.clip((across * lighting.caustic.real + down * lighting.caustic.imag) / pose.limbus.r, -0.5, 1)
    return np.asarray(colour * pattern * (1 + gathered) * (1 - person.limbal_ring * bump(1 - outward, 0.2)))


def _glints(rng: np.random.Generator, pose: Pose, size: Size) -> NDArray[np.uint8]:
    """The cornea mirrors one lamp, a pair, or a ring of them."""
    radius = pose.limbus.r
    count = int(rng.choice([1, 2, 2, 4, 8]))
    spread = radius * rng.uniform(0.12, 0.22) if count > 1 else 0
    spot = radius * rng.uniform(0.07, 0.11) / count**0.45
    middle = complex(pose.pupil.x, pose.pupil.y) + radius * complex(*rng.normal(0, 0.1, 2))
    if pose.gaze:
        # The glints lag behind a turning eye, and an eye tracker's lamps stand far apart.
        middle += radius * (complex(*rng.normal(0, 0.15, 2)) - 0.7 * pose.gaze)
        spread *= 1 + 3.5 * rng.random() ** 2
    layer = blank(size)
    for lamp in middle + spread * np.exp(2j * np.pi * np.arange(count) / count):
        dot(layer, lamp, spot)
    return layer


def _windows(rng: np.random.Generator, pose: Pose, count: int, size: Size) -> NDArray[np.uint8]:
    """Windows, soft boxes and sky. The larger one is, the fainter, so that the iris shows through."""
    radius, layer = pose.limbus.r, blank(size)
    for extent in np.sort(0.08 + 0.55 * rng.random(count) ** 2.5)[::-1]:
        outline = rounded_box(extent, extent * rng.uniform(0.4, 1.2), rng.uniform(2, 8), 16)
        outline *= np.exp(1j * rng.normal(0, 0.3)) * rng.normal(1, 0.08, outline.shape)
        outline += complex(rng.normal(0, 0.4), rng.normal(-0.15, 0.28)) - 0.4 * pose.gaze
        bent = outline / np.sqrt(1 + 0.4 * np.abs(outline) ** 2)
        patch(
            layer, complex(pose.limbus.x, pose.limbus.y) + radius * bent, 255 * min(1, rng.uniform(0.03, 0.16) / extent)
        )
    return layer
