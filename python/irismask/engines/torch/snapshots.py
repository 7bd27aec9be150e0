"""Snapshots that Caffe can resume from, and resuming from Caffe's."""

from pathlib import Path

import torch

from irismask.caffeio import weights as files
from irismask.caffeio.caffe_pb2 import SolverState
from irismask.engines.loop import state_path
from irismask.engines.rates import steps_down
from irismask.engines.torch.solvers import Solver
from irismask.errors import IrisMaskError


def write_snapshot(folder: Path, solver: Solver, iteration: int) -> None:
    """The weights come first, so that a solver state never names a file that is not there."""
    path = state_path(solver.settings, iteration)
    state = SolverState(
        iter=iteration,
        learned_net=str(path.with_suffix(".caffemodel")),
        history=[files.to_blob_proto(blob.cpu().numpy()) for blob in solver.history],
        current_step=steps_down(solver.settings, max(iteration - 1, 0)),
    )
    files.write_weights(folder / state.learned_net, solver.graph.weights())
    files.write_solver_state(folder / path, state)


def restore_snapshot(folder: Path, path: Path, solver: Solver) -> int:
    """Return the iteration to go on from."""
    state = files.read_solver_state(folder / path)
    solver.graph.load(files.read_weights(folder / state.learned_net))
    history = [files.to_array(blob) for blob in state.history]
    if [array.shape for array in history] != [blob.shape for blob in solver.history]:
        raise IrisMaskError(f"{path} was written for another net or another type of solver. Start the run afresh.")
    for blob, array in zip(solver.history, history, strict=True):
        blob.copy_(torch.from_numpy(array))
    return state.iter
