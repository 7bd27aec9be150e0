"""Showing `lite` a part of an image at any scale."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from irismask.data.frames import Box, Size, resize_image, to_blob
from irismask.inference.maps import Maps, Plane

Predict = Callable[[NDArray[np.uint8]], Plane]
"""From a blob of the net's size, or of `glance_size`, to its maps, in cells of any size."""

_TILE_OVERLAP = 0.14
"""Of the net's shorter side. An iris that a tile cuts is still a candidate."""
_MOST_SHRINKING = 2
"""Up to this factor, bilinear samples leave out no pixel."""


def glance_size(net_size: Size) -> Size:
    return Size(*(side // 2 for side in net_size))


class Crop:
    """One pass of the net."""

    def __init__(
        self,
        predict: Predict,
        blob: NDArray[np.uint8],
        turns: int,
        origin: complex,
        pixel: tuple[float, float],
        *,
        is_glance: bool,
    ) -> None:
        """`origin` and `pixel` are the corner and the size of the blob's first pixel, in the image's pixels."""
        self._predict, self._upright, self._turns = predict, _turned(blob, turns), turns
        cells, (_, height, width) = _turned(predict(self._upright), -turns), blob.shape
        cell = (pixel[0] * width / cells.shape[2], pixel[1] * height / cells.shape[1])
        self.maps, self._is_mirrored = Maps(cells, (origin.real, origin.imag), cell), False
        self.side = min(width * pixel[0], height * pixel[1])
        """The shorter side of the net's input, in the image's pixels."""
        self.is_glance = is_glance

    def add_mirror_image(self) -> None:
        """Average with the net's answer for the mirrored input. A false iris seldom fools it in the same way twice."""
        if not self._is_mirrored:
            mirrored = _turned(self._predict(self._upright[:, :, ::-1])[:, :, ::-1], -self._turns)
            self.maps, self._is_mirrored = replace(self.maps, cells=(self.maps.cells + mirrored) / np.float32(2)), True


def _turned[Number: np.generic](planes: NDArray[Number], turns: int) -> NDArray[Number]:
    return np.ascontiguousarray(np.rot90(planes, turns, (1, 2))) if turns else planes


class Cropper:
    """A scale is the image's pixels for each of the net's. Beyond the image, the net sees its mean colour."""

    def __init__(self, predict: Predict, size: Size, image: NDArray[np.uint8], turns: int = 0) -> None:
        self._predict, self._image, self.turns = predict, image, turns
        self.net_size, self.image_size = size, Size.of(image)
        self._halvings, self._is_glancing = [image], False

    def turned(self, turns: int) -> Cropper:
        """One that gives the net each crop after an odd number of quarter turns. The maps are turned back."""
        return self._like(Size(*self.net_size[::-1]), turns)

    def glancing(self) -> Cropper:
        """One that gives the net a quarter of the pixels."""
        glancing = self._like(glance_size(self.net_size), self.turns)
        glancing._is_glancing = True
        return glancing

    def _like(self, size: Size, turns: int) -> Cropper:
        other = Cropper(self._predict, size, self._image, turns)
        other._halvings = self._halvings
        return other

    @property
    def whole_scale(self) -> float:
        return max(self.image_size.width / self.net_size.width, self.image_size.height / self.net_size.height)

    def whole(self) -> Crop:
        size, image = self.net_size, self._halved(self.whole_scale / 4)
        own = Size.of(image)
        return self._crop(image, complex(*own) / 2, max(own.width / size.width, own.height / size.height))

    def around(self, centre: complex, side: float) -> Crop:
        """The crop whose shorter side is so many of the image's pixels."""
        return self._crop(self._image, centre, side / min(self.net_size))

    def tiles(self, scale: float) -> Iterator[Crop]:
        shrunk = _shrink(self._halved(scale), Size(*(max(round(side / scale), 1) for side in self.image_size)))
        own, overlap = Size.of(shrunk), _TILE_OVERLAP * min(self.net_size)
        columns, rows = (_tile_centres(*sides, overlap) for sides in zip(own, self.net_size, strict=True))
        return (self._crop(shrunk, complex(x, y), 1) for y in rows for x in columns)

    def _halved(self, most: float) -> NDArray[np.uint8]:
        """The image, shrunk by the largest power of two up to `most`."""
        level = max(int(math.log2(min(most, *self.image_size))), 0)
        while len(self._halvings) <= level:
            self._halvings.append(_half(self._halvings[-1]))
        return self._halvings[level]

    def _crop(self, image: NDArray[np.uint8], centre: complex, scale: float) -> Crop:
        """`image` may be a shrunken copy, and `centre` and `scale` are in its pixels."""
        own, size = Size.of(image), self.net_size
        left, width, net_left, net_width = _span(centre.real, scale, size.width, own.width)
        top, height, net_top, net_height = _span(centre.imag, scale, size.height, own.height)
        canvas = _shrink(image[Box(left, top, width, height).window], Size(net_width, net_height))
        if Size.of(canvas) != size:
            margins = net_top, size.height - net_top - net_height, net_left, size.width - net_left - net_width
            mean = [round(channel) for channel in cv2.mean(canvas)]
            canvas = np.asarray(cv2.copyMakeBorder(canvas, *margins, cv2.BORDER_CONSTANT, value=mean), np.uint8)
        across, down = self.image_size.width / own.width, self.image_size.height / own.height
        pixel = (across * width / net_width, down * height / net_height)
        origin = complex(across * left - net_left * pixel[0], down * top - net_top * pixel[1])
        return Crop(self._predict, to_blob(canvas, size), self.turns, origin, pixel, is_glance=self._is_glancing)


def _tile_centres(image_side: int, net_side: int, overlap: float) -> list[float]:
    if image_side <= net_side:
        return [image_side / 2]
    count = math.ceil((image_side - overlap) / (net_side - overlap))
    return [round(start) + net_side / 2 for start in np.linspace(0, image_side - net_side, count)]


def _half(image: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """OpenCV halves many times faster than it shrinks by other factors. Odd last rows are too thin to matter."""
    half = Size(*(side // 2 for side in Size.of(image)))
    return resize_image(image[: 2 * half.height, : 2 * half.width], half)


def _shrink(image: NDArray[np.uint8], size: Size) -> NDArray[np.uint8]:
    """Nearly by area, in a third of the time: each pixel is the mean of 2×2 bilinear samples, or of 4×4 and so on."""
    ratio = min(image.shape[1] / size.width, image.shape[0] / size.height)
    if ratio <= 1:
        return resize_image(image, size)
    while ratio >= 16:
        image, ratio = _half(image), ratio / 2
    halvings = max(math.ceil(math.log2(ratio / _MOST_SHRINKING)), 1)
    image = np.asarray(cv2.resize(image, (size.width << halvings, size.height << halvings)), np.uint8)
    for _ in range(halvings):
        image = _half(image)
    return image


def _span(centre: float, scale: float, net_side: int, image_side: int) -> tuple[int, int, int, int]:
    """Along one axis, the start and the length of what is seen: in the image, and in the net's input."""
    origin = centre - net_side * scale / 2
    start = min(max(round(origin), 0), image_side - 1)
    length = max(min(round(origin + net_side * scale), image_side) - start, 1)
    net_length = min(max(round(length / scale), 1), net_side)
    return start, length, min(max(round((start - origin) / scale), 0), net_side - net_length), net_length
