"""Recordings: videos through FFmpeg, and pictures with several frames through Pillow."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ImageFile

from irismask.data import decoding
from irismask.data.depth import depth_of
from irismask.data.images import normalise, pixels_of
from irismask.errors import IrisMaskError

if TYPE_CHECKING:
    from av import VideoFrame, VideoStream
    from av.container import InputContainer

_VIDEOS = "mp4 m4v mov qt 3gp 3g2 avi mkv webm wmv asf flv mpg mpeg vob mts m2ts m2t"
VIDEO_SUFFIXES = frozenset(f".{name}" for name in _VIDEOS.split())
_MAY_HAVE_FRAMES = (".tif", ".tiff", ".gif", ".webp", ".avif", ".png", ".apng")
# A playlist under a video's name would make FFmpeg open other files and addresses.
_ONLY_CONTAINERS = {"format_whitelist": "mov,avi,matroska,asf,flv,mpeg,mpegts", "protocol_whitelist": "none"}
_GREY_TOLERANCE = 3
"""How far compression moves the chroma of a grey recording."""
_LAST_SOUND = 0.2
"""In seconds: how far an encoder's delay and padding move the end of a sound track."""


class Frame(NamedTuple):
    number: int
    """From 0."""
    time: float | None
    """In seconds from the first frame. None if the file does not say, as a TIFF does not."""
    image: NDArray[np.uint8]


def is_recording(path: Path) -> bool:
    """A damaged picture is none: reading it as an image explains what is wrong."""
    if path.suffix.lower() in _MAY_HAVE_FRAMES:
        with suppress(IrisMaskError, OSError), path.open("rb") as file:
            return decoding.decoding(lambda: decoding.has_frames(decoding.open_picture(file, str(path))), str(path))
    return path.suffix.lower() in VIDEO_SUFFIXES


def stated_frames(path: Path) -> int:
    """About how many frames there are, for showing progress. 0 if that cannot be told."""
    with suppress(IrisMaskError, OSError):
        if path.suffix.lower() in VIDEO_SUFFIXES:
            with _open_video(path) as (container, stream):
                return stream.frames or round((container.duration or 0) / 1e6 * (stream.average_rate or 0))
        with path.open("rb") as file:
            return decoding.decoding(lambda: getattr(decoding.open_picture(file, str(path)), "n_frames", 1), str(path))
    return 0


def read_frames(path: Path) -> Iterator[Frame]:
    """One frame at a time, all on one scale. A damaged file gives its whole frames, and then says where they end."""
    read = _video_frames if path.suffix.lower() in VIDEO_SUFFIXES else _picture_frames
    depth, last = None, None
    try:
        for number, (time, pixels) in enumerate(read(path)):
            if pixels.dtype != np.uint8 and depth is None:
                depth = _deepest(read(path), path)
            yield (last := Frame(number, time, normalise(pixels, str(path), depth)))
    except IrisMaskError as error:
        if last is None:
            raise
        at = "" if last.time is None else f", at {last.time:.2f} s"
        raise IrisMaskError(f"{path.name} ends early, after frame {last.number:,}{at}. {error}") from error
    if last is None:
        raise IrisMaskError(f"{path} holds no frames. Put a whole, readable copy there.")


def _deepest(frames: Iterator[tuple[float | None, NDArray[Any]]], path: Path) -> int:
    depth = 0
    with suppress(IrisMaskError):  # It is met again in its turn.
        for _, pixels in frames:
            if (depth := max(depth, depth_of(pixels, str(path)))) == 16:
                break
    return depth


