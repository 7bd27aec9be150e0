"""Boxes as labels, in Darknet's text files, which labelling tools export as "YOLO format"."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from irismask.data.frames import Box, Size
from irismask.errors import IrisMaskError

SUFFIX = ".txt"


def read_box_mask(path: Path, size: Size) -> NDArray[np.bool_]:
    """The filled box. An empty file means no iris."""
    mask = np.zeros((size.height, size.width), np.bool_)
    fields = path.read_text(encoding="utf-8-sig", errors="replace").split()
    if not fields:
        return mask
    try:
        shares = np.array(fields[1:], np.float64)
    except ValueError:
        shares = np.zeros(0)
    box = Box.from_shares(shares, size) if len(shares) == 4 and ((shares >= 0) & (shares <= 1)).all() else None
    if box is None:
        raise IrisMaskError(
            f"{path} does not hold one box. Write one line: the class, then the centre's x and y, the width and the "
            "height as shares of the image, as in: 0 0.5 0.45 0.3 0.25"
        )
    mask[box.window] = True
    return mask
