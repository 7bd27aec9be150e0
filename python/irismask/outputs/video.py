"""Writing pictures as a video."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from irismask.files import writing

_TICKS = 90_000
_USUAL_RATE = 25
"""For frames without times."""


@contextmanager
def video_writer(path: Path) -> Iterator[Callable[[NDArray[np.uint8], float | None], None]]:
    """Yield a function that takes an RGB picture and its time. The file is in fragments, so it plays after a kill."""
    import av

    path.parent.mkdir(parents=True, exist_ok=True)
    options = {"movflags": "frag_keyframe+empty_moov"}
    with writing(path), path.open("wb") as file, av.open(file, "w", "mp4", options=options) as container:
        stream = container.add_stream("libx264", _USUAL_RATE, {"preset": "veryfast", "crf": "20", "bf": "0"})
        codec = stream.codec_context
        codec.pix_fmt, codec.time_base, last = "yuv420p", Fraction(1, _TICKS), -1

        def add(picture: NDArray[np.uint8], time: float | None) -> None:
            nonlocal last
            # H.264's usual colour format needs even sides.
            picture = np.pad(picture, [(0, picture.shape[0] % 2), (0, picture.shape[1] % 2), (0, 0)], "edge")
            if last < 0:
                codec.height, codec.width = picture.shape[:2]
            frame = av.VideoFrame.from_ndarray(picture, "rgb24")
            tick = (last + _TICKS // _USUAL_RATE) * (last >= 0) if time is None else round(time * _TICKS)
            frame.pts = last = max(tick, last + 1)
            frame.time_base = Fraction(1, _TICKS)
            container.mux(stream.encode(frame))

        try:
            yield add
        finally:
            if last >= 0:
                container.mux(stream.encode())
