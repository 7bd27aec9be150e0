"""The five maps that `lite` draws, and how a training record holds their labels."""

from enum import IntEnum


class Map(IntEnum):
    """The channels of `lite`'s output. The iris is the last, as in every other net."""

    LIMBUS = 0
    """The whole disc within the limbus, also where the lids or the frame hide it."""
    PUPIL = 1
    """The whole pupil, likewise."""
    VISIBLE_PUPIL = 2
    OPENING = 3
    """All between the lids."""
    IRIS = 4


LABEL_PLANES = 2 * len(Map)
"""Each map's targets and then each map's loss weights, from 0 to 255, at half the image's size."""
LABEL_CHANNELS = 3
"""The planes lie end to end in this many channels of a record, after the image's."""
