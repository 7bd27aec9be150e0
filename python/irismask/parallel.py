"""One ordered map, and what it runs on: threads, this machine's processes (loky) or a Dask cluster."""

import math
import os
import pickle
import signal
import threading
import time
import traceback
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from itertools import count, islice
from operator import length_hint
from typing import Any

from irismask.cores import usable_cores
from irismask.errors import IrisMaskError, UsageError
from irismask.host import claim_process, keep_freed_arrays

_MOST_THREADS, _MOST_WORKERS_A_CORE, _CALLS_AHEAD = 8, 4, 6
THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_is_worker = ContextVar("is_worker", default=False)


class WorkerDied(IrisMaskError):
    """The message is the cause."""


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
        rest, pending = iter(items), deque[tuple[list[Item], Future[list[_Reply]]]]()
        ahead = _CALLS_AHEAD if isinstance(items, Sequence) else 2  # A stream's items, such as frames, fill memory.
        while True:
            while len(pending) < ahead * workers.slots() and (batch := list(islice(rest, size))):
                pending.append((batch, workers.submit(partial(_attempt_each, function, batch))))
            if not pending:
                return
            batch, call = pending.popleft()
            try:
                replies = call.result()
            except WorkerDied as cause:
                place = f"{batch[0]!s:.300}{f' or one of the next {size - 1}' * (size > 1)}"
                advice = "If memory ran out, use fewer workers."
                raise IrisMaskError(f"A worker process died ({cause}) at {place}. {advice}") from cause
            yield from map(_Reply.result, replies)


def spare_cores() -> int:
    """A worker has its share of the machine already, and starts no processes of its own."""
    return 1 if _is_worker.get() else usable_cores()


def check_workers(workers: int | None, scheduler: str | None) -> None:
    if workers is not None and scheduler is not None:
        raise UsageError("Give --workers or --scheduler, not both.")
    most = _MOST_WORKERS_A_CORE * usable_cores()
    if workers is not None and not 1 <= workers <= most:
        raise UsageError(f"--workers is {workers}, but {usable_cores()} cores can serve from 1 to {most}.")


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
            remote = self._executor.submit(_work, call) if self._executor else self._start(call)
        except BrokenExecutor:
            self.close()
            remote = self._start(call)
        self._calls.append(_relay(remote, partial(_cause_of_death, self._process)))
        return self._calls[-1]

    def close(self) -> None:
        if self._executor:
            self._executor.shutdown(kill_workers=True)

    def _start(self, call: Callable[[], Any]) -> Any:
        from multiprocessing import Pipe

        from loky import ProcessPoolExecutor

        lifeline, self._lifeline = Pipe(duplex=False)
        with lifeline, _starting_python():
            self._executor = ProcessPoolExecutor(1, initializer=_serve, initargs=[lifeline], env=self._environment)
            remote = self._executor.submit(_work, call)
            (self._process,) = self._executor._processes.values()
            # While this end is open, loky waits for ever for the rest of a result that a death cut short.
            self._executor._result_queue._writer.close()
        return remote


def _cause_of_death(process: Any, error: Exception) -> Exception:
    if not isinstance(error, BrokenExecutor):
        return error
    process.join(timeout=1)
    code = process.exitcode or 0
    return WorkerDied(signal.strsignal(-code) if code < 0 else f"exit status {code}")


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


@contextmanager
def interrupts_held() -> Iterator[None]:
    blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)


def _serve(lifeline: Any) -> None:
    """Leave Ctrl-C to the parent, and end with it, however it ends."""

    def end_with_parent() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(0)

    claim_process()
    keep_freed_arrays()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(signal, "pthread_sigmask"):  # Caffe would inherit the block, and SIGINT is how it is told to stop.
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
    threading.Thread(target=end_with_parent, daemon=True).start()


