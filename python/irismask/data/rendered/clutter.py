"""Pictures of anything but eyes, with the edges, textures and round things that photos have."""

import string
from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray

from irismask.data.frames import Size
from irismask.data.rendered.fields import (
    Field,
    any_colour,
    blank,
    blend,
    bounds,
    coverage,
    dot,
    fractal_noise,
    grid,
    mix,
    patch,
    rounded_box,
    smooth_noise,
    soften,
    strands,
    stroke,
    to_image,
)

Painter = Callable[[np.random.Generator, Size, int], Field]


def render_clutter(seed: int, size: Size) -> NDArray[np.uint8]:
    """A picture without an iris: H×W grey, or H×W×3 RGB."""
    rng = np.random.default_rng([5, seed])
    channels = 3 if rng.random() < 0.55 else 1
    painter = list(_SHARES)[rng.choice(len(_SHARES), p=list(_SHARES.values()))]
    picture = painter(rng, size, channels)
    if painter is not _flat:
        picture *= 1 + rng.uniform(0, 0.18) * fractal_noise(rng, size, rng.uniform(0.5, 1), finest=4)
    return to_image(picture)


def _flat(rng: np.random.Generator, size: Size, channels: int) -> Field:
    shade = rng.choice([0, 1]) if rng.random() < 0.4 else any_colour(rng, channels)
    return np.full((channels, size.height, size.width), shade, np.float32)


def _two_tones(rng: np.random.Generator, channels: int, cover: Field) -> Field:
    return mix(any_colour(rng, channels), any_colour(rng, channels), cover)


def _turned_grid(rng: np.random.Generator, size: Size) -> tuple[Field, Field]:
    x, y = grid(size)
    turn = complex(np.exp(1j * (rng.uniform(0, np.pi) if rng.random() < 0.6 else 0)))
    x, y = x - rng.uniform(0, size.width), y - rng.uniform(0, size.height)
    return x * turn.real + y * turn.imag, y * turn.real - x * turn.imag


def _places(rng: np.random.Generator, size: Size, count: int) -> Field:
    return rng.uniform(0, size.width, count) + 1j * rng.uniform(0, size.height, count)


def _gradient(rng: np.random.Generator, size: Size, channels: int) -> Field:
    across, down = _turned_grid(rng, size)
    distance = np.sqrt(across**2 + down**2) if rng.random() < 0.5 else np.abs(across)
    return _two_tones(rng, channels, np.minimum(distance / (size.width * rng.uniform(0.3, 1)), 1))


def _clouds(rng: np.random.Generator, size: Size, channels: int) -> Field:
    noise = fractal_noise(rng, size, rng.uniform(0.55, 1.3), int(rng.integers(1, 3)))
    return blend(
        any_colour(rng, channels, 0, 0.5), any_colour(rng, channels, 0.4, 1), noise * (0.15 + 3 * rng.random() ** 4)
    )


def _stripes(rng: np.random.Generator, size: Size, channels: int) -> Field:
    across, down = _turned_grid(rng, size)
    period = rng.uniform(0.8, 9)
    waves = np.sin(across / period + 3 * rng.random() ** 3 * smooth_noise(rng, Size(4, 4), size))
    if rng.random() < 0.35:
        waves *= np.sin(down / period)
    return _two_tones(rng, channels, np.clip(0.5 + rng.uniform(0.4, 4) * waves, 0, 1))


def _bricks(rng: np.random.Generator, size: Size, channels: int) -> Field:
    across, down = _turned_grid(rng, size)
    height = rng.uniform(7, 40)
    row = np.floor(down / height)
    along = across / (height * rng.uniform(1, 3)) + row / 2
    column = np.floor(along)
    bricks = any_colour(rng, channels) * (1 + 0.2 * np.sin(12.9 * row + 7.3 * column**2))
    return blend(any_colour(rng, channels), bricks, np.minimum(down - row * height, 2 * height * (along - column)) - 2)


def _text(rng: np.random.Generator, size: Size, channels: int) -> Field:
    layer, scale = blank(size), 0.35 + 3 * rng.random() ** 2
    letters = list(string.ascii_letters + string.digits + "OoQ0@   ")
    for baseline in range(round(20 * scale), size.height + round(20 * scale), round(36 * scale)):
        line = "".join(rng.choice(letters, round(size.width / scale / 14) + 2))
        cv2.putText(
            layer, line, (-5, baseline), cv2.FONT_HERSHEY_SIMPLEX, scale, (255,), round(1.5 * scale), cv2.LINE_AA
        )
    paper, ink = any_colour(rng, channels, 0.6, 1), any_colour(rng, channels, 0, 0.3)
    return mix(paper, ink, coverage(layer)) if rng.random() < 0.7 else mix(ink, paper, coverage(layer))


