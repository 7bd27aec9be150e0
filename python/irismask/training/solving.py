"""Training a prepared run to its end, from wherever it stopped."""

import math
import os
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path

from irismask import runs
from irismask.cores import describe_processor
from irismask.engines.base import Engine
from irismask.errors import IrisMaskError
from irismask.files import remove_scratch, write_bytes, writing
from irismask.runs.departures import save_with_departures
from irismask.runs.folder import Run, iteration_of, locked
from irismask.runs.record import Period
from irismask.training.foreign_code import refuse_foreign_layers
from irismask.training.jobs import training_job
from irismask.training.listener import TrainingListener
from irismask.training.loss_plot import plot_loss
from irismask.training.resuming import resume_point
from irismask.training.snapshot_scores import SnapshotScorer

LOSS_WINDOW = 20
_SECONDS_BETWEEN_PLOTS = 120


def train(
    run: Run, engine: Engine, listener: TrainingListener, interrupted: Callable[[], bool], *, monitored: bool = True
) -> int:
    """Train until the run is finished or `interrupted`, and return the iteration that is safely stored.

    Unless it is `monitored`, no snapshot is scored and no plot is drawn. The weights are the same either way.
    """
    with locked(run.folder):
        _check_files(run)
        remove_scratch(run.folder, (".caffemodel", ".solverstate"))
        scorer = SnapshotScorer(run, engine, listener, interrupted) if monitored else None
        state, last = resume_point(run), run.solver().max_iter
        start = iteration_of(state) if state else 0
        watch = _Watch(run, start, listener, scorer)
        if state is None or start < last:
            _train_period(run, engine, state, watch, lambda: interrupted() or watch.diverged or watch.low_enough)
        reached = None if watch.diverged else next((each.path for each in run.snapshots()), None)
        iteration = iteration_of(reached) if reached else 0
        if reached and (iteration >= last or watch.low_enough):
            _finish(run, reached)
            if scorer:
                scorer.score(reached)
        if monitored and (run.folder / runs.LOG).exists():
            plot_loss(run)
        if watch.diverged:
            raise IrisMaskError(
                f"The loss was not finite at iteration {watch.iteration:,}, so training stopped. "
                f"Lower base_lr in {run.folder / runs.SOLVER}, or train a new run with another --seed."
            )
        if not (run.finished or interrupted()):
            raise IrisMaskError(
                f"Training ended with no usable snapshot of iteration {last:,}; see {run.folder / runs.LOG}. "
                "The same command resumes it."
            )
        return iteration


def _check_files(run: Run) -> None:
    # The lock is free between preparing and training.
    stored = Run.open(run.folder).record
    if (stored.settings, stored.periods) != (run.record.settings, run.record.periods):
        raise IrisMaskError(f"Another irismask command changed {run.folder} meanwhile. Run this one again.")
    solver = run.solver()
    if solver.snapshot_format == solver.HDF5:
        raise IrisMaskError(f"irismask reads no HDF5 snapshots. Remove that line from {run.folder / runs.SOLVER}.")
    refuse_foreign_layers(run.folder)
    run.claim_snapshots()


class _Watch:
    """What happens between steps."""

    def __init__(self, run: Run, start: int, listener: TrainingListener, scorer: SnapshotScorer | None) -> None:
        self._run, self._solver, self._listener, self._scorer = run, run.solver(), listener, scorer
        self._recent: deque[float] = deque(maxlen=LOSS_WINDOW)
        self._plotted, self._last_snapshot = time.monotonic(), start
        self.iteration, self.diverged, self.low_enough = 0, False, False

    def __call__(self, iteration: int, loss: float) -> None:
        if self.diverged:
            return
        self.iteration, self.diverged = iteration, not math.isfinite(loss)
        self._recent.append(loss)
        mean, limit = sum(self._recent) / len(self._recent), self._run.record.settings.stop_loss
        # One easy image must not end a training, so the limit applies to the mean of a full window.
        self.low_enough |= limit is not None and len(self._recent) == LOSS_WINDOW and mean < limit
        last, interval = self._solver.max_iter, self._solver.snapshot
        self._listener.stepped(min(iteration + 1, last), last, mean)
        # An engine reports a step only after it has written the snapshots before it.
        written = iteration - iteration % interval if interval > 0 else 0
        if self._last_snapshot < written < last and not self.diverged:
            self._last_snapshot = written
            self._after_snapshot(written)
        if self._scorer and time.monotonic() - self._plotted > _SECONDS_BETWEEN_PLOTS:
            plot_loss(self._run)
            self._plotted = time.monotonic()

    def _after_snapshot(self, iteration: int) -> None:
        if self._scorer and (path := self._run.snapshot_at(iteration)):
            self._scorer.offer(path)
        if kept := self._run.record.recipe.snapshots_kept:
            self._run.keep_newest_snapshots(kept, up_to=iteration)


def _train_period(run: Run, engine: Engine, state: Path | None, watch: _Watch, should_stop: Callable[[], bool]) -> None:
    first = iteration_of(state) if state else 0
    description, began = engine.describe(), time.monotonic()
    periods = run.record.periods

    def record_period(end: int) -> Period:
        seconds, is_mixed = round(time.monotonic() - began, 1), engine.device.precision == "mixed"
        return Period(engine.name, description, describe_processor(), first, end, seconds, is_mixed, keeps_order=True)

    # Stored before the start too, so that a killed training still says which engine made its snapshots.
    periods.append(record_period(first))
    run.save()
    resume_from = Path(os.path.relpath(state, run.folder)) if state else None
    try:
        with training_job(run, engine, resume_from, watch, should_stop) as job, writing(run.folder / runs.LOG):
            engine.train(job)
    except IrisMaskError:
        # Pooling NaNs makes Caffe crash, and then the loss is the cause to report.
        if not watch.diverged:
            raise
    finally:
        periods[-1] = record_period(max(first, run.newest_iteration()))
        run.save()


def _finish(run: Run, snapshot: Path) -> None:
    write_bytes(run.folder / runs.WEIGHTS, snapshot.read_bytes())
    run.record.finished_at = iteration_of(snapshot)
    save_with_departures(run, run.record.finished_at)
