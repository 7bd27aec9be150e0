"""Training behind a detector: the run keeps a copy of it, and the region that it found in each training image."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from irismask import runs
from irismask.data.datasets import Sample
from irismask.data.frames import Box
from irismask.data.images import read_image
from irismask.data.splits import Split
from irismask.errors import UsageError
from irismask.files import write_json
from irismask.inference.region import Detector
from irismask.runs.folder import Run
from irismask.runs.seen import seen_in_training

_REGIONS = "regions.json"


def refuse_leak(detector: Run, split: Split) -> None:
    seen = seen_in_training(detector.record.data, split).images
    if seen is None and (detector.folder / runs.SPLIT).exists():  # Without digests, its list of names is all there is.
        names = {sample.image.parts[-2:] for sample in detector.split().train}
        seen = sum(sample.image.parts[-2:] in names for sample in split.test)
    if seen:
        raise UsageError(
            f"The detector {detector.folder} was trained on {seen:,} of this split's test images. "
            "Train one on the same split."
        )


def find_regions(detector: Detector, samples: Sequence[Sample]) -> tuple[Sample, ...]:
    return tuple(replace(sample, region=detector.region(read_image(sample.image))) for sample in samples)


def store_regions(samples: Sequence[Sample], folder: Path) -> None:
    write_json(folder / runs.DETECTOR / _REGIONS, [sample.region for sample in samples])


def with_stored_regions(run: Run, samples: Sequence[Sample]) -> tuple[Sample, ...]:
    """The training samples, in the split's order, cut as the run's detector cut them."""
    if not run.record.settings.detector:
        return tuple(samples)
    regions = json.loads((run.folder / runs.DETECTOR / _REGIONS).read_bytes())
    return tuple(
        replace(sample, region=region and Box(*region)) for sample, region in zip(samples, regions, strict=False)
    )
