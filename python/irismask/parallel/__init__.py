"""One ordered map, by default over threads. The modules beside it give it other workers."""

import math
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from functools import partial
from itertools import islice
from operator import length_hint

from irismask.cores import usable_cores
from irismask.errors import IrisMaskError, UsageError
from irismask.parallel.calls import Reply, WorkerDied, attempt_each, is_worker

_MOST_THREADS, _MOST_WORKERS_A_CORE, _CALLS_AHEAD = 8, 4, 6


class Workers:
    """Threads of this process, for decoding, resizing and hashing, which release the interpreter's lock."""

    batch = 1
    """How many small items are worth one call."""

    def __init__(self, threads: int | None = None) -> None:
        self._count = threads or min(usable_cores(), _MOST_THREADS)
        self._threads = ThreadPoolExecutor(self._count)

    def slots(self, *, on_gpu: bool = False) -> int:
        """How many such calls can run at once."""
        return self._count

    def has_room(self, *, on_gpu: bool = False) -> bool:
        """Whether such a call would go to the first worker that is free, and not wait behind a certain one."""
        return True

    def submit[Value](self, call: Callable[[], Value], *, on_gpu: bool = False) -> Future[Value]:
        """A call that is `on_gpu` has a GPU to itself, if any worker has one."""
        return self._threads.submit(call)

    def close(self) -> None:
        """Abandon the calls that have not ended."""
        self._threads.shutdown(cancel_futures=True)


def ordered_map[Item, Value](
    function: Callable[[Item], Value], items: Iterable[Item], workers: Workers | None = None
) -> Generator[Value]:
    """Yield `function(item)` in order, by default from threads. An item's exception is raised in its turn.

    It works only a little ahead, so memory stays flat. It closes the workers when it ends or is closed.
    """
    with closing(workers or Workers()) as workers:
        size = max(1, min(workers.batch, math.ceil(length_hint(items) / (_CALLS_AHEAD * workers.slots()))))
        rest, pending = iter(items), deque[tuple[list[Item], Future[list[Reply]]]]()
        ahead = _CALLS_AHEAD if isinstance(items, Sequence) else 2  # A stream's items, such as frames, fill memory.
        while True:
            while len(pending) < ahead * workers.slots() and (batch := list(islice(rest, size))):
                pending.append((batch, workers.submit(partial(attempt_each, function, batch))))
            if not pending:
                return
            batch, call = pending.popleft()
            try:
                replies = call.result()
            except WorkerDied as cause:
                place = f"{batch[0]!s:.300}{f' or one of the next {size - 1}' * (size > 1)}"
                advice = "If memory ran out, use fewer workers."
                raise IrisMaskError(f"A worker process died ({cause}) at {place}. {advice}") from cause
            yield from map(Reply.result, replies)


def spare_cores() -> int:
    """A worker has its share of the machine already, and starts no processes of its own."""
    return 1 if is_worker.get() else usable_cores()


def check_workers(workers: int | None, scheduler: str | None) -> None:
    if workers is not None and scheduler is not None:
        raise UsageError("Give --workers or --scheduler, not both.")
    most = _MOST_WORKERS_A_CORE * usable_cores()
    if workers is not None and not 1 <= workers <= most:
        raise UsageError(f"--workers is {workers}, but {usable_cores()} cores can serve from 1 to {most}.")
