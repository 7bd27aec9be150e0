"""Measures of the pupil in blinks and at steep angles."""

import csv
import math
from collections.abc import Iterator

import numpy as np

from irismask import Segmenter
from irismask.data.masks import read_mask
from irismask.data.text import read_lines
from whole_eye.sets import Row, Sets, share

_NEIGHBOURS, _SPIKE = 10, 0.2


def headset(segmenter: Segmenter, sets: Sets) -> Iterator[Row]:
    """A pupil is right if its centre is within half the true radius, and its radius 0.7 to 1.4 times that."""
    folder, side = sets.data / "meye", "train" if sets.training_side else "test"
    rows = [row for row in csv.DictReader(read_lines(folder / "manifest.csv")) if row["split"] == side]
    right, wrong, invented = [], [], []
    for row in sets.some(rows):
        pupil, (y, x) = segmenter(folder / row["image"]).pupil, np.nonzero(read_mask(folder / row["mask"]))
        if not len(x):
            invented.append(pupil is not None)
        elif row["blink"] == "0":
            radius = math.sqrt(len(x) / math.pi)
            is_near = pupil is not None and math.dist(pupil[:2], (x.mean(), y.mean())) <= radius / 2
            right.append(pupil is not None and is_near and 0.7 <= pupil.r / radius <= 1.4)
            wrong.append(pupil is not None and not right[-1])
    yield Row("`meye` without a blink: pupil right; reported but wrong", f"{share(right)}; {share(wrong)}", len(right))
    yield Row("`meye`: a pupil where the label has none", str(sum(invented)), len(invented))


def videos(segmenter: Segmenter, sets: Sets) -> Iterator[Row]:
    for path in sorted((sets.data / "videos").glob("*.mp4")) if sets.may_use("videos") else ():
        found = [result.pupil.r if result.pupil else math.nan for result in segmenter.each(path)]
        radii = np.array(found)
        spikes = sum(
            abs(radii[place] / np.nanmedian(radii[max(place - _NEIGHBOURS, 0) : place + _NEIGHBOURS + 1]) - 1) > _SPIKE
            for place in np.flatnonzero(radii > 0)
        )
        value = f"{spikes}; {share([radius > 0 for radius in found])}"
        yield Row(f"`{path.name}`: radii over 20% from the median of 21 frames; frames with a pupil", value, len(radii))
