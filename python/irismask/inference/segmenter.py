"""What every model is to its callers: a function from an image to its iris mask."""

import os
from abc import ABC, abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from irismask.data.images import as_image, read_image
from irismask.inference.result import Result

if TYPE_CHECKING:
    from typing_extensions import Self

ImageSource = str | os.PathLike[str] | NDArray[Any]


class Segmenter(ABC):
    suits_workers = False
    """Whether many images finish soonest with a copy of it on each core."""

    def __call__(self, source: ImageSource) -> Result:
        """Segment an image file, or an array: H×W grey or H×W×3 RGB."""
        return self.segment(read_image(Path(source)) if isinstance(source, str | os.PathLike) else as_image(source))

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

    def __enter__(self) -> "Self":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
