"""Working through many images with a segmenter on each core, of this machine or of a cluster."""

import math
import os
import threading
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from functools import partial
from typing import Any, TypeVar

from irismask.cores import usable_cores
from irismask.errors import IrisMaskError
from irismask.inference.executor import Executor, Reply, WorkerDied, attempt, is_in_worker
from irismask.inference.segmenter import Segmenter

_Item = TypeVar("_Item")
_Outcome = TypeVar("_Outcome")

_START_SECONDS = 0.6  # For a worker to import and load a small model.
_LEAST_SECONDS_TIMED = 0.05
_QUEUED_FOR_EACH, _AHEAD_FOR_EACH = 3, 6
_MOST_IN_A_CALL = 32

_loaded = threading.local()


def map_images(
    function: Callable[[Segmenter, _Item], _Outcome],
    items: Sequence[_Item],
    segmenter: Segmenter,
    factory: Callable[[], Segmenter],
    *,
    workers: int | None = None,
    executor: Executor | None = None,
) -> Generator[_Outcome, None, None]:
    """Yield `function(segmenter, item)` for each item, in order, working only a little ahead.

    If `segmenter.suits_workers`, the first items are timed, and the rest go to worker processes if that repays their
    start. Each calls `factory` for its own copy, so `function`, `factory`, items and outcomes must be picklable.
    `workers` fixes their number instead; 1 means this process. An item's exception is raised in its turn. To stop
    early, close the generator, as with `contextlib.closing`. An `executor` gets all the items, whatever the model.
    """
    if executor:
        yield from _map_on(executor, function, items, factory)
        return
    most = (workers or usable_cores()) if segmenter.suits_workers and not is_in_worker.get() else 1
    seconds = 0.0
    for done, item in enumerate(items):
        count = most if workers else _workers_repaid(seconds, done - 1, len(items) - done)
        if (count := min(count, most, len(items) - done)) > 1:
            from irismask.inference.pool import Pool  # Importing multiprocessing would slow every start.

            with closing(Pool(count, depth=_QUEUED_FOR_EACH)) as pool:
                yield from _map_on(pool, function, items[done:], factory)
            return
        start = time.perf_counter()
        outcome = function(segmenter, item)
        if done:  # The first also warms the model up.
            seconds += time.perf_counter() - start
        yield outcome


def _map_on(
    executor: Executor,
    function: Callable[[Segmenter, _Item], _Outcome],
    items: Sequence[_Item],
    factory: Callable[[], Segmenter],
) -> Generator[_Outcome, None, None]:
    share = math.ceil(len(items) / (_AHEAD_FOR_EACH * executor.slots()))
    size = 1 if executor.calls_cost_little else max(1, min(share, _MOST_IN_A_CALL))
    work = partial(_work_through, os.urandom(16), factory, function)
    replies: dict[int, Reply] = {}
    sent = 0
    for turn in range(0, len(items), size):
        while turn not in replies:
            while sent < min(len(items), turn + _AHEAD_FOR_EACH * executor.slots() * size):
                executor.submit(sent, partial(work, items[sent : sent + size]))
                sent += size
            replies.update([executor.collect()])
        reply = replies.pop(turn)
        if isinstance(reply.error, WorkerDied):
            place = f"{items[turn]!s:.300}{f' or one of the next {size - 1}' * (size > 1)}"
            raise IrisMaskError(
                f"A worker process died ({reply.error}) at {place}. If memory ran out, use fewer workers."
            )
        for outcome, error in reply.outcome or [reply]:
            if error is not None:
                raise error
            yield outcome


def _work_through(
    job: bytes, factory: Callable[[], Segmenter], function: Callable[[Segmenter, Any], Any], items: Sequence[Any]
) -> list[Reply]:
    """In a worker, which keeps its segmenter until another job comes."""
    if getattr(_loaded, "job", None) != job:
        if earlier := vars(_loaded).pop("segmenter", None):
            earlier.close()
        _loaded.job = None
        _loaded.segmenter, _loaded.job = factory(), job
    return [attempt(partial(function, _loaded.segmenter, item)) for item in items]


def _workers_repaid(seconds: float, timed: int, left: int) -> int:
    """As many as each have work for twice their start."""
    return int(seconds / timed * left / (2 * _START_SECONDS)) if seconds >= _LEAST_SECONDS_TIMED else 0
