"""Training a prepared run to its end, from wherever it stopped."""

import math
import os
import platform
import re
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path

from irismask import runs
from irismask.caffeio.weights import read_solver_state, write_solver_state
from irismask.engines.base import Engine
from irismask.errors import IrisMaskError
from irismask.experiments.departures import list_departures
from irismask.experiments.jobs import training_job
from irismask.experiments.loss_plot import plot_loss
from irismask.files import write_bytes
from irismask.nets.recipes import SECOND_PAPER, find_recipe
from irismask.runs import Checkpoint, Run, Stint

StepListener = Callable[[int, int, float], None]
"""Told the iterations done, the iterations in all, and the recent mean loss."""

_LOSS_WINDOW = 20
_SECONDS_BETWEEN_PLOTS = 120


def train(run: Run, engine: Engine, on_step: StepListener, interrupted: Callable[[], bool]) -> int:
    """Train until the run is finished or `interrupted`, and return the iteration that is safely stored."""
    with runs.locked(run.folder):
        solver = run.solver()
        if solver.snapshot_format == solver.HDF5:
            raise IrisMaskError(f"irismask reads no HDF5 snapshots. Remove that line from {run.folder / runs.SOLVER}.")
        last = solver.max_iter
        start = _resume_point(run)
        watch = _LossWatch(run, last, on_step)
        if start is None or start.iteration < last:
            _train_stint(run, engine, start, watch, lambda: interrupted() or watch.diverged or watch.low_enough)
        if watch.diverged:
            raise IrisMaskError(
                f"The loss was not finite at iteration {watch.iteration:,}, so training stopped. "
                f"Lower base_lr in {run.folder / runs.SOLVER}, or train a new run with another --seed."
            )
        reached = next(run.snapshots(), None)
        if reached and (reached.iteration >= last or watch.low_enough):
            _finish(run, reached)
        elif not interrupted():
            raise IrisMaskError(
                f"Training ended with no usable snapshot of iteration {last:,}; see {run.folder / runs.LOG}. "
                "The same command resumes it."
            )
        return reached.iteration if reached else 0


class _LossWatch:
    def __init__(self, run: Run, last: int, on_step: StepListener) -> None:
        self._run, self._last, self._on_step = run, last, on_step
        self._recent: deque[float] = deque(maxlen=_LOSS_WINDOW)
        self._plotted = time.monotonic()
        self._has_large_snapshots = find_recipe(run.record.settings.net).paper == SECOND_PAPER
        self.iteration, self.diverged, self.low_enough = 0, False, False

    def __call__(self, iteration: int, loss: float) -> None:
        if self.diverged:
            return
        self.iteration, self.diverged = iteration, not math.isfinite(loss)
        self._recent.append(loss)
        mean, limit = sum(self._recent) / len(self._recent), self._run.record.settings.stop_loss
        # One easy image must not end a training, so the limit applies to the mean of a full window.
        self.low_enough |= limit is not None and len(self._recent) == _LOSS_WINDOW and mean < limit
        self._on_step(min(iteration + 1, self._last), self._last, mean)
        if time.monotonic() - self._plotted > _SECONDS_BETWEEN_PLOTS:
            plot_loss(self._run)
            self._plotted = time.monotonic()
        if self._has_large_snapshots:
            self._run.keep_newest_snapshots(2)


def _resume_point(run: Run) -> Checkpoint | None:
    """The newest snapshot whose solver state is whole too."""
    for snapshot in run.snapshots():
        path = _state_path(snapshot.path)
        try:
            state = read_solver_state(path)
        except (IrisMaskError, FileNotFoundError):
            continue
        # It is the file's last field.
        if state.HasField("current_step"):
            # A `caffe train` started elsewhere stores the weights' path as seen from there.
            weights_path = os.path.relpath(snapshot.path, run.folder)
            if state.learned_net != weights_path:
                state.learned_net = weights_path
                write_solver_state(path, state)
            return snapshot
    # A kill can cut only the newest pair. More than one snapshot without a state means that the states were removed.
    if len(run.snapshot_paths()) > 1 and next(run.snapshots(), None):
        raise IrisMaskError(
            f"The snapshots in {run.folder} have no solverstate to resume from, and a new start would overwrite them. "
            "Move them away, or name another folder with --out (OUT= in make)."
        )
    return None


def _train_stint(
    run: Run, engine: Engine, start: Checkpoint | None, watch: _LossWatch, should_stop: Callable[[], bool]
) -> None:
    first = start.iteration if start else 0
    description, began = engine.describe(), time.monotonic()
    stints = run.record.stints

    def record_stint(end: int) -> Stint:
        return Stint(engine.name, description, describe_processor(), first, end, round(time.monotonic() - began, 1))

    # Stored before the start too, so that a killed training still says which engine made its snapshots.
    stints.append(record_stint(first))
    run.save()
    state = Path(os.path.relpath(_state_path(start.path), run.folder)) if start else None
    try:
        engine.train(training_job(run, state, watch, should_stop))
    except IrisMaskError:
        # Pooling NaNs makes Caffe crash, and then the loss is the cause to report.
        if not watch.diverged:
            raise
    finally:
        stints[-1] = record_stint(max(first, run.newest_iteration()))
        run.save()
    plot_loss(run)


def _finish(run: Run, last: Checkpoint) -> None:
    write_bytes(run.folder / runs.WEIGHTS, last.path.read_bytes())
    run.record.finished_at = last.iteration
    run.record.departures = list_departures(run, last.iteration)
    run.save()


def _state_path(snapshot: Path) -> Path:
    return snapshot.with_suffix(".solverstate")


def describe_processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    return f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores"
