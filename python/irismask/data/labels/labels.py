"""A target and a loss weight for each map and pixel."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from irismask.data.frames import Size, resize_image, to_blob
from irismask.maps import LABEL_CHANNELS, LABEL_PLANES, Map

Region = NDArray[np.bool_]


@dataclass(frozen=True)
class Labels:
    planes: NDArray[Any]
    """H×W×10 bytes: the five targets, and their five weights. A weight of 0 leaves the pixel out of the loss."""

    @classmethod
    def unknown(cls, size: Size) -> Labels:
        return cls(np.zeros((LABEL_PLANES, size.height, size.width), np.uint8).transpose(1, 2, 0))

    @classmethod
    def without_eye(cls, size: Size) -> Labels:
        labels = cls.unknown(size)
        labels.weights[:] = 255
        return labels

    @property
    def targets(self) -> NDArray[Any]:
        return self.planes[..., : len(Map)]

    @property
    def weights(self) -> NDArray[Any]:
        return self.planes[..., len(Map) :]

    def draw(self, which: Map, target: Region | bool, where: Region | bool = True, weight: float = 1) -> None:
        """Say what a map holds, everywhere or only `where`."""
        np.copyto(self.targets[..., which], np.asarray(target) * np.uint8(255), where=where)
        np.copyto(self.weights[..., which], np.uint8(round(255 * weight)), where=where)

    def resized(self, size: Size) -> Labels:
        return Labels(
            np.dstack([resize_image(np.ascontiguousarray(plane), size) for plane in self.planes.transpose(2, 0, 1)])
        )

    def region(self, which: Map) -> Region:
        return np.asarray(self.targets[..., which] > 127)


def label_size(size: Size) -> Size:
    """The size of the maps that `lite` draws for an input of this size."""
    return Size(*(-(-side // 2) for side in size))


def to_map_record(image: NDArray[np.uint8], labels: Labels) -> NDArray[np.uint8]:
    """What `lite` trains on: the blob, and the labels at half its size."""
    size = Size.of(image)
    record = np.zeros((3 + LABEL_CHANNELS, size.height, size.width), np.uint8)
    record[:3] = to_blob(image, size)
    record[3:].reshape(-1)[: labels.planes.size] = labels.planes.transpose(2, 0, 1).ravel()
    return record


def labels_in(record: NDArray[np.uint8]) -> Labels:
    width, height = label_size(Size.of(record[0]))
    return Labels(record[3:].ravel()[: LABEL_PLANES * height * width].reshape(-1, height, width).transpose(1, 2, 0))


def with_iris_only(record: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The record for a stored `lite` run whose net has one map."""
    iris = cv2.resize(labels_in(record).targets[..., Map.IRIS], Size.of(record[0])) > 127
    return np.concatenate([record[:3], iris[np.newaxis]])