def _fur(rng: np.random.Generator, size: Size, channels: int) -> Field:
    layer, roots = blank(size), _places(rng, size, 300)
    heading = rng.uniform(0, 2 * np.pi) + rng.normal(0, 1.5) * roots.real / size.width
    hairs = strands(rng, roots, heading, rng.uniform(12, 45), rng.uniform(0.05, 0.5))
    for tuft in np.split(hairs, 4):
        stroke(layer, tuft, rng.uniform(80, 255))
    return _two_tones(rng, channels, coverage(layer))


def _spots(rng: np.random.Generator, size: Size, channels: int) -> Field:
    layer, count = blank(size), int(60 ** rng.random())
    for place in _places(rng, size, count):
        dot(layer, place, size.height * rng.uniform(0.05, 0.35) / count**0.5, rng.uniform(170, 255))
    spots = soften(coverage(layer), rng.uniform(0.5, 3))
    return mix(any_colour(rng, channels, 0.5, 1), any_colour(rng, channels, 0, 0.3), spots)


def _dead_leaves(rng: np.random.Generator, size: Size, channels: int) -> Field:
    """Shapes that hide one another, with sizes that follow a power law, as in Lee, Mumford and Huang's model."""
    count = int(rng.integers(8, 60))
    labels = blank(size)
    extents = np.sort(size.height * 0.05 / rng.uniform(0.07, 1, count))[::-1]
    shapes = [rounded_box(1, 1, squareness, points) for squareness, points in ((2, 24), (2, 3), (2, 5), (20, 8))]
    for label, (place, extent) in enumerate(zip(_places(rng, size, count), extents, strict=True), 1):
        shape = shapes[label % len(shapes)]
        outline = place + extent * (shape.real + 1j * rng.uniform(0.1, 1.2) * shape.imag) * np.exp(6.3j * rng.random())
        cv2.fillPoly(labels, [np.column_stack([outline.real, outline.imag]).astype(np.int32)], (label,))

    def by_leaf(values: Field) -> Field:
        return np.asarray(cv2.LUT(labels, values.astype(np.float32)))

    shading = 1 + by_leaf(rng.normal(0, 0.15, 256)) * smooth_noise(rng, Size(6, 5), size)
    shading += by_leaf(0.3 * rng.random(256) ** 3) * smooth_noise(rng, Size(int(rng.integers(20, 90)), 50), size)
    colours = rng.uniform(0.03, 0.9, 256) * np.exp(rng.normal(0, rng.uniform(0.05, 0.4), (channels, 256)))
    return np.stack([soften(by_leaf(plane) * shading, 0.6) for plane in colours])


def _round_things(rng: np.random.Generator, size: Size, channels: int) -> Field:
    """Balls, rings, coins, wheels and buttons."""
    picture = (_clouds, _gradient, _flat)[rng.integers(3)](rng, size, channels)
    count = int(rng.integers(1, 5))
    for place in _places(rng, size, count):
        centre = 0.7 * place + 0.15 * complex(*size)
        radius = size.height * rng.uniform(0.08, 0.45) / count**0.5
        outline = rounded_box(radius, radius * min(1, rng.uniform(0.5, 1.5)), 2)
        body, detail = blank(size), blank(size)
        patch(body, centre + outline)
        kind = rng.choice(["ball", "ring", "coin", "wheel", "button"])
        if kind == "ring":
            patch(body, centre + outline * rng.uniform(0.6, 0.9), 0)
        elif kind == "coin":
            stroke(detail, centre + 0.87 * outline[np.newaxis])
            stroke(detail, strands(rng, centre + 0.4 * outline[::4], rng.uniform(0, 7, 13), 0.4 * radius, 1))
        elif kind == "wheel":
            stroke(
                detail, centre + np.outer(outline[:: rng.choice([3, 6, 8])], [0, 0.75]), 255, int(rng.integers(1, 4))
            )
            stroke(detail, centre + 0.75 * outline[np.newaxis], 255, 2)
        elif kind == "button":
            for hole in outline[6 :: rng.choice([12, 24])]:
                dot(detail, centre + 0.3 * hole, 0.1 * radius)
        rows, columns = bounds(body > 0)
        x, y = grid(size)
        lit = (
            (x[:, columns] - centre.real) * rng.normal(0, 0.2) - (y[rows] - centre.imag) * rng.uniform(0, 0.4)
        ) / radius
        thing = _two_tones(rng, channels, coverage(detail[rows, columns])) * (1 + lit)
        picture[:, rows, columns] = mix(picture[:, rows, columns], thing, coverage(body[rows, columns]))
    return picture


_SHARES: dict[Painter, float] = {
    _dead_leaves: 0.3,
    _round_things: 0.22,
    _clouds: 0.12,
    _spots: 0.08,
    _text: 0.06,
    _fur: 0.06,
    _stripes: 0.05,
    _bricks: 0.04,
    _gradient: 0.04,
    _flat: 0.03,
}
