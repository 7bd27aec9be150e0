"""Sizes, and the one way in which images and masks are brought to a net's size."""

import re
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from irismask.errors import UsageError


class Size(NamedTuple):
    width: int
    height: int

    @classmethod
    def parse(cls, text: str) -> Size:
        match = re.fullmatch(r"\s*0*([1-9]\d{0,5})\s*[xX×]\s*0*([1-9]\d{0,5})\s*", text)
        if not match:
            raise UsageError(f"'{text}' is not a size. Give the width and the height in pixels, as in 480x360.")
        return cls(int(match[1]), int(match[2]))

    @classmethod
    def of(cls, array: NDArray[Any]) -> Size:
        """The size of an H×W or H×W×C array."""
        return cls(array.shape[1], array.shape[0])

    def __str__(self) -> str:
        return f"{self.width}x{self.height}"


class Box(NamedTuple):
    """Whole pixels, from the first column and row. It may reach beyond the image."""

    left: int
    top: int
    width: int
    height: int

    @property
    def window(self) -> tuple[slice, slice]:
        """Indexes what lies inside the image."""
        rows = slice(max(self.top, 0), max(self.top + self.height, 0))
        columns = slice(max(self.left, 0), max(self.left + self.width, 0))
        return rows, columns

    def within(self, size: Size) -> Box:
        left, top = max(self.left, 0), max(self.top, 0)
        return Box(
            left, top, min(self.left + self.width, size.width) - left, min(self.top + self.height, size.height) - top
        )

    @classmethod
    def from_shares(cls, shares: NDArray[np.float64], size: Size) -> Box | None:
        """From a centre and a size as shares of the image. It is cut to the image, and None if nothing is left."""
        edges = np.clip([shares[:2] - shares[2:] / 2, shares[:2] + shares[2:] / 2], 0, 1) * size
        (left, top), (right, bottom) = np.rint(edges).astype(int).tolist()
        return cls(left, top, right - left, bottom - top) if right > left and bottom > top else None


def cut_out(array: NDArray[Any], box: Box) -> NDArray[Any]:
    """Zero beyond the array's edges."""
    part, inside = np.zeros((box.height, box.width, *array.shape[2:]), array.dtype), array[box.window]
    part[Box(max(-box.left, 0), max(-box.top, 0), *Size.of(inside)).window] = inside
    return part


def filled_box(mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The box around a mask's pixels, as a mask."""
    box = np.zeros_like(mask)
    box[Box(*cv2.boundingRect(mask.astype(np.uint8))).window] = True
    return box


def to_blob(image: NDArray[np.uint8], size: Size) -> NDArray[np.uint8]:
    """A net's input, for training and prediction alike: 3×H×W in Caffe's BGR order, with grey replicated."""
    resized = resize_image(image, size)
    if resized.ndim == 2:
        return np.stack([resized] * 3)
    return np.ascontiguousarray(resized.transpose(2, 0, 1)[::-1])


def to_record(image: NDArray[np.uint8], mask: NDArray[np.bool_], size: Size | None = None) -> NDArray[np.uint8]:
    """What a net trains on: the blob, with the labels as a fourth channel."""
    size = size or Size.of(mask)
    return np.concatenate([to_blob(image, size), resize_mask(mask, size)[np.newaxis]])


def fill_outside(image: NDArray[np.uint8], inside: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Pad with the mean colour of what is `inside`, which leaves the picture's mean as it is."""
    padded = np.empty_like(image)
    padded[:] = np.rint(cv2.mean(image, inside)[: 3 if image.ndim == 3 else 1])
    return np.asarray(cv2.copyTo(image, inside, padded), np.uint8)


def resize_image(image: NDArray[np.uint8], size: Size) -> NDArray[np.uint8]:
    """Shrink by area, which does not alias, and enlarge bilinearly. One axis may need each."""
    own = Size.of(image)
    shrunk = Size(min(own.width, size.width), min(own.height, size.height))
    for step, interpolation in ((shrunk, cv2.INTER_AREA), (size, cv2.INTER_LINEAR)):
        if Size.of(image) != step:
            image = np.asarray(cv2.resize(image, step, interpolation=interpolation), np.uint8)
    return image


def resize_mask(mask: NDArray[np.bool_], size: Size) -> NDArray[np.bool_]:
    """Take the pixel under each new pixel's centre. OpenCV's INTER_NEAREST would shift the mask against the image."""
    own = Size.of(mask)
    if own == size:
        return mask
    return mask.take(_centres(own.width, size.width), axis=1).take(_centres(own.height, size.height), axis=0)


def _centres(old: int, new: int) -> NDArray[np.int64]:
    return (2 * np.arange(new, dtype=np.int64) + 1) * old // (2 * new)
