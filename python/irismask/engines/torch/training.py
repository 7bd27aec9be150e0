"""A training job on the torch engine."""

from contextlib import ExitStack, closing

import torch

from irismask.caffeio.weights import read_weights
from irismask.engines.base import TrainingJob
from irismask.engines.loop import run_steps, state_path
from irismask.engines.torch.alternation import Alternation
from irismask.engines.torch.arithmetic import true_float32
from irismask.engines.torch.capture import CapturedStep, TrainingStep, uncaptured
from irismask.engines.torch.feeding import feed_data_layer, prefetched, step_batches
from irismask.engines.torch.snapshots import restore_snapshot, write_snapshot
from irismask.engines.torch.solvers import Solver
from irismask.errors import IrisMaskError


def train(job: TrainingJob, solver: Solver, adversary: Solver | None, device: torch.device) -> None:
    graph = solver.graph
    if graph.inputs:
        raise IrisMaskError(f"Nothing feeds the Input `{graph.inputs[0].name}` in training. Use a Data layer.")
    if job.feed:
        feed_data_layer(graph, job.feed)
    start = _restore(job, solver, adversary)
    # The main solver is saved last, so that its snapshot vouches for the adversary's.
    solvers = [adversary, solver] if adversary else [solver]
    stepper = Alternation(solver, adversary) if adversary else solver
    with ExitStack() as stack:
        stack.enter_context(true_float32(device))
        batches = stack.enter_context(closing(step_batches(graph, start, solver.settings.iter_size)))
        step: TrainingStep = stepper.step
        if device.type == "cuda":
            batches = stack.enter_context(closing(prefetched(batches)))
            has_python_layer = any(node.layer.type == "Python" for node in graph.nodes)
            step = uncaptured(step, device) if has_python_layer else CapturedStep(step, device)

        def snapshot(iteration: int) -> None:
            for each in solvers:
                write_snapshot(job.folder, each, iteration)

        run_steps(job, solver.settings, start, lambda iteration: step(next(batches), stepper.rate(iteration)), snapshot)


def _restore(job: TrainingJob, solver: Solver, adversary: Solver | None) -> int:
    if job.resume_from is None:
        if job.first_weights:
            solver.graph.load(read_weights(job.folder / job.first_weights), partly=True)
        return 0
    start = restore_snapshot(job.folder, job.resume_from, solver)
    if adversary:
        restore_snapshot(job.folder, state_path(adversary.settings, start), adversary)
    return start
