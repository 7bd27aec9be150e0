"""Caffe's learning-rate policies."""

import math
from bisect import bisect_right
from collections.abc import Callable

from irismask.caffeio.caffe_pb2 import SolverParameter


def rate_at(solver: SolverParameter, iteration: int) -> float:
    return solver.base_lr * POLICIES[solver.lr_policy](solver, iteration)


def steps_down(solver: SolverParameter, iteration: int) -> int:
    """How often a stepping policy has changed the rate by this iteration. Solver states hold it."""
    if solver.lr_policy == "step":
        return iteration // solver.stepsize
    return bisect_right(solver.stepvalue, iteration) if solver.lr_policy == "multistep" else 0


def _stepped(solver: SolverParameter, iteration: int) -> float:
    return solver.gamma ** steps_down(solver, iteration)


POLICIES: dict[str, Callable[[SolverParameter, int], float]] = {
    "fixed": lambda _solver, _iteration: 1,
    "step": _stepped,
    "multistep": _stepped,
    "exp": lambda solver, iteration: solver.gamma**iteration,
    "inv": lambda solver, iteration: (1 + solver.gamma * iteration) ** -solver.power,
    "poly": lambda solver, iteration: (1 - iteration / solver.max_iter) ** solver.power,
    # The logistic function, in a form that cannot overflow.
    "sigmoid": lambda solver, iteration: (1 + math.tanh(solver.gamma * (iteration - solver.stepsize) / 2)) / 2,
}
