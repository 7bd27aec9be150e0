"""What a camera does to a scene: uneven light, exposure, colour balance, blur, few pixels, noise and JPEG."""

import math
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from irismask.data.augmentation.scenes import Picture
from irismask.data.frames import Size

_LEVELS = np.linspace(0, 1, 256)
_DARKEST_MEAN = 0.09
_FEWEST_IRIS_PIXELS = 12


def photograph(rng: Generator, image: Picture, diameter: float) -> Picture:
    """`diameter` is the iris's, in pixels. Blur is in proportion to it."""
    size = Size.of(image)
    if rng.random() < 0.6:
        image = _light_unevenly(rng, image)
    image = vary_tone(rng, image, strength=1)
    if rng.random() < 0.3:
        image = _blur(rng, image, diameter)
    # A second pass enlarges a small iris, with its noise and its JPEG blocks.
    shrink = math.exp(rng.uniform(min(0, math.log(_FEWEST_IRIS_PIXELS / diameter)), 0)) if rng.random() < 0.35 else 1
    small = Size(*(max(8, round(side * shrink)) for side in size))
    image = cv2.resize(image, small, interpolation=cv2.INTER_AREA)
    if rng.random() < 0.55:
        image = _add_noise(rng, image)
    if rng.random() < 0.2:
        quality = int(rng.integers(60 if shrink < 0.4 else 25, 95))
        image = np.asarray(
            cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1], cv2.IMREAD_UNCHANGED)
        )
    return cv2.resize(image, size)


def vary_tone(rng: Generator, image: Picture, *, strength: float) -> Picture:
    channels = 3 if image.ndim == 3 else 1
    gamma = np.exp(strength * (rng.normal(0, 0.35) + rng.normal(0, 0.06, channels)))
    exposure = math.exp(rng.uniform(-2, 0) if rng.random() < 0.25 * strength**2 else rng.normal(-0.1, 0.2 * strength))
    # Darkening a dark picture would leave nothing to learn from.
    brightness = max(float(image[::8, ::8].mean()), 1) / 255
    exposure = max(exposure, _DARKEST_MEAN / brightness ** gamma.mean())
    haze = rng.uniform(0, 0.3) * strength * (rng.random() < 0.3)
    ripple = rng.normal(0, 0.04 * strength) * np.sin(2 * np.pi * _LEVELS)
    curves = np.clip(_LEVELS + ripple, 0, 1)[:, None] ** gamma * np.exp(rng.normal(0, 0.08 * strength, channels))
    table = np.clip(255 * exposure * (haze + (1 - haze) * curves), 0, 255).astype(np.uint8)
    image = cv2.LUT(image, table[None] if channels == 3 else table)
    if channels == 3:
        saturation = math.exp(rng.normal(-0.1, 0.4 * strength))
        image = cv2.transform(image, saturation * np.eye(3) + (1 - saturation) / 3)
    return image


def _light_unevenly(rng: Generator, image: Picture) -> Picture:
    cells = rng.integers(2, 6, 2).tolist()
    light = np.exp(rng.normal(0, rng.uniform(0.1, 0.45), cells))
    if rng.random() < 0.3:  # A lamp close to the eye leaves the corners dark.
        light *= np.outer(*(np.hanning(side + 2)[1:-1] + 0.1 for side in cells))
    coarse = np.asarray(255 * light / light.max(), np.uint8)
    field = cv2.resize(coarse, Size.of(image), interpolation=cv2.INTER_CUBIC)
    return cv2.multiply(image, cv2.merge([field] * 3) if image.ndim == 3 else field, scale=rng.uniform(1, 1.3) / 255)


def _blur(rng: Generator, image: Picture, diameter: float) -> Picture:
    if rng.random() < 0.7:
        return cv2.GaussianBlur(image, (0, 0), max(0.5, diameter * rng.uniform(0.005, 0.035)))
    length = 1 + 2 * round(diameter * rng.uniform(0.01, 0.06))
    return cv2.blur(image, (length, 1) if rng.random() < 0.6 else (1, length))


def _add_noise(rng: Generator, image: Picture) -> Picture:
    noise = _noise(image.size.bit_length() + 2)
    start = rng.integers(len(noise) - image.size)
    deviation = math.exp(rng.uniform(-2, 0)) * (3 + 0.2 * float(image[::4, ::4].std()))
    return cv2.addWeighted(
        image, 1, noise[start : start + image.size].reshape(image.shape), deviation, 0, dtype=cv2.CV_8U
    )


@cache
def _noise(bits: int) -> NDArray[np.float32]:
    """Cutting from a stock is several times quicker than drawing."""
    return np.random.default_rng(0).standard_normal(1 << bits, np.float32)
