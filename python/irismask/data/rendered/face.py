"""Painting what surrounds an eye. Lengths are in iris radii from the middle of the eye, towards the nose and down."""

import numpy as np

from irismask.data.frames import Size
from irismask.data.rendered.anatomy import Person, Pose
from irismask.data.rendered.fields import (
    Colour,
    Field,
    any_colour,
    blank,
    blend,
    bump,
    coverage,
    dot,
    enlarge,
    fractal_noise,
    grid,
    mix,
    rgb,
    smooth_noise,
    soften,
    step,
    strands,
    stroke,
)

_COARSE = 4
"""Smooth shading is computed at every fourth pixel."""


def paint_face(rng: np.random.Generator, scene: Field, person: Person, pose: Pose) -> Field:
    """Add marks, a brow, relief, light, hair and the face's edge to a painted eye. Stray hairs count as lashes."""
    size = Size.of(scene[0])
    x, y = grid(size)
    upper_lid, lower_lid = pose.lids(x)
    on_skin = np.clip(np.maximum(upper_lid - y, y - lower_lid) / (0.25 * pose.limbus.r), 0, 1)
    hair = _hair_colour(rng, person)
    pores = rng.uniform(0.005, 0.04) * fractal_noise(rng, size, 1.15)
    marks = (pores + _wrinkles(rng, pose, size) + _moles(rng, pose, size)) * on_skin
    # Shadows and pigment both take more blue than red.
    depth = rgb([0.88, 1.03, 1.1] if person.channels > 1 else [1])
    scene = scene * (1 + depth * marks)
    brow_height = max(rng.uniform(2, 3.6), pose.upper_height / pose.limbus.r + 1.1)
    scene = mix(scene, np.minimum(hair, 1.1 * scene), _brow(rng, pose, size, brow_height) * on_skin)
    shading, shine = _light(rng, pose, size, brow_height)
    scene *= 1 + depth * (shading - 1)
    scene += shine * on_skin * (1 + 8 * pores)
    if rng.random() < 0.55:
        _paint_edge(rng, scene, pose, hair)
    if rng.random() < 0.3:
        scene = mix(scene, hair, _fringe(rng, pose, size))
    return scene * rgb(np.exp(rng.normal(0, 0.04, person.channels)))


def in_picture(pose: Pose, points: Field) -> Field:
    """Complex points of the face as complex pixels."""
    mirrored = pose.nose_side * points.real + 1j * points.imag
    return np.asarray(complex(*pose.centre) + pose.limbus.r * mirrored * (1 + 0.5j * pose.tilt))


def _on_face(pose: Pose, x: Field, y: Field) -> tuple[Field, Field]:
    return (x - pose.centre[0]) * (pose.nose_side / pose.limbus.r), (y - pose.centre[1]) / pose.limbus.r


def _hair_colour(rng: np.random.Generator, person: Person) -> Colour:
    if person.channels == 1:
        return person.skin * rng.uniform(0.15, 0.7)
    fairness = 0.05 + 0.6 * rng.random() ** 2.5
    return mix(fairness, fairness * rgb([1, 0.7, 0.48]), rng.uniform(0.1, 1.1))


