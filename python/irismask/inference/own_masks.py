"""The user's own masks in the place of a model, so that all that follows from a mask works for them too."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path, PurePath

import numpy as np
from numpy.typing import NDArray

from irismask.data.frames import Size
from irismask.data.masks import read_mask
from irismask.data.pairing import list_pictures, pair, separate
from irismask.errors import IrisMaskError, UsageError
from irismask.files import digest
from irismask.inference.result import Result
from irismask.inference.segmenter import Segmenter


class OwnMasks(Segmenter):
    suits_workers = True

    def __init__(self, folder: Path, masks: Mapping[Path, Path]) -> None:
        self._folder, self._masks = folder, masks

    @property
    def identity(self) -> str:
        return digest(b"own masks " + bytes(self._folder))

    def mask_of(self, image: Path) -> Path | None:
        return self._masks.get(image)

    def segment(self, image: NDArray[np.uint8]) -> Result:
        raise UsageError("--masks are paired with image files by name, so they serve no recording or array.")

    def segment_file(self, image: NDArray[np.uint8], path: Path) -> Result:
        if path not in self._masks:
            raise IrisMaskError(f"{self._folder} has no mask named after {path}.")
        mask = read_mask(self._masks[path])
        if Size.of(mask) != Size.of(image):
            raise IrisMaskError(f"The mask {self._masks[path]} is {Size.of(mask)}, but {path} is {Size.of(image)}.")
        return Result(image, mask, mask.astype(np.float32)).coming_from(path)


def own_masks_factory(folder: Path, images: Mapping[PurePath, Path]) -> Callable[[], Segmenter]:
    """`images` are by their paths from their common folder."""
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder. Give --masks a folder of masks, white for iris.")
    folder = (folder / "masks" if (folder / "masks").is_dir() else folder).resolve()
    pictures: Sequence[PurePath] = list_pictures(folder)
    if not (pairs := pair(list(images), separate(pictures)[1] or pictures)):
        raise UsageError(f"No mask in {folder} is named after an image, such as {min(images)}.")
    return partial(OwnMasks, folder, {images[image]: folder / mask for image, mask in pairs.items()})
