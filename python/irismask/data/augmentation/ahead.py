"""Drawing batches on many cores, for a GPU that takes a step in less time than one core takes to draw it."""

import mmap
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import count

import numpy as np
from numpy.typing import NDArray

from irismask.data.augmentation import Batches
from irismask.parallel.forks import forked_map

_SLOTS_A_PROCESS = 3
"""More than the calls that `ordered_map` makes ahead."""
_MOST_GROWTH = 9
"""Against the first batch, since the detector's change their size. Memory that is never written costs nothing."""


@contextmanager
def drawn_ahead(batches: Batches, start: int, processes: int) -> Iterator[Callable[[int], NDArray[np.uint8]]]:
    """The same batches, to be asked for in order from `start` on."""
    for stock in batches.stocks:
        stock.fill(processes)
    # A pipe would be slower than the drawing, and Docker's /dev/shm too small.
    slots, room = _SLOTS_A_PROCESS * processes, _MOST_GROWTH * batches(start).size
    shared = np.frombuffer(mmap.mmap(-1, slots * room), np.uint8).reshape(slots, room)

    def draw(number: int) -> tuple[int, tuple[int, ...]]:
        batch = batches(number)
        shared[number % slots, : batch.size] = batch.ravel()
        return number, batch.shape

    with closing(forked_map(draw, count(start), processes)) as drawn:
        ready = next(drawn)  # It forks now, before the engine has threads.

        def feed(number: int) -> NDArray[np.uint8]:
            nonlocal ready
            if number != ready[0]:
                return batches(number)
            batch = shared[number % slots, : np.prod(ready[1])].reshape(ready[1]).copy()
            ready = next(drawn)
            return batch

        yield feed
