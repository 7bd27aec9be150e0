"""A sample's labels, whichever kind of ground truth it has."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from irismask.data.annotations import read_regions
from irismask.data.datasets import Sample
from irismask.data.frames import Size, cut_out
from irismask.data.images import read_image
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
    return image, deriving.from_iris(mask, _classes(sample, mask) if sample.truth_kind == "mask" else None, limbus)


def _classes(sample: Sample, iris: NDArray[np.bool_]) -> deriving.Classes | None:
    def cut(plane: NDArray[Any]) -> NDArray[Any]:
        return cut_out(plane, sample.region) if sample.region else plane

    size = Size.of(read_image(sample.image) if sample.region else iris)
    if named := read_regions(sample.mask, sample.image, size, sample.iris_value):
        return deriving.Classes(cut(named.sclera), cut(named.pupil)) if named.sclera.any() else None
    levels = read_classes(sample.mask)
    return None if levels is None else deriving.find_classes(cut(levels), iris)
