"""Working through many images with a segmenter on each core."""

import math
import os
import time
from collections.abc import Callable, Generator, Sequence
from pathlib import Path
from typing import TypeVar

from irismask.inference.segmenter import Segmenter

_Item = TypeVar("_Item")
_Outcome = TypeVar("_Outcome")

_START_SECONDS = 0.6  # For a worker to import and load a small model.
_LEAST_SECONDS_TIMED = 0.05


def map_images(
    function: Callable[[Segmenter, _Item], _Outcome],
    items: Sequence[_Item],
    segmenter: Segmenter,
    factory: Callable[[], Segmenter],
    *,
    workers: int | None = None,
) -> Generator[_Outcome, None, None]:
    """Yield `function(segmenter, item)` for each item, in order, working only a little ahead.

    If `segmenter.suits_workers`, the first items are timed, and the rest go to worker processes if that repays their
    start. Each calls `factory` for its own copy, so `function`, `factory`, items and outcomes must be picklable.
    `workers` fixes their number instead; 1 means this process. An item's exception is raised in its turn. To stop
    early, close the generator, as with `contextlib.closing`.
    """
    most = (workers or usable_cores()) if segmenter.suits_workers else 1
    seconds = 0.0
    for done, item in enumerate(items):
        count = most if workers else _workers_repaid(seconds, done - 1, len(items) - done)
        if (count := min(count, most, len(items) - done)) > 1:
            from irismask.inference.pool import map_in_processes  # Importing multiprocessing would slow every start.

            yield from map_in_processes(function, items[done:], factory, count)
            return
        start = time.perf_counter()
        outcome = function(segmenter, item)
        if done:  # The first also warms the model up.
            seconds += time.perf_counter() - start
        yield outcome


def _workers_repaid(seconds: float, timed: int, left: int) -> int:
    """As many as each have work for twice their start."""
    return int(seconds / timed * left / (2 * _START_SECONDS)) if seconds >= _LEAST_SECONDS_TIMED else 0


def usable_cores() -> int:
    """The cores that this process may use, within a container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    try:
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
    except (OSError, ValueError):
        return cores
    return min(cores, math.ceil(quota / period))
