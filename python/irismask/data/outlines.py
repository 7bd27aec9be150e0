"""Tables of the pupil's and the limbus's whole outlines, with a row for each image."""

import csv
import math
from functools import lru_cache
from pathlib import Path, PurePath
from typing import NamedTuple

from irismask.data.text import read_lines
from irismask.errors import IrisMaskError
from irismask.geometry.shapes import Ellipse


class Outlines(NamedTuple):
    image: str
    pupil: Ellipse
    limbus: Ellipse


def read_outlines(path: Path) -> dict[str, Outlines]:
    """By the image's name without its folder and extension."""
    return _read(path, path.stat().st_mtime_ns)


@lru_cache(8)
def _read(path: Path, _version: int) -> dict[str, Outlines]:
    rows = csv.DictReader(read_lines(path))
    try:
        found = [Outlines(row["image"], _ellipse(row, "pupil"), _ellipse(row, "iris")) for row in rows]
    except (KeyError, TypeError, ValueError) as error:
        raise IrisMaskError(
            f"{path}, line {rows.line_num}, is not a row of outlines ({error}). It needs `image`, and for `pupil` and "
            "`iris` the numbers _x, _y and either _r, or _rx, _ry and _angle."
        ) from error
    return {PurePath(outlines.image).stem: outlines for outlines in found}


def _ellipse(row: dict[str, str], name: str) -> Ellipse:
    """The table's angle is in radians, clockwise on screen."""
    keys = ("r", "r") if f"{name}_r" in row else ("rx", "ry")
    x, y, across, down = (float(row[f"{name}_{key}"]) for key in ("x", "y", *keys))
    angle = -float(row.get(f"{name}_angle", 0))
    if not (math.isfinite(x + y + across + down + angle) and min(across, down) > 0):
        raise ValueError(f"the {name} has no size")
    return Ellipse(x, y, max(across, down), min(across, down), (angle + math.pi / 2 * (down > across)) % math.pi)
