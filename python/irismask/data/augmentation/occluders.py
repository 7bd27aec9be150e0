"""Drawing an upper lid, its shadow, lashes and reflections over a clean iris. Lengths are in pixels."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from irismask.data.augmentation.clean_irises import RADIUS, SIDE, CleanIris
from irismask.data.augmentation.scenes import Picture
from irismask.data.frames import Size, resize_image
from irismask.data.rendered import fields
from irismask.data.rendered.fields import Field, bump, coverage, mix, soften, step

_SIZE, _DOUBLE = Size(SIDE, SIDE), Size(2 * SIDE, 2 * SIDE)
_MIDDLE = SIDE / 2
_X, _Y = fields.grid(_SIZE)
_NEIGHBOURS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
_ALONG_LASH = np.linspace(0, 1, 7)

# What counts as hidden.
_LASH_COVER = 0.27
_THICKET_COVER, _THICKET_WIDTH = 0.25, 2.5
"""The gaps between dense lashes are too small to use."""
_DEEP_SHADOW = 0.55
"""The share of the light that is left."""
_LEAST_GLARE, _LEAST_GLARE_LEVEL = 0.22, 0.06
"""The light that a reflection adds: as a share of the iris's own, and of white."""


@dataclass(frozen=True)
class Occluded:
    image: Picture
    below_lid: Field
    """How far each pixel is below the upper lid's edge."""
    hidden: NDArray[np.bool_]


def occlude(rng: Generator, clean: CleanIris) -> Occluded:
    picture = coverage(np.atleast_3d(clean.image).transpose(2, 0, 1).copy())
    picture = _reshade(rng, picture, clean)
    shade = fields.rgb([cv2.mean(plane, clean.iris)[0] for plane in picture])
    below_lid, hidden = np.full((SIDE, SIDE), SIDE, np.float32), np.zeros((SIDE, SIDE), bool)
    if rng.random() < 0.88:
        lid = _lid_edge(rng, clean)
        below_lid = _Y - lid
        picture, in_shadow = _add_lid(rng, picture, below_lid, shade)
        picture, under_lashes = _add_lashes(rng, picture, lid[0], shade)
        hidden = (below_lid < 0) | in_shadow | under_lashes
    if rng.random() < 0.7:
        picture, in_glare = _add_reflections(rng, picture, float(shade.mean()))
        hidden |= in_glare
    return Occluded(fields.to_image(picture), below_lid, hidden)


def _reshade(rng: Generator, picture: Field, clean: CleanIris) -> Field:
    """Other pigments, and freckles, which are dark and still iris."""
    if rng.random() < 0.5:
        return picture
    tint = np.full((1, 1, 1), rng.uniform(0.35, 1.1), np.float32)
    if len(picture) == 1 and rng.random() < 0.3:
        picture = picture * fields.rgb([1, 0.78, 0.66]) ** rng.uniform(0, 1.5)
        tint = fields.any_colour(rng, 3, 0.3, 1.1)
    freckles = fields.blank(_SIZE)
    for _ in range(int(rng.integers(-5, 6))):
        fields.dot(freckles, _within_iris(rng, 0.45), rng.uniform(1, 4.5), rng.uniform(40, 130))
    disc = soften(coverage(np.maximum(clean.iris, clean.pupil)), rng.uniform(1, 3))
    return np.asarray(picture * mix(1, tint, disc) * (1 - soften(coverage(freckles), 1.2)))


def _lid_edge(rng: Generator, clean: CleanIris) -> Field:
    """Its y at each x."""
    visible = _MIDDLE - cv2.boundingRect(clean.iris)[1]
    height = visible * min(rng.triangular(0.05, 0.9, 1.25), 1.08)
    across = (_X - _MIDDLE) / RADIUS
    arch = rng.uniform(0.08, 0.35) * (across - rng.normal(0, 0.3)) ** 2
    return np.asarray(_MIDDLE - height + RADIUS * arch + 0.6 * fields.smooth_noise(rng, Size(12, 1), Size(SIDE, 1)))


def _add_lid(rng: Generator, picture: Field, below: Field, shade: Field) -> tuple[Field, NDArray[np.bool_]]:
    depth = rng.uniform(0, 0.8) * (1 + 0.2 * fields.smooth_noise(rng, Size(7, 1), Size(SIDE, 1)))
    reach = _log_uniform(rng, 3, 26)
    light = 1 - np.clip(depth, 0, 0.9) * (bump if rng.random() < 0.5 else fields.fade)(np.maximum(below, 0), reach)
    skin = np.minimum(float(shade.mean()) * rng.uniform(0.9, 1.9) + rng.uniform(0, 0.25), 1.1)
    colour = fields.rgb([1.15, 0.92, 0.8] if len(picture) == 3 else [1]) * np.float32(skin)
    rim_width = rng.uniform(2, 12)
    rim = 1 - min(rng.uniform(0, 1.3), 0.92) * bump(below + rim_width * rng.uniform(0, 1), rim_width)
    lid = colour * (rim * (1 + 0.06 * fields.smooth_noise(rng, Size(40, 40), _SIZE)))
    return mix(picture * light, lid, step(-below / rng.uniform(1, 5))), light < _DEEP_SHADOW


