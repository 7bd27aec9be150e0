"""Segmenting a recording or many images, one result at a time."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from irismask.data.recordings import Frame, is_recording, read_frames, stated_frames
from irismask.data.sources import find_sources
from irismask.errors import IrisMaskError
from irismask.inference.result import Result

if TYPE_CHECKING:
    from irismask.inference.segmenter import ImageSource, Segmenter

_MOST_FRAMES, _MOST_BYTES = 16, 20_000_000


class Clips:
    """A recording in short pieces. Each starts with a search of the whole frame, so that a new eye is soon found and
    workers can share the pieces."""

    def __init__(self, path: Path) -> None:
        self._path, self.frames = path, stated_frames(path)
        self.damage: IrisMaskError | None = None
        """Set once the whole frames have been given."""

    def __length_hint__(self) -> int:
        return -(-self.frames // _MOST_FRAMES)

    def __iter__(self) -> Iterator[list[Frame]]:
        clip: list[Frame] = []
        try:
            for frame in read_frames(self._path):
                if len(clip) == _MOST_FRAMES or (clip and (len(clip) + 1) * frame.image.nbytes > _MOST_BYTES):
                    yield clip
                    clip = []
                clip.append(frame)
        except IrisMaskError as error:
            self.damage = error
        if clip:
            yield clip


def segment_clip(segmenter: Segmenter, clip: Sequence[Frame], source: Path) -> Iterator[Result]:
    last = None
    for number, time, image in clip:
        found = segmenter.follow(image, last) if last and last.image.shape == image.shape else segmenter.segment(image)
        last = found if found.mask.any() else last
        yield found.coming_from(source, number, time)


def segment_each(segmenter: Segmenter, sources: ImageSource | Iterable[ImageSource]) -> Iterator[Result]:
    is_array = isinstance(sources, np.ndarray) and (sources.ndim == 2 or (sources.ndim == 3 and sources.shape[2] <= 4))
    if isinstance(sources, str | os.PathLike):
        yield from _of_path(segmenter, Path(sources))
    elif is_array or isinstance(sources, Image.Image | bytes | bytearray | memoryview):
        yield segmenter(sources)  # type: ignore[arg-type]
    else:
        for source in sources:
            yield from segment_each(segmenter, source)


def _of_path(segmenter: Segmenter, path: Path) -> Iterator[Result]:
    for source in find_sources(path) if path.is_dir() else [path]:
        if not is_recording(source):
            yield segmenter(source)
            continue
        for clip in (clips := Clips(source)):
            yield from segment_clip(segmenter, clip, source)
        if clips.damage:
            raise clips.damage
