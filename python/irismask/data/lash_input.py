"""What the lash net sees of a crop around one iris, in training and in prediction alike."""

import cv2
import numpy as np
from numpy.typing import NDArray

from irismask.data.images import to_grey

IRIS_SHARE = 8 / 9
"""The limbus's long axis, as a share of the crop's shorter side."""
OCCLUDED, USABLE, UNLABELLED = 0, 1, 255

_NOISE_FLOOR = 6
"""In grey levels. Without it, the logarithm would turn the noise of a dark iris into lashes and glints."""
_LOG_LEVELS = 64 * np.log(np.arange(256) + _NOISE_FLOOR)


def to_lash_blob(crop: NDArray[np.uint8], mask: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """3×H×W: log brightness over the iris's median, the darkest colour channel, and the mask (255 is iris).

    The first is the same at any exposure. The second is high only in what is white, as most reflections are.
    All three are given a like spread about 128, or the mask's edge would drown a lash in the net's first layer.
    """
    grey = to_grey(crop)
    counts = np.bincount(grey[mask > 127], minlength=256).cumsum()
    median = np.searchsorted(counts, counts[-1] / 2)
    relative = np.clip(128.5 + _LOG_LEVELS - _LOG_LEVELS[median], 0, 255).astype(np.uint8)
    darkest = grey if crop.ndim == 2 else np.minimum(np.minimum(crop[..., 0], crop[..., 1]), crop[..., 2])
    return np.stack([cv2.LUT(grey, relative), 112 + darkest // 6, 116 + mask // 12])
