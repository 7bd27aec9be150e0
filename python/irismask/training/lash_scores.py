"""Scoring a snapshot of the lash net. The samples' masks keep lashes, so it is scored on drawn ones."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from irismask.data.augmentation.occlusions import Occlusions
from irismask.data.datasets import Sample
from irismask.data.lash_input import UNLABELLED, USABLE
from irismask.engines.base import Engine
from irismask.inference.usable import LEAST_PROBABILITY, LashNet
from irismask.metrics import Confusion
from irismask.runs.folder import Run


def confusions_on_drawn_lashes(run: Run, engine: Engine, snapshot: Path, samples: Sequence[Sample]) -> list[Confusion]:
    """One for each sample. Every snapshot gets the same drawings, which the training never sees."""
    confusions = []
    with closing(LashNet(run, engine, snapshot)) as net:
        for record in Occlusions(samples, net.size, len(samples), run.record.settings.seed + 1)(0):
            found, labels = net.probability(record[:-1]) > LEAST_PROBABILITY, record[-1]
            confusions.append(Confusion.between(found & (labels != UNLABELLED), labels == USABLE))
    return confusions
