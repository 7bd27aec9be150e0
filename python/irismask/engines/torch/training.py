"""The loop of `caffe train`: steps, the log and snapshots."""

from collections import deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing

import torch
from torch import Tensor

from irismask.caffeio.caffe_pb2 import SolverParameter
from irismask.engines.base import TrainingJob
from irismask.engines.torch.capture import CapturedStep
from irismask.engines.torch.device import true_float32
from irismask.engines.torch.feeding import prefetched, step_batches
from irismask.engines.torch.graph import Graph
from irismask.engines.torch.rates import rate_at
from irismask.engines.torch.snapshots import restore_snapshot, write_snapshot
from irismask.engines.torch.solvers import Batch, Solver
from irismask.errors import IrisMaskError


def train(job: TrainingJob, settings: SolverParameter, graph: Graph, device: torch.device) -> None:
    if graph.inputs:
        raise IrisMaskError(f"Nothing feeds the Input `{graph.inputs[0].name}` in training. Use a Data layer.")
    solver = Solver(settings, graph)
    iteration = restore_snapshot(job.folder, job.resume_from, graph, solver) if job.resume_from else 0
    losses: deque[Tensor] = deque(maxlen=settings.average_loss)
    is_saved = False
    with ExitStack() as stack:
        stack.enter_context(true_float32(device))
        log = stack.enter_context(job.log.open("a", encoding="utf-8"))
        batches = stack.enter_context(closing(step_batches(graph, iteration, settings.iter_size)))
        step: Callable[[Sequence[Batch], Tensor], Tensor] = solver.step
        if device.type == "cuda":
            batches, step = stack.enter_context(closing(prefetched(batches))), CapturedStep(solver, device)

        while iteration < settings.max_iter and not job.should_stop():
            rate = rate_at(settings, iteration)
            losses.append(step(next(batches), torch.tensor(rate, dtype=torch.float32)))
            if settings.display and iteration % settings.display == 0:
                loss = torch.stack(list(losses)).mean().item()
                print(f"Iteration {iteration}, loss = {loss:g}", file=log)
                print(f"Iteration {iteration}, lr = {rate:g}", file=log, flush=True)
                job.on_step(iteration, loss)
            iteration += 1
            is_saved = bool(settings.snapshot) and iteration % settings.snapshot == 0
            if is_saved:
                write_snapshot(job.folder, settings, graph, solver, iteration)

    if not is_saved and (settings.snapshot_after_train or iteration < settings.max_iter):
        write_snapshot(job.folder, settings, graph, solver, iteration)