class Cluster(Workers):
    """A Dask cluster. Its workers see the same files under the same paths, and may declare the resource `GPU`."""

    batch = 32

    def __init__(self, address: str, on_waiting: Callable[[str], None] = lambda _: None) -> None:
        """Returns once the scheduler has a worker, which shows whether the workers have GPUs."""
        try:
            import distributed
        except ImportError as error:
            advice = "Run `pip install '.[cluster]'` in irismask's folder."
            raise IrisMaskError(f"--scheduler needs Dask. {advice}") from error
        self._dask: Any = distributed
        self._address, self._order, self._has_had_gpus = address, count(), False
        try:
            self._client = self._dask.Client(address, timeout=10, set_as_default=False)
        except ValueError as error:
            raise UsageError(f"'{address}' is not a scheduler's address, such as tcp://10.0.0.1:8786.") from error
        except OSError as error:
            advice = "Start one, or leave out --scheduler."
            raise IrisMaskError(f"No Dask scheduler answers at {address}. {advice}") from error
        self._count_workers()
        if not self._count:
            on_waiting(f"Waiting for a worker to join {address}.")
            self._client.wait_for_workers(1)
            self._count_workers()

    def slots(self, *, on_gpu: bool = False) -> int:
        if time.monotonic() > self._next_count and self._client.status == "running":
            self._count_workers()
        return max((on_gpu and self._gpus) or self._count, 1)

    def submit[Value](self, call: Callable[[], Value], *, on_gpu: bool = False) -> Future[Value]:
        """The scheduler gives a dead worker's calls to another, until one call has cost too many workers."""
        if self._client.status != "running":
            raise self._explain(CancelledError())
        resources = {"GPU": 1} if on_gpu and self._has_had_gpus else None
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            remote = self._client.submit(_work, call, pure=False, priority=-next(self._order), resources=resources)
        return _relay(remote, self._explain)

    def close(self) -> None:
        self._client.close()

    def _count_workers(self) -> None:
        try:
            workers = self._client.sync(self._client.scheduler.identity)["workers"].values()
        except OSError as error:
            raise self._explain(error) from error
        self._count = sum(int(worker["nthreads"]) for worker in workers)
        self._gpus = sum(int(worker["resources"].get("GPU", 0)) for worker in workers)
        self._has_had_gpus |= self._gpus > 0  # While a batch system replaces them, a training waits.
        self._next_count = time.monotonic() + 2

    def _explain(self, error: Exception) -> Exception:
        if isinstance(error, self._dask.KilledWorker):
            return WorkerDied("several times, on the cluster")
        if isinstance(error, CancelledError | OSError):
            return ClusterFailed(f"The scheduler at {self._address} is gone. What was finished is kept.")
        advice = "Install the same irismask and Dask on every worker."
        return ClusterFailed(f"A worker of {self._address} cannot run irismask ({error!r}). {advice}")


class ClusterFailed(IrisMaskError):
    """No call is at fault, and no other would fare better."""


@dataclass
class _Reply:
    """Keeps a call's own exception apart from those of the executor."""

    value: Any = None
    error: Exception | None = None

    def result(self) -> Any:
        if self.error:
            raise self.error
        return self.value

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickling drops the traceback, which a note keeps."""
        if not (error := self.error):
            return _Reply, (self.value,)
        origin = "".join(["In a worker process:\n", *traceback.format_exception(error)])
        try:
            error = pickle.loads(pickle.dumps(error))
        except Exception:
            error = RuntimeError(repr(error))
        vars(error).setdefault("__notes__", [origin])
        return _Reply, (None, error)


def _attempt(call: Callable[..., Any], *arguments: Any) -> _Reply:
    try:
        return _Reply(call(*arguments))
    except Exception as error:
        return _Reply(error=error)


def _attempt_each[Item](function: Callable[[Item], Any], items: Sequence[Item]) -> list[_Reply]:
    return [_attempt(function, item) for item in items]


def _work(call: Callable[[], Any]) -> _Reply:
    _is_worker.set(True)
    return _attempt(call)


def _relay(remote: Any, explain: Callable[[Exception], Exception]) -> Future[Any]:
    """A future with the outcome of a remote `_work`, or with the executor's failure in the user's terms."""
    future: Future[Any] = Future()

    def settle(ended: Any) -> None:
        reply = _attempt(ended.result)
        if error := explain(reply.error) if reply.error else reply.value.error:
            future.set_exception(error)
        else:
            future.set_result(reply.value.value)

    remote.add_done_callback(settle)
    return future
