"""Eyes at their own size in large frames of clutter: what a detector is for."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np

from irismask.data.datasets import MANIFEST_NAME, Sample
from irismask.data.frames import Box, Size, cut_out, resize_image
from irismask.data.images import write_png
from irismask.data.rendered import render_clutter
from irismask.errors import UsageError
from irismask.files import write_bytes, write_csv

_BACKGROUND_SHRINK = 8


def write_pasted_dataset(folder: Path, sides: Mapping[str, Sequence[Sample]], size: Size) -> None:
    if any(folder.glob("*")):
        raise UsageError(f"{folder} is not empty. Name a new folder.")
    listed = [(side, sample) for side, samples in sides.items() for sample in samples]
    rows = []
    for number, (side, sample) in enumerate(listed):
        eye, mask = sample.read()
        if eye.shape[0] > size.height or eye.shape[1] > size.width:
            raise UsageError(f"{sample.image} is larger than the frame of {size}.")
        left, top = np.random.default_rng(number).integers(np.subtract(size, Size.of(eye)) + 1).tolist()
        clutter = render_clutter(number, Size(*(max(length // _BACKGROUND_SHRINK, 32) for length in size)))
        clutter = np.broadcast_to(np.atleast_3d(clutter), (*clutter.shape[:2], 3))[
            ..., slice(3) if eye.ndim == 3 else 0
        ]
        frame = resize_image(np.ascontiguousarray(clutter), size)
        frame[Box(left, top, *Size.of(eye)).window] = eye
        row = {"image": f"images/{number}.jpg", "mask": f"masks/{number}.png", "subject": sample.subject, "split": side}
        encoded = cv2.imencode(".jpg", frame[..., ::-1] if frame.ndim == 3 else frame)[1]
        write_bytes(folder / f"images/{number}.jpg", encoded.tobytes())
        write_png(folder / f"masks/{number}.png", cut_out(mask, Box(-left, -top, *size)) * np.uint8(255))
        rows.append(row)
    write_csv(folder / MANIFEST_NAME, list(rows[0]), rows)
