"""Timing repeats, each measurement in a process of its own."""

import multiprocessing
import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, pairwise
from statistics import median

_LEAST_REPEATS = 3


class Laps:
    """Times repeats from the end of the first, which warms up."""

    def __init__(self, least_seconds: float = 4.0) -> None:
        self._ends: list[float] = []
        self._least_seconds = least_seconds

    def mark(self, *_: object) -> None:
        if not self.enough():
            self._ends.append(time.perf_counter())

    def enough(self) -> bool:
        return len(self._ends) > _LEAST_REPEATS and self._ends[-1] - self._ends[0] >= self._least_seconds

    def median(self) -> float:
        return median(end - start for start, end in pairwise(self._ends))


def median_seconds[Item](
    function: Callable[[Item], object], items: Sequence[Item], least_seconds: float = 4.0
) -> float:
    laps, turns = Laps(least_seconds), cycle(items)
    while not laps.enough():
        laps.mark(function(next(turns)))
    return laps.median()


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:,.{int(seconds < 0.1)}f} ms"


def in_new_process[Result](function: Callable[..., Result], *arguments: object, threads: int | None = None) -> Result:
    """A process for each measurement gives each its own peak memory, allocator and threads."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _limit_threads, (threads,)) as pool:
        return pool.submit(function, *arguments).result()


def _limit_threads(threads: int | None) -> None:
    if threads:
        os.environ.update(
            OMP_NUM_THREADS=str(threads), OPENBLAS_NUM_THREADS=str(threads), OPENCV_FOR_THREADS_NUM=str(threads)
        )
