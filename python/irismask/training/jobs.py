"""What an engine is asked to do for a run."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from irismask import runs
from irismask.caffeio.prototxt import read_net
from irismask.data.augmentation import AUGMENTATIONS
from irismask.data.frames import Size
from irismask.data.labels.labels import with_iris_only
from irismask.engines.base import Feed, TrainingJob
from irismask.errors import IrisMaskError
from irismask.nets.builder import RECORDS
from irismask.runs.deploy import trains_iris_only
from irismask.runs.folder import Run
from irismask.training.detection import with_stored_regions


def training_job(
    run: Run, resume_from: Path | None, on_step: Callable[[int, float], None], should_stop: Callable[[], bool]
) -> TrainingJob:
    folder = run.folder.absolute()
    return TrainingJob(
        folder,
        Path(runs.SOLVER),
        folder / runs.LOG,
        resume_from,
        on_step,
        should_stop,
        first_weights=Path(runs.FIRST_WEIGHTS) if (folder / runs.FIRST_WEIGHTS).exists() else None,
        feed=_feed(run),
        adversary=Path(runs.ADVERSARY_SOLVER) if run.record.recipe.adversary else None,
    )


def _feed(run: Run) -> Feed | None:
    """Augmentation reads the images themselves, since the LMDB's are already resized."""
    settings = run.record.settings
    augmentation = run.record.recipe.augmentation
    if augmentation is None:
        return None
    layers = read_net(run.folder / run.solver().net, strict=False).layer
    batch_size = next((layer.data_param.batch_size for layer in layers if layer.name == RECORDS), None)
    if batch_size is None:
        raise IrisMaskError(
            f"{settings.net} is fed augmented images in place of the Data layer `{RECORDS}`. Restore it."
        )
    samples = run.split().train
    batches = AUGMENTATIONS[augmentation](
        with_stored_regions(run, samples), Size.parse(settings.size), batch_size, settings.seed
    )
    if run.record.recipe.has_maps and trains_iris_only(run.folder):
        return lambda number: np.stack([with_iris_only(record) for record in batches(number)])
    return batches