def _add_lashes(rng: Generator, picture: Field, lid: Field, shade: Field) -> tuple[Field, NDArray[np.bool_]]:
    """They are drawn at twice the size, to be thinner than a pixel."""
    layer, thickness = fields.blank(_DOUBLE), int(rng.choice([1, 2, 2, 3, 3, 4, 5]))

    def draw(curves: Field) -> None:
        for part, width in ((curves, thickness - 1), (curves[:, :5], thickness)):
            points = list(fields.fixed_point(2 * part + 0.5 + 0.5j))
            cv2.polylines(layer, points, False, (255,), max(width, 1), cv2.LINE_8, fields.SUBPIXEL_BITS)

    draw(_row_of_lashes(rng, lid - 3, int(rng.integers(10, 60)), -rng.uniform(10, 45)))
    if rng.random() < 0.85:
        draw(_row_of_lashes(rng, lid, int(_log_uniform(rng, 12, 130)), _log_uniform(rng, 10, 65)))
    if rng.random() < 0.45:
        draw(_row_of_lashes(rng, lid, int(rng.integers(2, 18)), rng.uniform(30, 80)))
    if rng.random() < 0.08:
        draw(_row_of_lashes(rng, np.full(SIDE, _MIDDLE + RADIUS + 8), int(rng.integers(4, 30)), -rng.uniform(15, 40)))
    if rng.random() < 0.04:  # Hair.
        heading = rng.normal(np.pi / 2, 0.4)
        roots = np.array([_within_iris(rng, 0.5) for _ in range(rng.integers(1, 4))]) - SIDE / 2 * np.exp(1j * heading)
        draw(fields.strands(rng, roots, heading, SIDE, 0.12))
    # Lashes stand in front of the plane of focus.
    cover = soften(coverage(resize_image(layer, _SIZE)), _log_uniform(rng, 0.45, 2))
    thicket = soften(cover, _THICKET_WIDTH)
    colour = shade * rng.uniform(0.02, 0.6)
    if rng.random() < 0.04 * len(picture):  # Fair, or caught by the lamp.
        colour = shade.mean() * fields.rgb([2.2, 1.9, 1.5][: len(picture)])
    picture = mix(picture * (1 - rng.uniform(0, 0.5) * thicket), colour, cover * rng.uniform(0.75, 1))
    return picture, (cover > _LASH_COVER) | (thicket > _THICKET_COVER)


def _row_of_lashes(rng: Generator, lid: Field, count: int, length: float) -> Field:
    """A curve of complex points for each lash. They hang down if `length` is positive."""
    columns = rng.integers(0, SIDE, count)
    roots = columns + 1j * (lid[columns] - rng.uniform(0, 6, count))
    across = (columns - _MIDDLE) / RADIUS
    lean = rng.normal(0, 0.35) + rng.uniform(0, 0.6) * across + rng.normal(0, rng.uniform(0.05, 0.3), count)
    # Neighbours are alike in length, and lean together in tufts.
    lean += rng.uniform(0, 0.4) * np.sin(columns / rng.uniform(1.5, 4))
    lengths = length * rng.uniform(0.4, 1.1, count) * (1 + 0.3 * np.sin(rng.uniform(1, 4) * across + rng.uniform(0, 7)))
    curl = rng.normal(0, 0.25) + rng.normal(0, 0.2, count)
    headings = np.pi / 2 - lean[:, None] - curl[:, None] * _ALONG_LASH
    return np.asarray(roots[:, None] + lengths[:, None] * _ALONG_LASH * np.exp(1j * headings))


def _add_reflections(rng: Generator, picture: Field, shade: float) -> tuple[Field, NDArray[np.bool_]]:
    lamps, windows = fields.blank(_SIZE), fields.blank(_SIZE)
    spot = _log_uniform(rng, 1, 7)
    for _ in range(rng.integers(0, 2 + int(24 / spot))):
        outline = fields.rounded_box(spot * rng.uniform(0.6, 1.3), spot * rng.uniform(0.6, 1.3), 2, 12)
        fields.patch(lamps, _within_iris(rng, 0.45) + outline * np.exp(1j * rng.uniform(0, 3)), rng.uniform(110, 255))
    for _ in range(int(rng.integers(-3, 4)) + (len(picture) == 3)):
        extent = _log_uniform(rng, 4, 26)
        outline = fields.rounded_box(extent, extent * rng.uniform(0.15, 1), rng.uniform(2, 8), 16)
        outline *= np.exp(1j * rng.uniform(0, 3)) * rng.normal(1, 0.08, outline.shape)
        fields.patch(windows, _within_iris(rng, 0.4) + outline, _log_uniform(rng, 30, 255))
    glare = _log_uniform(rng, 0.4, 1.8) * soften(coverage(lamps), _log_uniform(rng, 0.5, 2))
    glare += rng.uniform(0, 0.4) * soften(glare, 3)
    glare += soften(coverage(windows), _log_uniform(rng, 0.6, 3))
    colour = fields.any_colour(rng, len(picture), 1, 1) ** 0.4
    in_glare = glare > max(_LEAST_GLARE * shade, _LEAST_GLARE_LEVEL)
    return picture + colour * glare, cv2.dilate(in_glare.view(np.uint8), _NEIGHBOURS) > 0


def _within_iris(rng: Generator, spread: float) -> complex:
    return complex(*rng.normal(_MIDDLE, spread * RADIUS, 2))


def _log_uniform(rng: Generator, least: float, most: float) -> float:
    return math.exp(rng.uniform(math.log(least), math.log(most)))
