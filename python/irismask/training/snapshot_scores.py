"""Scoring a training's snapshots through the prediction path, since a falling loss can hide a collapse."""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from statistics import fmean
from typing import Literal

from irismask import runs
from irismask.data.datasets import Sample
from irismask.data.frames import filled_box
from irismask.engines.base import Engine
from irismask.errors import IrisMaskError
from irismask.files import writing
from irismask.inference.models import open_net
from irismask.inference.region import Detector, RegionSegmenter
from irismask.inference.segmenter import Segmenter
from irismask.metrics import Confusion
from irismask.runs.folder import Run, iteration_of
from irismask.runs.record import SnapshotScore
from irismask.training.lash_scores import confusions_on_drawn_lashes
from irismask.training.listener import TrainingListener

_TRAINING_IMAGES = 6
_SHARE_OF_TIME = 0.03
_BYTES_LOADED_A_SECOND = 50e6


class SnapshotScorer:
    """Scores between two steps. Its net is closed each time, so that the training has the memory back."""

    def __init__(self, run: Run, engine: Engine, listener: TrainingListener, interrupted: Callable[[], bool]) -> None:
        self._run, self._engine, self._listener, self._interrupted = run, engine, listener, interrupted
        self._rested_since, self._cost = time.monotonic(), 0.0
        self._has_failed, self._was_collapsed = False, False

    def offer(self, snapshot: Path) -> None:
        """Score it if the run validates, or else if that keeps scoring to a small share of the time."""
        cost = self._cost or 1 + snapshot.stat().st_size / _BYTES_LOADED_A_SECOND
        is_affordable = cost <= _SHARE_OF_TIME * (time.monotonic() - self._rested_since)
        if not self._has_failed and (is_affordable or self._run.record.settings.validate):
            self.score(snapshot)

    def score(self, snapshot: Path) -> None:
        began, iteration = time.monotonic(), iteration_of(snapshot)
        try:
            score = self._measure(snapshot)
        # PyTorch reports a full GPU as a RuntimeError. No failure here may cost the training.
        except (IrisMaskError, OSError, RuntimeError, MemoryError) as error:
            self._has_failed = True
            message = f"Snapshot {iteration} could not be scored, which does not affect the training. {error}"
            self._log(message)
            self._listener.warned(message)
            return
        self._cost, self._rested_since = time.monotonic() - began, time.monotonic()
        if score:
            self._log(str(score))
            record = self._run.record
            record.scores = [*(each for each in record.scores if each.iteration < iteration), score]
            self._run.save()
            self._listener.scored(score)
            if score.collapsed_to and (self._run.finished or not self._was_collapsed):
                self._listener.warned(self._explain_collapse(score))
            self._was_collapsed = bool(score.collapsed_to)

    def _measure(self, snapshot: Path) -> SnapshotScore | None:
        side, samples = self._samples()
        if self._run.record.recipe.finds_iris:
            confusions = self._segment(snapshot, samples)
        else:
            confusions = confusions_on_drawn_lashes(self._run, self._engine, snapshot, samples)
        if confusions is None:
            return None
        f1 = fmean(each.scores()["f1"] for each in confusions)
        return SnapshotScore(iteration_of(snapshot), f1, len(samples), side, collapse_of(confusions))

    def _segment(self, snapshot: Path, samples: Sequence[Sample]) -> list[Confusion] | None:
        confusions = []
        with ExitStack() as stack:
            segmenter: Segmenter = stack.enter_context(open_net(self._run, self._engine, snapshot=snapshot))
            if self._run.record.settings.detector:
                detector = Detector(Run.open(self._run.folder / runs.DETECTOR), self._engine)
                segmenter = RegionSegmenter(stack.enter_context(detector), segmenter)
            for sample in samples:
                if self._interrupted():
                    return None
                image, truth = sample.read()
                truth = filled_box(truth) if self._run.record.recipe.is_detector else truth
                confusions.append(Confusion.between(segmenter.segment(image).mask, truth))
        return confusions

    def _samples(self) -> tuple[Literal["training", "validation"], Sequence[Sample]]:
        split = self._run.split()
        if split.validation:
            return "validation", split.validation
        scorable = [sample for sample in split.train if sample.shows_iris]
        return "training", scorable[:: max(len(scorable) // _TRAINING_IMAGES, 1)][:_TRAINING_IMAGES]

    def _explain_collapse(self, score: SnapshotScore) -> str:
        state = "The run has collapsed" if self._run.finished else "The run may be collapsing"
        return (
            f"{state}: at iteration {score.iteration:,}, every pixel of {score.images} {score.side} images is "
            f"predicted as {score.collapsed_to}. That is normal only early on. Train for longer, check the masks "
            f"and --iris-value, or lower base_lr in a new run's {runs.SOLVER}."
        )

    def _log(self, line: str) -> None:
        path = self._run.folder / runs.LOG
        with writing(path), path.open("a", encoding="utf-8", errors="backslashreplace") as log:
            print(line, file=log)


def collapse_of(confusions: Sequence[Confusion]) -> Literal["background", "iris"] | None:
    """The class that every pixel was given, if that is wrong for some."""
    if not any(each.tp + each.fp for each in confusions) and any(each.fn for each in confusions):
        return "background"
    if not any(each.tn + each.fn for each in confusions) and any(each.fp for each in confusions):
        return "iris"
    return None
