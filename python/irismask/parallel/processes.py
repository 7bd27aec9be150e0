"""Workers that are new Python processes on this machine, through loky."""

import os
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from irismask.parallel import Workers
from irismask.parallel.calls import relay, work_on
from irismask.parallel.lifetime import THREAD_COUNTS, become_worker, cause_of_death, interrupts_held


class Processes(Workers):
    """Each has an executor of its own, so that it keeps its GPU, and its death fails no other's calls."""

    def __init__(self, count: int, *, threads: int = 1, gpus: Sequence[str] = (), batch: int = 1) -> None:
        """The first get one of `gpus` each. Calls and their results must be picklable."""
        self.batch = batch
        self._all = [_Process(threads, gpu) for gpu in [*gpus, *["" if gpus else None] * count][:count]]

    def slots(self, *, on_gpu: bool = False) -> int:
        return len(self._able(on_gpu))

    def has_room(self, *, on_gpu: bool = False) -> bool:
        return not all(process.load() for process in self._able(on_gpu))

    def submit[Value](self, call: Callable[[], Value], *, on_gpu: bool = False) -> Future[Value]:
        return min(self._able(on_gpu), key=lambda process: (process.load(), bool(process.gpu))).submit(call)

    def close(self) -> None:
        for process in self._all:
            process.close()

    def _able(self, on_gpu: bool) -> list[_Process]:
        return [process for process in self._all if process.gpu != "" or not on_gpu]


class _Process:
    """It starts with its first call, and again after a death."""

    def __init__(self, threads: int, gpu: str | None) -> None:
        """`gpu` is empty for none, and None for whichever this process sees."""
        self.gpu = gpu
        self._environment = dict.fromkeys(THREAD_COUNTS, str(threads))
        # Loky would take the growth from a small call to a large one for a leak, and restart the process.
        self._environment |= {"OPENCV_FOR_THREADS_NUM": "1", "LOKY_MAX_MEMORY_LEAK_SIZE": "1e18"}
        self._environment |= {} if gpu is None else {"CUDA_VISIBLE_DEVICES": gpu}
        self._executor: Any = None
        self._calls: list[Future[Any]] = []

    def load(self) -> int:
        self._calls = [call for call in self._calls if not call.done()]
        return len(self._calls)

    def submit[Value](self, call: Callable[[], Value]) -> Future[Value]:
        try:
            remote = self._executor.submit(work_on, call) if self._executor else self._start(call)
        except BrokenExecutor:
            self.close()
            remote = self._start(call)
        self._calls.append(relay(remote, partial(cause_of_death, self._process)))
        return self._calls[-1]

    def close(self) -> None:
        if self._executor:
            self._executor.shutdown(kill_workers=True)

    def _start(self, call: Callable[[], Any]) -> Any:
        from multiprocessing import Pipe

        from loky import ProcessPoolExecutor

        lifeline, self._lifeline = Pipe(duplex=False)
        with lifeline, _starting_python():
            self._executor = ProcessPoolExecutor(
                1, initializer=become_worker, initargs=[lifeline], env=self._environment
            )
            remote = self._executor.submit(work_on, call)
            (self._process,) = self._executor._processes.values()
            # While this end is open, loky waits for ever for the rest of a result that a death cut short.
            self._executor._result_queue._writer.close()
        return remote


@contextmanager
def _starting_python() -> Iterator[None]:
    """A new Python would import from the working directory, and print a traceback for Ctrl-C during its imports."""
    from multiprocessing import resource_tracker

    from loky.backend import resource_tracker as loky_tracker

    with ExitStack() as stack:
        # After a kill, the trackers free the semaphores, which needs no warning.
        for name, value in (("PYTHONSAFEPATH", "1"), ("PYTHONWARNINGS", "ignore:resource_tracker")):
            if name not in os.environ:
                os.environ[name] = value
                stack.callback(os.environ.pop, name, None)
        if hasattr(signal, "pthread_sigmask"):
            for tracker in (resource_tracker, loky_tracker):
                tracker.ensure_running()  # Its start can unblock SIGINT.
            stack.enter_context(interrupts_held())
        yield