def _picture_frames(path: Path) -> Iterator[tuple[float | None, NDArray[Any]]]:
    name, milliseconds = str(path), 0.0
    with ExitStack() as stack:

        def opened() -> ImageFile.ImageFile:
            return decoding.open_picture(stack.enter_context(path.open("rb")), name)

        picture, second = decoding.decoding(opened, name), cache(opened)

        def load(number: int) -> NDArray[Any] | None:
            try:
                picture.seek(number)
            except EOFError:
                return None
            if decoding.is_deep_colour_page(picture):
                high = np.asarray(decoding.load_frame(picture, name), np.uint16)
                return (high << 8 | decoding.low_bytes_of_page(second(), number, name))[..., :3]
            frame = decoding.load_frame(picture, name)
            return np.array(frame) if frame.mode[0] in "IF" else pixels_of(frame, path)

        for number in count():
            if (pixels := decoding.decoding(partial(load, number), name)) is None:
                return
            if not decoding.is_reduced_copy(picture):
                duration = picture.info.get("duration") or 0
                yield milliseconds / 1000 if duration or milliseconds else None, pixels
                milliseconds += duration


@contextmanager
def _open_video(path: Path) -> Iterator[tuple[InputContainer, VideoStream]]:
    import av  # It takes as long as segmenting twenty images.

    try:
        with path.open("rb") as file, av.open(file, "r", container_options=_ONLY_CONTAINERS) as container:
            if not container.streams.video:
                raise IrisMaskError(f"{path} holds no video.")
            stream = container.streams.video[0]
            if not stream.codec_context:
                raise IrisMaskError(f"{path} is in a codec that irismask does not read. Save it as H.264 in MP4.")
            decoding.require_within_limit(stream.codec_context.width * stream.codec_context.height, path)
            yield container, stream
    except (av.FFmpegError, OSError) as error:
        raise decoding.unreadable(path, error) from error


def _video_frames(path: Path) -> Iterator[tuple[float | None, NDArray[Any]]]:
    with _open_video(path) as (container, stream):
        rate, tick = float(stream.average_rate or stream.guessed_rate or 0), float(stream.time_base or 0)
        is_avi = container.format.name == "avi"  # It stamps frames in the order of decoding, not of showing.
        time: float | None = None
        start, step, packets, end = None, 1 / (rate or 1), 0, 0.0
        for packet in container.demux(stream) if stream.frames else container.demux():
            if packet.pts is not None and packet.time_base:
                end = max(end, float((packet.pts + (packet.duration or 0)) * packet.time_base))
            if packet.stream is not stream:
                continue
            if packet.is_corrupt:
                raise IrisMaskError(f"{path} is cut short or damaged.")
            packets += packet.size > 0
            for frame in stream.decode(packet):
                stamp, last = frame.dts if is_avi else frame.pts, time
                if stamp is None:
                    time = 0.0 if last is None else last + 1 / (rate or 1)
                else:
                    start = stamp if start is None else start
                    time = (stamp - start) * tick
                step = max(time - (last or 0), 1 / (rate or 1))
                yield time, np.rot90(_pixels(frame), round(frame.rotation / 90))
        # FFmpeg ends in silence where a file is cut between two frames.
        if not stream.frames:
            stated = (container.duration or 0) / 1e6  # That of the longest track, which may be the sound.
        else:
            stated, end = stream.frames / rate if rate and packets < stream.frames else 0, (time or 0) + step
        if rate and end + 1.5 * step + _LAST_SOUND * (len(container.streams) > 1) < stated:
            raise IrisMaskError(f"{path} is cut short of its {stated:.2f} s.")


def _pixels(frame: VideoFrame) -> NDArray[Any]:
    layout = frame.format
    if len(layout.components) == 1 and not layout.has_palette:
        return frame.to_ndarray(format="gray16le" if layout.components[0].bits == 16 else "gray")
    if layout.is_planar and not layout.is_rgb and layout.components[0].bits == 8 and len(frame.planes) == 3:
        luma, *chroma = (
            np.frombuffer(cast(bytes, plane), np.uint8).reshape(-1, plane.line_size)[: plane.height, : plane.width]
            for plane in frame.planes
        )
        if all(abs(extreme - 128) <= _GREY_TOLERANCE for plane in chroma for extreme in cv2.minMaxLoc(plane)[:2]):
            is_full_range = frame.color_range == 2 or layout.name.startswith("yuvj")
            gain, black = (1, 0) if is_full_range else (255 / 219, 16)
            return np.asarray(cv2.addWeighted(luma, gain, luma, 0, -gain * black))
    return frame.to_ndarray(format="rgb24")
