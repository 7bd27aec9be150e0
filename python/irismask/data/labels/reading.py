"""A sample's labels, whichever kind of ground truth it has."""

import numpy as np
from numpy.typing import NDArray

from irismask.data.datasets import Sample
from irismask.data.frames import Size, cut_out
from irismask.data.labels import deriving
from irismask.data.labels.labels import Labels
from irismask.data.masks import read_classes
from irismask.data.outlines import read_outlines


def read_labels(sample: Sample) -> tuple[NDArray[np.uint8], Labels]:
    image, mask = sample.read()
    if sample.truth_kind == "pupil":
        return image, deriving.from_visible_pupil(mask)
    outlines = read_outlines(sample.outlines).get(sample.image.stem) if sample.outlines else None
    left, top = sample.region[:2] if sample.region else (0, 0)
    limbus, pupil = (
        (shape._replace(x=shape.x - left, y=shape.y - top) for shape in (outlines.limbus, outlines.pupil))
        if outlines
        else (None, None)
    )
    if sample.truth_kind == "outlines":
        assert limbus and pupil
        return image, deriving.from_ellipses(Size.of(image), limbus, pupil)
    classes = None
    if sample.truth_kind == "mask" and (levels := read_classes(sample.mask)) is not None:
        classes = deriving.find_classes(cut_out(levels, sample.region) if sample.region else levels, mask)
    return image, deriving.from_iris(mask, classes, limbus)
