"""The files that the recognisers OSIRIS 4.1 and USIT (`manuseg`) take from a segmenter."""

import numpy as np

from irismask.data.images import encode
from irismask.data.masks import mask_picture
from irismask.geometry.shapes import Ellipse, Lid, Points, full_turn
from irismask.inference.eye import Eye

OSIRIS, USIT = "osiris", "usit"
ENDINGS = {OSIRIS: ("_mask.bmp", "_para.txt"), USIT: (".inner.txt", ".outer.txt", ".upper.txt", ".lower.txt")}
"""What follows the stem in the name of each of an image's files."""
LARGEST_FOR_USIT = 2_000_000
"""In pixels. It fits lids in single precision."""

_BOUNDARY_POINTS = 128  # OSIRIS joins them by straight lines, which stray by 0.0003 radii.
_LID_POINTS = 33


def export(eye: Eye, recogniser: str) -> dict[str, bytes]:
    """Each file's content by its ending. Both recognisers need a pupil, so without one there are no files."""
    if eye.boundaries.pupil is None:
        return {}
    pupil, limbus = eye.boundaries.pupil, eye.boundaries.limbus
    if recogniser == OSIRIS:
        contents = [encode(mask_picture(eye.usable), ".bmp"), _osiris_parameters(pupil, limbus)]
    else:
        angles = -full_turn(_BOUNDARY_POINTS)  # USIT goes clockwise.
        upper, lower = _lid_points(eye.lids.upper, limbus, -1), _lid_points(eye.lids.lower, limbus, 1)
        contents = list(map(_usit_points, (pupil.points(angles), limbus.points(angles), upper, lower)))
    return dict(zip(ENDINGS[recogniser], contents, strict=True))


def _osiris_parameters(pupil: Ellipse, limbus: Ellipse) -> bytes:
    angles = full_turn(_BOUNDARY_POINTS)
    contours = (
        " ".join(f"{x} {y} {angle:.6f}" for (x, y), angle in zip(_whole(shape.points(angles)), angles, strict=True))
        for shape in (pupil, limbus)
    )
    return "".join(f"{line}\n" for line in (len(angles), len(angles), *contours)).encode()


def _lid_points(lid: Lid | None, limbus: Ellipse, direction: int) -> Points:
    """USIT takes both lids or neither, so a lid that misses the iris becomes an arch that clears it."""
    half_width, half_height = limbus.half_extent
    along = np.linspace(-1, 1, _LID_POINTS)
    x = np.unique(np.rint(limbus.x + max(half_width, 2) * along))
    if lid:
        return lid.points(x)
    arch = 1.2 - 0.1 * ((x - limbus.x) / max(half_width, 2)) ** 2
    return np.column_stack([x, limbus.y + direction * (half_height * arch + 1)])


def _usit_points(points: Points) -> bytes:
    return "".join(f"{x} {y}\n" for x, y in _whole(points)).encode()


def _whole(points: Points) -> list[list[int]]:
    """OSIRIS reads only integers, and USIT truncates."""
    whole: list[list[int]] = np.rint(points).astype(int).tolist()
    return whole
