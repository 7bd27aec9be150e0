"""The loop of `caffe train`, for the trainings that the binary does not run: steps, the log and snapshots."""

from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import SupportsFloat

from irismask.caffeio.caffe_pb2 import SolverParameter
from irismask.engines.base import TrainingJob
from irismask.engines.rates import rate_at


def run_steps(
    job: TrainingJob,
    settings: SolverParameter,
    iteration: int,
    step: Callable[[int], SupportsFloat],
    snapshot: Callable[[int], None],
) -> None:
    """A loss is read only when it is logged, so that a GPU can run ahead."""
    losses: deque[SupportsFloat] = deque(maxlen=settings.average_loss)
    # Caffe writes snapshots in place, so saving the one that it resumed from again would put that at risk.
    is_saved = job.resume_from is not None
    with job.log.open("a", encoding="utf-8") as log:
        while iteration < settings.max_iter and not job.should_stop():
            losses.append(step(iteration))
            if settings.display and iteration % settings.display == 0:
                loss = sum(map(float, losses)) / len(losses)
                print(f"Iteration {iteration}, loss = {loss:g}", file=log)
                print(f"Iteration {iteration}, lr = {rate_at(settings, iteration):g}", file=log, flush=True)
                job.on_step(iteration, loss)
            iteration += 1
            is_saved = bool(settings.snapshot) and iteration % settings.snapshot == 0
            if is_saved:
                snapshot(iteration)
    if not is_saved and (settings.snapshot_after_train or iteration < settings.max_iter):
        snapshot(iteration)


def state_path(settings: SolverParameter, iteration: int) -> Path:
    """Where Caffe puts a solver's state."""
    return Path(f"{settings.snapshot_prefix}_iter_{iteration}.solverstate")
