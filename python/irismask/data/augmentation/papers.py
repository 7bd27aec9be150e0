"""The augmentation of the programs that Bezerra et al. trained with: KittiSeg, pix2pix and Darknet."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from irismask.data.augmentation.scenes import Picture, limit_size
from irismask.data.augmentation.stock import Stock
from irismask.data.datasets import Sample
from irismask.data.frames import Size, to_record

Record = NDArray[np.uint8]

_MEAN_AND_IGNORED = np.array([104, 117, 124, 255], np.uint8)[:, None, None]


class _Epochs(ABC):
    """Goes through the samples in a new order each time."""

    repeats = 1
    stocks: Sequence[Stock[Any]] = ()

    def __init__(self, samples: Sequence[Sample], size: Size, batch_size: int, seed: int) -> None:
        self._samples, self._size, self._batch_size, self._seed = samples, size, batch_size, seed

    def __call__(self, number: int) -> Record:
        rng = np.random.default_rng([self._seed, 0, number])
        places = range(number * self._batch_size, (number + 1) * self._batch_size)
        return np.stack([self._record(rng, self._sample_at(place // self.repeats), place) for place in places])

    def _sample_at(self, place: int) -> int:
        epoch, position = divmod(place, len(self._samples))
        order = np.random.default_rng([self._seed, 1, epoch]).permutation(len(self._samples))
        return int(order[position])

    @abstractmethod
    def _record(self, rng: Generator, sample: int, place: int) -> Record: ...


class Trimming(_Epochs):
    """Each image and then its mirror image, mostly with a few rows and columns cut off."""

    repeats = 2

    def _record(self, rng: Generator, sample: int, place: int) -> Record:
        record = to_record(*self._samples[sample].read(), self._size)[:, :, :: -1 if place % 2 else 1]
        if rng.random() < 0.8:
            rows, columns = rng.integers(1, min(32, min(self._size) // 4) + 1, 2)
            record = record[:, rows:, columns:] if rng.random() < 0.5 else record[:, :-rows, :-columns]
        # The net keeps its size: what was cut off is the mean colour, which the net takes for 0, and has no label.
        padded = np.tile(_MEAN_AND_IGNORED, (1, self._size.height, self._size.width))
        padded[:, : record.shape[1], : record.shape[2]] = record
        return padded


class Jitter(_Epochs):
    """Enlarge from 256 to 286, crop back at random, and mirror half of the time."""

    def _record(self, rng: Generator, sample: int, place: int) -> Record:
        width, height = self._size
        larger = Size(width * 286 // 256, height * 286 // 256)
        left, top = rng.integers(larger.width - width + 1), rng.integers(larger.height - height + 1)
        record = to_record(*self._samples[sample].read(), larger)[:, top : top + height, left : left + width]
        return record[:, :, :: -1 if rng.random() < 0.5 else 1]


class _Pair(NamedTuple):
    image: Picture
    mask: Picture

    @classmethod
    def of(cls, sample: Sample) -> _Pair:
        image, mask = sample.read()
        return cls(limit_size(image), limit_size(mask * np.uint8(255)))

    def nbytes(self) -> int:
        return int(self.image.nbytes + self.mask.nbytes)


class Placement(_Epochs):
    """Move each edge by up to a fifth, over grey; mirror; change the colours; and resize the net now and then."""

    _IMAGES_OF_ONE_SIZE = 640

    def __init__(self, samples: Sequence[Sample], size: Size, batch_size: int, seed: int) -> None:
        super().__init__(samples, size, batch_size, seed)
        self._pairs = Stock(len(samples), lambda number: _Pair.of(samples[number]), _Pair.nbytes)
        self.stocks = [self._pairs]

    def _record(self, rng: Generator, sample: int, place: int) -> Record:
        scene, size = self._pairs[sample], self._size_at(place - place % self._batch_size)
        own = np.array(Size.of(scene.mask))
        start, end = own * rng.uniform(-0.2, 0.2, 2), own * rng.uniform(0.8, 1.2, 2)
        scale = size / (end - start)
        shrunk = np.maximum(np.rint(own * np.minimum(scale, 1)), 1).astype(int)
        stretch = scale * own / shrunk
        matrix = np.column_stack([np.diag(stretch), stretch / 2 - 0.5 - start * scale])
        image, mask = (cv2.resize(x, shrunk, interpolation=cv2.INTER_AREA) for x in (scene.image, scene.mask))
        image = cv2.warpAffine(_recoloured(rng, image), matrix, size, borderValue=(128, 128, 128))
        record = to_record(np.asarray(image, np.uint8), cv2.warpAffine(mask, matrix, size) > 127)
        return record[:, :, :: -1 if rng.random() < 0.5 else 1]

    def _size_at(self, place: int) -> Size:
        """From 320 to 608 for a net of 416, and in proportion for another."""
        cells = int(np.random.default_rng([self._seed, 2, place // self._IMAGES_OF_ONE_SIZE]).integers(10, 20))
        return Size(*(32 * round(side / 32 * cells / 13) for side in self._size))


def _recoloured(rng: Generator, image: Picture) -> Picture:
    saturation, exposure = rng.uniform(1, 1.5, 2) ** rng.choice([-1, 1], 2)
    if image.ndim == 2:
        return cv2.convertScaleAbs(image, alpha=exposure)
    levels = np.arange(256)
    table = np.dstack([(levels + 256 * rng.uniform(-0.1, 0.1)) % 256, levels * saturation, levels * exposure])
    changed = cv2.LUT(cv2.cvtColor(image, cv2.COLOR_RGB2HSV_FULL), np.minimum(table, 255).astype(np.uint8))
    return cv2.cvtColor(changed, cv2.COLOR_HSV2RGB_FULL)
