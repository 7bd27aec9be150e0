"""Measures of finding every eye, and nothing else."""

import math
import time
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from irismask import Segmenter
from irismask.data.frames import Size, resize_image
from irismask.data.images import read_image, to_grey
from irismask.data.masks import read_mask
from whole_eye.sets import Row, Sets, share

_TWELVE_MEGAPIXELS = 12e6
_CROPS = 6


def portraits(segmenter: Segmenter, sets: Sets) -> Iterator[Row]:
    """An iris is found if an eye's centre lies within its width of the labelled one's."""
    if not sets.may_use("portraits"):
        return
    irises = found = others = 0
    seconds = []
    for path in sorted((sets.data / "portraits" / "images").iterdir()):
        image, truth = read_image(path), read_mask(path.parents[1] / "masks" / f"{path.stem}.png")
        _, _, stats, centres = cv2.connectedComponentsWithStats(truth.astype(np.uint8))
        places = [eye.limbus[:2] for eye in segmenter(image).eyes]
        areas = stats[1:, cv2.CC_STAT_AREA]
        labelled = [(centres[n + 1], max(stats[n + 1, 2:4])) for n in np.flatnonzero(areas > 0.05 * areas.max())]
        hits = sum(any(math.dist(place, centre) < 0.5 * width for place in places) for centre, width in labelled)
        irises, found, others = irises + len(labelled), found + hits, others + len(places) - hits
        scale = math.sqrt(_TWELVE_MEGAPIXELS / truth.size)
        large = resize_image(image, Size(*(round(side * scale) for side in Size.of(image))))
        start = time.process_time()
        _ = [eye.limbus for eye in segmenter(large).eyes]
        seconds.append(time.process_time() - start)
    yield Row("`portraits`: irises found; other finds", f"{found} of {irises}; {others}", len(seconds))
    value = f"{np.median(seconds):.2f} s; {max(seconds):.2f} s"
    yield Row("The same at 12 megapixels, from array to eyes: median and longest CPU time", value, len(seconds))


def closed(segmenter: Segmenter, sets: Sets) -> Iterator[Row]:
    for folder in ("eyes", "faces") if sets.may_use("closed") else ():
        paths = sets.some(sorted((sets.data / "closed" / folder).iterdir()))
        refused = [segmenter(path).status == "no_iris" for path in paths]
        yield Row(f"`closed/{folder}`: `no_iris`", share(refused), len(refused))


def other_things(segmenter: Segmenter, sets: Sets, folder: Path) -> Iterator[Row]:
    """Each picture whole, and in crops of a fifth to three fifths of its sides. Every other crop is grey."""
    rng = np.random.default_rng(0)
    whole, cropped = [], []
    for path in sets.some(sorted(folder.iterdir())):
        image = read_image(path)
        whole.append(segmenter(image).status == "no_iris")
        for number in range(_CROPS):
            sides = (np.array(image.shape[:2]) * rng.uniform(0.2, 0.6)).astype(int)
            top, left = rng.integers(image.shape[:2] - sides)
            crop = image[top : top + sides[0], left : left + sides[1]]
            scale = min(1, 640 / max(sides))
            crop = resize_image(crop, Size(*(max(round(side * scale), 1) for side in Size.of(crop))))
            cropped.append(segmenter(to_grey(crop) if number % 2 else crop).status == "no_iris")
    yield Row("Pictures of other things, whole: `no_iris`", share(whole), len(whole))
    yield Row("Crops of them: `no_iris`", share(cropped), len(cropped))
