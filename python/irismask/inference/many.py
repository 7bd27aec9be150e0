"""Working through many images with a segmenter on each core, of this machine or of a cluster."""

import os
import threading
import time
from collections.abc import Callable, Generator, Iterable
from functools import partial
from itertools import chain
from operator import length_hint
from typing import Any

from irismask.host import owns_process
from irismask.inference.segmenter import Segmenter
from irismask.parallel import ordered_map, spare_cores
from irismask.parallel.cluster import Cluster
from irismask.parallel.forks import CAN_FORK, forked_map
from irismask.parallel.processes import Processes

_START_SECONDS, _FORK_SECONDS = 0.6, 0.12  # For a worker to import and load a small model, or only to load it.
_LEAST_SECONDS_TIMED = 0.05
_IMAGES_IN_A_CALL = 4  # Or with many cores, this process could not keep a quick model's workers fed.
_loaded = threading.local()


def map_images[Item, Value](
    function: Callable[[Segmenter, Item], Value],
    items: Iterable[Item],
    segmenter: Segmenter,
    factory: Callable[[], Segmenter],
    workers: int | Cluster | None = None,
) -> Generator[Value]:
    """Yield `function(segmenter, item)` in order. A worker that is not forked calls `factory` for a segmenter.

    `workers` is a cluster, or a number of processes where 1 means this one. By default, if the model suits workers,
    the first items are timed, and the rest go to as many processes as each have work for twice their start.
    """
    remote = partial(_with_own_segmenter, os.urandom(16), factory, function)
    if isinstance(workers, Cluster):
        yield from ordered_map(remote, items, workers)
        return
    cores, seconds = spare_cores(), 0.0
    # Another program's process may hold anything, such as CUDA or threads with locks.
    forks = CAN_FORK and owns_process() and segmenter.suits_workers
    total, rest = length_hint(items), iter(items)
    for done, item in enumerate(rest):
        left, repaid = total - done, 0
        if segmenter.suits_workers and seconds >= _LEAST_SECONDS_TIMED:
            repaid = int(seconds / (done - 1) * left / (2 * (_FORK_SECONDS if forks else _START_SECONDS)))
        if (count := min(workers or min(repaid, cores), left)) > 1:
            threads, batch = (1, _IMAGES_IN_A_CALL) if segmenter.suits_workers else (max(1, cores // count), 1)
            # A stream's items are pieces of a recording, each worth a call.
            later = items[done:] if isinstance(items, list) else chain([item], rest)
            if forks:
                yield from forked_map(partial(function, segmenter), later, count, batch)
            else:
                yield from ordered_map(remote, later, Processes(count, threads=threads, batch=batch))
            return
        start = time.perf_counter()
        value = function(segmenter, item)
        if done:  # The first also warms the model up.
            seconds += time.perf_counter() - start
        yield value


def _with_own_segmenter(job: bytes, factory: Callable[[], Segmenter], function: Callable[..., Any], item: Any) -> Any:
    """A worker keeps it until another job comes."""
    if getattr(_loaded, "job", None) != job:
        if earlier := vars(_loaded).pop("segmenter", None):
            earlier.close()
        _loaded.job = None
        _loaded.segmenter, _loaded.job = factory(), job
    return function(_loaded.segmenter, item)
