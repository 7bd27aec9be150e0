"""What an engine is asked to do for a run."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from irismask import runs
from irismask.caffeio.prototxt import read_net
from irismask.data.augmentation import AUGMENTATIONS, Batches
from irismask.data.augmentation.ahead import drawn_ahead
from irismask.data.frames import Size
from irismask.data.labels.labels import with_iris_only
from irismask.engines.base import Engine, Feed, TrainingJob
from irismask.errors import IrisMaskError
from irismask.nets.builder import RECORDS
from irismask.parallel import spare_cores
from irismask.parallel.forks import CAN_FORK
from irismask.runs.deploy import trains_iris_only
from irismask.runs.folder import Run, iteration_of
from irismask.training.detection import with_stored_regions

_MOST_PROCESSES = 24


@contextmanager
def training_job(
    run: Run,
    engine: Engine,
    resume_from: Path | None,
    on_step: Callable[[int, float], None],
    should_stop: Callable[[], bool],
) -> Iterator[TrainingJob]:
    folder = run.folder.absolute()
    with ExitStack() as stack:
        feed: Feed | None = (batches := _batches(run))
        if batches and engine.device.is_gpu and CAN_FORK and (processes := min(spare_cores() - 1, _MOST_PROCESSES)) > 1:
            start = iteration_of(resume_from) * run.solver().iter_size if resume_from else 0
            feed = stack.enter_context(drawn_ahead(batches, start, processes))
        if feed and run.record.recipe.has_maps and trains_iris_only(folder):
            feed = partial(_with_iris_only, feed)
        yield TrainingJob(
            folder,
            Path(runs.SOLVER),
            folder / runs.LOG,
            resume_from,
            on_step,
            should_stop,
            first_weights=Path(runs.FIRST_WEIGHTS) if (folder / runs.FIRST_WEIGHTS).exists() else None,
            feed=feed,
            adversary=Path(runs.ADVERSARY_SOLVER) if run.record.recipe.adversary else None,
        )


def _batches(run: Run) -> Batches | None:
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
    return AUGMENTATIONS[augmentation](
        with_stored_regions(run, samples), Size.parse(settings.size), batch_size, settings.seed
    )


def _with_iris_only(feed: Feed, number: int) -> NDArray[np.uint8]:
    return np.stack([with_iris_only(record) for record in feed(number)])