def _light(rng: np.random.Generator, pose: Pose, size: Size, brow_height: float) -> tuple[Field, Field]:
    """Matte shading and shine, from a relief of the face lit from one side."""
    coarse = Size(size.width // _COARSE, size.height // _COARSE)
    x, y = grid(coarse)
    inward, down = _on_face(pose, (x + 0.5) * (size.width / coarse.width), (y + 0.5) * (size.height / coarse.height))
    socket = bump(inward - 0.6, 3) * bump(down + 0.3, 1.9)
    nose = bump(inward - rng.uniform(4.8, 5.8), 1.4 + 0.12 * np.clip(down, 0, 8)) * (1 + 0.2 * np.clip(down, -1, 8))
    relief = (
        -rng.uniform(0.4, 1.5) * socket
        + rng.uniform(0.4, 1.1) * bump(inward, 1.8) * bump(down, 1.25)
        + rng.uniform(0.1, 0.7) * bump(down + brow_height - 0.04 * inward**2, 1.1)
        + rng.uniform(0.7, 2) * nose
        + rng.uniform(0.2, 1) * bump(inward + 1, 3) * bump(down - 4, 2)
        - rng.uniform(0, 0.12) * bump(down - rng.uniform(1.7, 2.4) + 0.2 * inward**2, 0.3) * bump(inward - 0.8, 1.7)
        - rng.uniform(0.03, 0.16) * np.maximum(-inward - 1.5, 0) ** 2
    )
    slope_y, slope_x = np.gradient(relief * (pose.limbus.r / _COARSE))
    lamp_x, lamp_y = rng.normal(0, 0.55), rng.normal(-0.3, 0.4)
    facing = (1 - lamp_x * slope_x - lamp_y * slope_y) / np.sqrt(
        (1 + slope_x**2 + slope_y**2) * (1 + lamp_x**2 + lamp_y**2)
    )
    facing = np.maximum(facing, 0)
    shading = mix(1, 1.15 * facing, rng.uniform(0.25, 0.8)) * (1 - rng.uniform(-0.1, 0.25) * socket)
    shading *= np.exp(rng.uniform(0.02, 0.14) * smooth_noise(rng, Size(3, 3), coarse))
    if rng.random() < 0.15:  # The shadow of something else.
        shading *= 1 - rng.uniform(0.2, 0.55) * step(rng.uniform(1, 5) * smooth_noise(rng, Size(3, 2), coarse))
    return enlarge(shading, size), enlarge(0.22 * rng.random() ** 2 * bump(1 - facing, 0.04), size)


def _brow(rng: np.random.Generator, pose: Pose, size: Size, height: float) -> Field:
    count, thickness = int(rng.integers(120, 420)), rng.uniform(0.12, 0.42)
    arch, slant = rng.uniform(0.02, 0.12), rng.uniform(-0.1, 0.12)
    inward = rng.uniform(-3.1, 3, count)
    taper = np.clip((inward + 4) / 3.5, 0, 1)
    down = -height + arch * (inward + 0.6) ** 2 + slant * inward + thickness * taper * rng.uniform(-1.3, 1.3, count)
    # Hairs stand up at the nose's end, and lie along the brow elsewhere.
    heading = np.pi + np.arctan(2 * arch * (inward + 0.6)) + 0.15 + 0.9 * bump(inward - 3, 0.9)
    layer = blank(size)
    stroke(layer, in_picture(pose, strands(rng, inward + 1j * down, heading, 0.65, 0.17)))
    hairs = coverage(layer)
    underlay = enlarge(soften(hairs[::_COARSE, ::_COARSE], 0.04 * pose.limbus.r), size)
    return np.asarray(np.clip(rng.uniform(0.2, 0.6) * hairs + rng.uniform(0.2, 1.2) * underlay, 0, 0.95))


def _wrinkles(rng: np.random.Generator, pose: Pose, size: Size) -> Field:
    """Crow's feet, and lines that follow the lids. Each is a groove with a lit side."""
    layer, count = blank(size), int(rng.integers(2, 9))
    fan = rng.uniform(-0.7, 0.7, count)
    corner = pose.half_width / pose.limbus.r
    stroke(layer, in_picture(pose, strands(rng, -corner - 0.15 + 0.8j * fan, np.pi - fan, 1.4, 0.12)))
    for _ in range(count):
        inward = rng.uniform(-1, 1) + np.linspace(-1, 1, 9) * rng.uniform(0.6, 1.8)
        down = (rng.uniform(1.1, 2.3) - 0.17 * inward**2 + rng.normal(0, 0.02, 9)) * (1 if rng.random() < 0.7 else -1)
        stroke(layer, in_picture(pose, inward + 1j * down)[np.newaxis], rng.uniform(100, 255))
    grooves = soften(coverage(layer), pose.limbus.r * rng.uniform(0.025, 0.05))
    return np.asarray(rng.random() ** 2 * pose.limbus.r / 50 * (0.5 * np.roll(grooves, 3, axis=0) - grooves))


def _moles(rng: np.random.Generator, pose: Pose, size: Size) -> Field:
    layer = blank(size)
    freckles = int(rng.integers(30, 200)) if rng.random() < 0.25 else 0
    for count, largest, darkest in ((freckles, 0.09, 55), (int(rng.poisson(1.2)), 0.22, 170)):
        for across, down, extent, shade in rng.random((count, 4)):
            place = complex(across * size.width, down * size.height)
            dot(layer, place, pose.limbus.r * largest * (0.2 + 0.8 * extent**2), darkest * (0.3 + 0.7 * shade))
    return -soften(coverage(layer), 0.9)


def _paint_edge(rng: np.random.Generator, scene: Field, pose: Pose, hair: Colour) -> None:
    """Hair at the temple, and the background beyond it."""
    size = Size.of(scene[0])
    inward, down = _on_face(pose, *grid(size))
    edge = pose.half_width / pose.limbus.r + rng.uniform(0.8, 3)
    bend = rng.uniform(0, 0.03) * (down - rng.uniform(-2, 2)) ** 2 + 0.1 * smooth_noise(rng, Size(1, 5), Size.of(down))
    beyond = -inward - edge + np.minimum(bend, 0.7)
    columns = np.flatnonzero(beyond.max(axis=0) > -0.5)
    if not len(columns):
        return
    strip = slice(columns[0], columns[-1] + 1)
    beyond = beyond[:, strip]
    extent = Size.of(beyond)
    if rng.random() < 0.65:
        locks = smooth_noise(rng, Size(extent.width // 2 + 1, 5), extent)
        scene[..., strip] = blend(scene[..., strip], hair * (1 + 0.3 * locks), (beyond + 0.1 * locks) / 0.4)
        beyond = beyond - rng.uniform(0.7, 4) + 0.05 * locks
    colours = any_colour(rng, len(scene)), any_colour(rng, len(scene))
    background = blend(*colours, rng.uniform(0.2, 3) * smooth_noise(rng, Size(3, 5), extent))
    scene[..., strip] = blend(scene[..., strip], background, beyond / rng.uniform(0.05, 0.3))


def _fringe(rng: np.random.Generator, pose: Pose, size: Size) -> Field:
    """Hair that hangs over the forehead, and a few strays that reach the eye."""
    count, layer = int(rng.integers(20, 160)), blank(size)
    roots = rng.normal(rng.uniform(-4, 3), rng.uniform(0.5, 2.5), count) - 1j * rng.uniform(5.8, 7, count)
    roots[:3] += 3j
    stroke(layer, in_picture(pose, strands(rng, roots, rng.normal(np.pi / 2, 0.35), 3.4, 0.1)))
    return rng.uniform(0.6, 0.95) * soften(coverage(layer), 0.6)
