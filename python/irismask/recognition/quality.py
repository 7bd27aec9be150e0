"""Quality measures after ISO/IEC 29794-6, as public implementations compute them. No conformance is claimed."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from irismask.geometry.boundaries import Boundaries
from irismask.geometry.lids import Lids
from irismask.geometry.regions import in_radii_at
from irismask.geometry.shapes import Ellipse
from irismask.recognition.codes import WAVELENGTHS, band_responses
from irismask.recognition.unrolling import Unrolled

_MOST_SAMPLES_ACROSS = 400
_HALF_SHARP = 0.005
_RANGES = {
    "usable_area": (70, math.inf),
    "sclera_contrast": (5, math.inf),
    "pupil_contrast": (30, math.inf),
    "grey_scale_use": (6, math.inf),
    "iris_radius": (80, math.inf),
    "pupil_dilation": (20, 70),
    "concentricity": (90, math.inf),
    "margin": (80, math.inf),
    "sharpness": (40, math.inf),
}


class Quality(NamedTuple):
    """None where a measure is undefined. R and r are the radii of the limbus and the pupil."""

    usable_area: float | None = None
    """The percentage of the ring that the mask covers."""
    sclera_contrast: float | None = None
    """100(S − I)/(S + I − 2P), for the median intensities of the sclera, the iris and the pupil."""
    pupil_contrast: float | None = None
    """100w/(0.75 + w), where w = (I − P)/(20 + P)."""
    grey_scale_use: float | None = None
    """The entropy of the whole image's histogram, in bits."""
    iris_radius: float | None = None
    pupil_dilation: float | None = None
    """100r/R."""
    concentricity: float | None = None
    """100(1 − the distance between the centres/R)."""
    margin: float | None = None
    """100 if the frame leaves 0.6R at the sides and 0.2R above and below, and 0 if it cuts the iris."""
    sharpness: float | None = None
    """100a²/(a² + c²), where a is the median strength of the iris code's finest band over the usable iris."""

    @property
    def failures(self) -> tuple[str, ...]:
        """The measures that are undefined, or outside their recommended range."""
        measured = self._asdict().items()
        return tuple(
            name for name, value in measured if value is None or not _RANGES[name][0] <= value <= _RANGES[name][1]
        )


def measure_quality(grey: NDArray[np.uint8], mask: NDArray[np.bool_], boundaries: Boundaries, lids: Lids) -> Quality:
    limbus = boundaries.limbus.circle
    quality = Quality(grey_scale_use=_entropy(grey), iris_radius=limbus.r, margin=_margin(boundaries.limbus, grey))
    if boundaries.pupil is None:
        return quality
    pupil = boundaries.pupil.circle
    x, y = _grid_around(boundaries.limbus)
    rows, columns = y.clip(0, grey.shape[0] - 1), x.clip(0, grey.shape[1] - 1)
    in_frame = (rows == y) & (columns == x)
    shades, is_iris = grey[rows, columns], mask[rows, columns] & in_frame
    is_open = in_frame
    if lids.upper:
        is_open = is_open & (y > lids.upper.y(x))
    if lids.lower:
        is_open = is_open & (y < lids.lower.y(x))
    in_limbus_radii, in_pupil_radii = in_radii_at(boundaries.limbus, x, y), in_radii_at(boundaries.pupil, x, y)
    ring = (in_limbus_radii <= 1) & (in_pupil_radii > 1)
    middle = (1 + pupil.r / limbus.r) / 2
    pupil_shade = _median(shades[is_open & (in_pupil_radii <= 0.8)])
    iris_shade = _median(shades[is_iris & (in_limbus_radii >= middle) & (in_limbus_radii <= 0.9)])
    sclera_shade = _median(shades[is_open & (in_limbus_radii >= 1.1) & (in_limbus_radii <= 1.2)])
    weber = (iris_shade - pupil_shade) / (20 + pupil_shade)
    # A pupil brighter than the iris, as in a red eye, is no black level to measure the sclera's contrast from.
    both_above_pupil = sclera_shade + iris_shade - 2 * pupil_shade if iris_shade >= pupil_shade else math.nan
    return quality._replace(
        usable_area=_percent(np.count_nonzero(ring & is_iris), np.count_nonzero(ring)),
        sclera_contrast=_percent(sclera_shade - iris_shade, both_above_pupil),
        pupil_contrast=_percent(weber, 0.75 + weber),
        pupil_dilation=100 * pupil.r / limbus.r,
        concentricity=100 * (1 - math.dist(pupil[:2], limbus[:2]) / limbus.r),
    )


def measure_sharpness(unrolled: Unrolled) -> float | None:
    responses, seen = band_responses(unrolled, WAVELENGTHS[:1])
    power = float(np.median(np.abs(responses[0][:, seen]))) ** 2 if seen.any() else math.nan
    return _percent(power, power + _HALF_SHARP**2)


def _grid_around(limbus: Ellipse) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """A row of x and a column of y that reach the sclera, whether or not the frame does."""
    reach = math.ceil(1.2 * limbus.major) + 1
    steps = np.arange(-reach, reach + 1, math.ceil(2 * reach / _MOST_SAMPLES_ACROSS))
    return round(limbus.x) + steps[None], round(limbus.y) + steps[:, None]


def _median(shades: NDArray[np.uint8]) -> float:
    return float(np.median(shades)) if shades.size else math.nan


def _percent(part: float | np.intp, whole: float | np.intp) -> float | None:
    """None where the whole is not positive, or is not a number because a region had no pixels."""
    return float(100 * part / whole) if whole > 0 else None


def _entropy(grey: NDArray[np.uint8]) -> float:
    counts = np.bincount(grey.ravel())
    shares = counts[counts > 0] / grey.size
    return float(shares @ np.log2(1 / shares))


def _margin(limbus: Ellipse, grey: NDArray[np.uint8]) -> float:
    x, y, r = limbus.circle
    height, width = grey.shape
    side, top_or_bottom = min(x + 0.5, width - 0.5 - x) - r, min(y + 0.5, height - 0.5 - y) - r
    return 100 * max(0.0, min(side / (0.6 * r), top_or_bottom / (0.2 * r), 1.0))
