"""An ordered map over forked processes, which share this one's memory and need no pickle of the function."""

import multiprocessing
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ProcessPoolExecutor
from typing import Any, TypeVar

import cv2

from irismask.parallel import WorkerDied, Workers, _relay, _serve, _work, ordered_map

_Item = TypeVar("_Item")
_Value = TypeVar("_Value")

CAN_FORK = "fork" in multiprocessing.get_all_start_methods()
_function: Callable[[Any], Any]


def forked_map(
    function: Callable[[_Item], _Value], items: Iterable[_Item], count: int, batch: int = 1
) -> Generator[_Value, None, None]:
    """The processes start with the first item. The function must use neither CUDA nor OpenMP."""
    yield from ordered_map(_call, items, _Forks(function, count, batch))


class _Forks(Workers):
    def __init__(self, function: Callable[[Any], Any], count: int, batch: int) -> None:
        self._count, self.batch = count, batch
        self._lifeline = multiprocessing.Pipe(duplex=False)
        context = multiprocessing.get_context("fork")
        self._pool = ProcessPoolExecutor(count, context, _adopt, (function, *self._lifeline))

    def submit(self, call: Callable[[], _Value], *, on_gpu: bool = False) -> Future[_Value]:
        return _relay(self._pool.submit(_work, call), lambda error: WorkerDied(repr(error)))

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)


def _adopt(function: Callable[[Any], Any], lifeline: Any, parents_end: Any) -> None:
    global _function
    _function = function
    parents_end.close()
    cv2.setNumThreads(0)
    _serve(lifeline)


def _call(item: Any) -> Any:
    return _function(item)
