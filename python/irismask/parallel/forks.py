"""An ordered map over forked processes, which share this one's memory and need no pickle of the function."""

import ctypes
import gc
import multiprocessing
import os
import sys
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import cv2
import numpy as np

from irismask.parallel import Workers, ordered_map
from irismask.parallel.calls import relay, work_on
from irismask.parallel.lifetime import THREAD_COUNTS, become_worker, cause_of_death, interrupts_held

CAN_FORK = sys.platform == "linux"
"""On macOS the system's libraries do not survive it."""
_BLAS_SETTERS = (
    "scipy_openblas_set_num_threads64_",
    "openblas_set_num_threads64_",
    "openblas_set_num_threads",
    "MKL_Set_Num_Threads",
)
_function: Callable[[Any], Any]


def forked_map[Item, Value](
    function: Callable[[Item], Value], items: Iterable[Item], count: int, batch: int = 1
) -> Generator[Value]:
    """The processes start with the first item, and use one thread each. The function must use no CUDA or OpenMP."""
    yield from ordered_map(_call, items, _Forks(function, count, batch))


class _Forks(Workers):
    def __init__(self, function: Callable[[Any], Any], count: int, batch: int) -> None:
        self._count, self.batch = count, batch
        lifeline, self._lifeline = multiprocessing.Pipe(duplex=False)
        with lifeline, interrupts_held():
            self._all = [_Fork(function, lifeline, self._lifeline) for _ in range(count)]

    def submit[Value](self, call: Callable[[], Value], *, on_gpu: bool = False) -> Future[Value]:
        return min(self._all, key=_Fork.load).submit(call)

    def close(self) -> None:
        for fork in self._all:
            fork.process.kill()
        for fork in self._all:
            fork.close()
        self._lifeline.close()


class _Fork:
    """It has a pipe of its own, which ends with it, even in mid-result."""

    def __init__(self, *inherited: Any) -> None:
        self._pipe, its_end = multiprocessing.Pipe()
        self.process = multiprocessing.get_context("fork").Process(target=_answer, args=(its_end, *inherited))
        with its_end:
            self.process.daemon = True
            self.process.start()
        # Calls and results may each fill the pipe, so neither waits for the other.
        self._sender, self._receiver = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._asked = self._answered = 0

    def load(self) -> int:
        return self._asked - self._answered

    def submit[Value](self, call: Callable[[], Value]) -> Future[Value]:
        self._asked += 1
        reply = self._receiver.submit(self._receive, self._sender.submit(self._pipe.send, call))
        return relay(reply, lambda error: cause_of_death(self.process, error))

    def _receive(self, sending: Future[None]) -> Any:
        try:
            sending.result()
            return self._pipe.recv()
        except (EOFError, OSError) as error:
            raise BrokenExecutor from error
        finally:
            self._answered += 1

    def close(self) -> None:
        self._sender.shutdown()
        self._receiver.shutdown()
        self.process.join()
        self._pipe.close()


def _answer(pipe: Any, function: Callable[[Any], Any], lifeline: Any, parents_end: Any) -> None:
    global _function
    _function = function
    gc.freeze()  # Collecting the parent's objects would copy their pages.
    sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__  # A progress bar's stand-ins may be locked for ever.
    parents_end.close()
    _use_one_thread()
    become_worker(lifeline)
    with suppress(EOFError, OSError):
        while True:
            pipe.send(work_on(pipe.recv()))


def _use_one_thread() -> None:
    os.environ |= dict.fromkeys(THREAD_COUNTS, "1")
    cv2.setNumThreads(0)
    # NumPy's BLAS has read the environment already.
    blas = ctypes.CDLL(sys.modules[f"{np.linalg.__name__}._umath_linalg"].__file__)
    if setter := next((name for name in _BLAS_SETTERS if hasattr(blas, name)), None):
        blas[setter](1)


def _call(item: Any) -> Any:
    return _function(item)
