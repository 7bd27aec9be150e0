"""Eyes at their own size in large frames of clutter: what a detector is for."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from irismask.data.datasets import MANIFEST_NAME, Sample
from irismask.data.frames import Box, Size, cut_out, resize_image
from irismask.data.images import encode, write_png
from irismask.data.masks import mask_picture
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
        frame = _clutter(number, size, in_colour=eye.ndim == 3)
        frame[Box(left, top, *Size.of(eye)).window] = eye
        row = {"image": f"images/{number}.jpg", "mask": f"masks/{number}.png", "subject": sample.subject, "split": side}
        write_bytes(folder / f"images/{number}.jpg", encode(frame, ".jpg"))
        write_png(folder / f"masks/{number}.png", mask_picture(cut_out(mask, Box(-left, -top, *size))))
        rows.append(row)
    write_csv(folder / MANIFEST_NAME, list(rows[0]), rows)


def _clutter(seed: int, size: Size, *, in_colour: bool) -> NDArray[np.uint8]:
    small = render_clutter(seed, Size(*(max(side // _BACKGROUND_SHRINK, 32) for side in size)))
    rgb = small if small.ndim == 3 else np.dstack([small] * 3)
    return resize_image(np.ascontiguousarray(rgb if in_colour else rgb[..., 0]), size)
