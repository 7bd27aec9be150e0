"""Segmenting a recording: its rows in results.csv, and all else in a folder of its own."""

import re
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from irismask.data.images import content_digest, to_grey
from irismask.data.recordings import Frame
from irismask.errors import IrisMaskError
from irismask.files import write_bytes
from irismask.inference.many import map_images
from irismask.inference.result import Result
from irismask.inference.segmenter import Segmenter
from irismask.inference.sequences import Clips, segment_clip
from irismask.outputs.eye_numbers import EyeNumbers
from irismask.outputs.folder import RECORDINGS
from irismask.outputs.naming import NamedImage
from irismask.outputs.per_image import Extras, Outputs, Rows, outputs_of
from irismask.outputs.table import DIGEST, SOURCE, ResultsTable
from irismask.outputs.trace import Trace
from irismask.outputs.video import video_writer

TRACE, OVERLAY = "trace.png", "overlay.mp4"
_OF_A_FRAME = re.compile(r"\d{6,}(\.png|_mask\.bmp|_para\.txt|\.\w+\.txt)")


@dataclass(frozen=True, slots=True)
class SegmentedRecording:
    source: Path
    status: Literal["ok", "no_iris", "unreadable", "stopped"]
    """`unreadable` also if only its end is. `note` then says where that is."""
    note: str
    frames: int
    blinks: int
    best_frame: int | None
    """The sharpest, widest open and surest of those with a pupil."""
    trace: Path | None


class _SegmentedFrame(NamedTuple):
    outputs: Outputs
    merit: float
    overlay: NDArray[np.uint8] | None


@dataclass(frozen=True)
class RecordingWriter:
    out: Path
    table: ResultsTable
    extras: Extras
    segmenter: Segmenter
    factory: Callable[[], Segmenter]
    workers: int | None
    on_frame: Callable[[int, int], None]

    def write(self, recording: NamedImage) -> SegmentedRecording:
        """After Ctrl-C the status is `stopped`, and the caller raises it again."""
        source, trace, clips, notes = recording.source, Trace(), Clips(recording.source), set[str]()
        origin = {"file": recording.name.as_posix(), SOURCE: str(source)}
        status: Literal["ok", "no_iris", "unreadable", "stopped"] = "no_iris"
        try:
            origin[DIGEST] = content_digest(source)
        except IrisMaskError:
            origin[DIGEST] = ""  # Reading its frames says why.
        origin["file"] = self.table.start_recording(
            origin["file"], origin[DIGEST], lambda name: (self.out / RECORDINGS / name).exists()
        )
        folder = self.out / RECORDINGS / origin["file"]
        for path in folder.rglob("*"):
            if path.is_file() and (path.name in (TRACE, OVERLAY) or _OF_A_FRAME.fullmatch(path.name)):
                path.unlink()
        written, frames = 0, self._frames(clips, source, folder, trace)
        try:
            for rows in frames:
                mask = rows[0]["mask"] and f"{RECORDINGS}/{origin['file']}/{rows[0]['mask']}"
                self.table.add_frame([row | origin | {"mask": mask} for row in rows])
                written, status = written + 1, "ok" if rows[0]["status"] == "ok" else status
                notes.add(rows[0]["note"])
                self.on_frame(written, max(clips.frames, written))
        except KeyboardInterrupt:
            status, notes = "stopped", {f"{source} was stopped after {written:,} frames."}
        finally:
            frames.close()
        if clips.damage and status != "stopped":
            status, notes = "unreadable", {str(clips.damage)}
        note = "; ".join(sorted(notes - {""}))
        if status in ("stopped", "unreadable"):
            self.table.add_frame([origin | {"frame": written, "status": status, "note": note}])
        if trace.frames:
            trace.plot(folder / TRACE, origin["file"])
        plot = folder / TRACE if trace.frames else None
        return SegmentedRecording(source, status, note, written, trace.blinks, trace.best_frame, plot)

    def _frames(self, clips: Clips, source: Path, folder: Path, trace: Trace) -> Generator[Rows]:
        work = partial(_segment_clip, self.extras, source)
        with ExitStack() as stack:
            add_picture, numbers = None, EyeNumbers()
            for clip in stack.enter_context(
                closing(map_images(work, clips, self.segmenter, self.factory, self.workers))
            ):
                for outputs, merit, overlay in clip:
                    rows = outputs.rows
                    centres = [complex(row["iris_x"], row["iris_y"]) for row in rows if row["eye"]]
                    for row, number in zip(rows, numbers.of_next_frame(centres), strict=False):
                        row["eye"] = number
                    for name, content in outputs.files().items():
                        write_bytes(folder / name, content)
                    if overlay is not None:
                        add_picture = add_picture or stack.enter_context(video_writer(folder / OVERLAY))
                        add_picture(overlay, rows[0]["time"])
                    yield [row | {"state": state} for row, state in zip(rows, trace.add(rows, merit), strict=True)]


def _segment_clip(extras: Extras, source: Path, segmenter: Segmenter, clip: Sequence[Frame]) -> list[_SegmentedFrame]:
    frames, as_files = [], replace(extras, overlays=False)
    for result in segment_clip(segmenter, clip, source):
        stem, brightness = f"{result.frame:06}", round(float(result.image[::8, ::8].mean()), 1)
        outputs = outputs_of(result, as_files, f"{stem}.png", stem, segmenter.mismatch(result.image))
        for row in outputs.rows:
            row["brightness"] = brightness
        frames.append(_SegmentedFrame(outputs, _merit(result), result.overlay() if extras.overlays else None))
    return frames


def _merit(result: Result) -> float:
    """The iris's sharpness, times the confidence. 0 without a pupil."""
    eye = result.largest_eye
    if not (eye and eye.pupil):
        return 0
    x, y, r = map(round, eye.limbus)
    window = slice(max(y - r, 0), max(y + r, 0)), slice(max(x - r, 0), max(x + r, 0))
    if not (iris := eye.mask[window]).any():
        return 0
    # Blurred first, or a noisy frame would pass for a sharp one.
    detail = cv2.convertScaleAbs(cv2.Laplacian(cv2.blur(to_grey(result.image[window]), (3, 3)), cv2.CV_16S, ksize=3))
    return (eye.confidence or 1) * cv2.mean(detail, iris.astype(np.uint8))[0]
