"""What every model is to its callers: a function from an image to its iris mask."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence, Set
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from irismask.data.images import as_image, read_image
from irismask.data.recordings import VIDEO_SUFFIXES
from irismask.errors import UsageError
from irismask.inference.result import Result
from irismask.inference.sequences import segment_each

ImageSource = str | os.PathLike[str] | NDArray[Any] | Image.Image | bytes


_ONE_AT_A_TIME = "Use `irismask.segment_each` or `segmenter.each`, or run `irismask segment FOLDER_OR_FILES -o OUT`."


def _refuse_many(source: object) -> None:
    """Nested lists of numbers, as `tolist` gives them, are one image."""
    is_rows = isinstance(source, list | tuple) and source and (isinstance(source[0], list) or np.ndim(source[0]) == 1)
    if isinstance(source, list | tuple | Set | Iterator) and not is_rows:
        raise UsageError(f"A {type(source).__name__} was given, not one image. {_ONE_AT_A_TIME}")


class Segmenter(ABC):
    suits_workers = False
    """Whether many images finish soonest with a copy of it on each core."""
    batch_size = 1
    """How many pictures `segment_batch` should be given to be fastest."""

    def __call__(self, source: ImageSource) -> Result:
        """Segment an image: a file, its bytes, a Pillow picture, or an array of H×W grey or H×W×3 RGB.

        Threads and forked processes may share this.
        """
        if not isinstance(source, str | os.PathLike):
            _refuse_many(source)
            return self.segment(as_image(source))
        if os.path.isdir(source):  # noqa: PTH112 (Path's raises for a name that is too long)
            raise UsageError(f"{source} is a folder, not one image. {_ONE_AT_A_TIME}")
        if (path := Path(source)).suffix.lower() in VIDEO_SUFFIXES:
            raise UsageError(f"{source} is a recording, not one image. {_ONE_AT_A_TIME}")
        return self.segment_file(read_image(path), path)

    def segment_file(self, image: NDArray[np.uint8], path: Path) -> Result:
        """Segment the picture that was read from `path`."""
        return self.segment(image).coming_from(path)

    def segment_batch(self, images: Sequence[NDArray[np.uint8]]) -> Iterator[Result]:
        """Segment pictures as `read_image` gives them, each as if it were alone."""
        return map(self.segment, images)

    def each(self, sources: ImageSource | Iterable[ImageSource]) -> Iterator[Result]:
        """Yield a result for each frame of a recording, each picture below a folder, or each of many images."""
        return segment_each(self, sources)

    def follow(self, image: NDArray[np.uint8], last: Result) -> Result:
        """Segment a recording's next frame. A model may look first where `last` showed eyes."""
        return self.segment(image)

    @abstractmethod
    def segment(self, image: NDArray[np.uint8]) -> Result:
        """Segment a picture as `read_image` gives it."""

    @property
    @abstractmethod
    def identity(self) -> str:
        """A digest of what decides the masks. The engine does not."""

    def mismatch(self, image: NDArray[np.uint8]) -> str:
        """How the image differs from those that the model was made for, if it does."""
        return ""

    def close(self) -> None:  # noqa: B027 (most models hold nothing)
        """Free the engine's process or memory."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
