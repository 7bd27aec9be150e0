"""Finding the snapshot that a training can go on from. Caffe would restore a cut one without a word."""

import os
from pathlib import Path

from irismask import runs
from irismask.caffeio.caffe_pb2 import SolverState
from irismask.caffeio.prototxt import read_net, read_solver
from irismask.caffeio.weights import ends_early, read_solver_state, read_weights, write_solver_state
from irismask.engines.loop import state_path
from irismask.errors import IrisMaskError
from irismask.runs.folder import Run


def resume_point(run: Run) -> Path | None:
    """The newest solver state that is whole, with whole weights, as is a GAN's second pair."""
    has_weights = False
    for snapshot in run.snapshots():
        has_weights, path = True, snapshot.path.with_suffix(".solverstate")
        if (state := _whole_state(path)) and _has_whole_adversary(run, snapshot.iteration):
            # A `caffe train` started elsewhere stores the weights' path as seen from there.
            weights_path = os.path.relpath(snapshot.path, run.folder)
            if state.learned_net != weights_path:
                state.learned_net = weights_path
                write_solver_state(path, state)
            return path
    # A kill can cut only the newest pair. More than one snapshot without a state means that the states were removed.
    if has_weights and len(run.snapshot_paths()) > 1:
        raise IrisMaskError(
            f"The snapshots in {run.folder} have no solverstate to resume from, and a new start would overwrite them. "
            "Move them away, or name another folder with --out (OUT= in make)."
        )
    return None


def _whole_state(path: Path) -> SolverState | None:
    try:
        state = read_solver_state(path)
    except IrisMaskError, FileNotFoundError:
        return None
    # It is the file's last field.
    return state if state.HasField("current_step") else None


def _has_whole_adversary(run: Run, iteration: int) -> bool:
    if not run.record.recipe.adversary:
        return True
    solver = read_solver(run.folder / runs.ADVERSARY_SOLVER, strict=False)
    path = run.folder / state_path(solver, iteration)
    try:
        weights = read_weights(path.with_suffix(".caffemodel"))
    except IrisMaskError, FileNotFoundError:
        return False
    return bool(_whole_state(path)) and not ends_early(weights, read_net(run.folder / solver.net, strict=False))
