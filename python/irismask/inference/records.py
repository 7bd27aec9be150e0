"""An eye's measurements as plain values, under the names of results.csv's columns."""

import math

import numpy as np

from irismask.inference.eye import Eye
from irismask.recognition.quality import Quality

CIRCLE_COLUMNS = ("pupil_x", "pupil_y", "pupil_r", "iris_x", "iris_y", "iris_r")
ELLIPSE_COLUMNS = tuple(f"{shape}_{part}" for shape in ("pupil", "iris") for part in ("major", "minor", "angle"))
EYE_COLUMNS = (*CIRCLE_COLUMNS, "eye", "confidence", "openness", *ELLIPSE_COLUMNS)
QUALITY_COLUMNS = (*Quality._fields, "quality_failures")

Measurements = dict[str, float | str | None]


def measure(eye: Eye, number: int, *, quality: bool) -> Measurements:
    missing = (None, None, None)
    values = dict(zip(CIRCLE_COLUMNS, (*(eye.pupil or missing), *eye.limbus), strict=True))
    pupil, limbus = (
        (shape.major, shape.minor, math.degrees(shape.angle)) if shape else missing
        for shape in (eye.boundaries.pupil, eye.boundaries.limbus)
    )
    values |= zip(ELLIPSE_COLUMNS, (*pupil, *limbus), strict=True)
    values |= {"openness": eye.openness, **(eye.quality._asdict() if quality else {})}
    return {
        "iris_pixels": int(np.count_nonzero(eye.mask)),
        "eye": number,
        "confidence": None if eye.confidence is None else round(eye.confidence, 3),
        **{column: None if value is None else round(float(value), 2) for column, value in values.items()},
        **({"quality_failures": " ".join(eye.quality.failures)} if quality else {}),
    }
