"""The processes behind `workers.map_images`.

Each has a pipe of its own and ends when that closes, so none outlives its parent, however the parent ends.
"""

import multiprocessing
import os
import pickle
import signal
import threading
import traceback
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection, wait
from queue import SimpleQueue
from typing import Any, NamedTuple

import cv2

from irismask.errors import IrisMaskError
from irismask.inference.segmenter import Segmenter

_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
_QUEUED_FOR_EACH, _AHEAD_FOR_EACH = 3, 6


class _Reply(NamedTuple):
    outcome: Any = None
    error: Exception | None = None


class _Worker:
    def __init__(self) -> None:
        # A fork would inherit the engine's thread pools without their threads.
        context = multiprocessing.get_context("spawn")
        self.pipe, far_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(far_end,), daemon=True)
        self._process.start()
        far_end.close()
        self.queued: deque[int] = deque()

    def send(self, message: object) -> None:
        with suppress(ConnectionError):  # `receive` reports a dead worker, after the replies that it left.
            self.pipe.send(message)

    def receive(self, item: object) -> _Reply:
        try:
            reply: _Reply = self.pipe.recv()
        except (EOFError, OSError):
            self._process.join(timeout=5)
            code = self._process.exitcode or 0
            cause = signal.strsignal(-code) if code < 0 else f"exit status {code}"
            advice = "If memory ran out, use fewer workers."
            return _Reply(error=IrisMaskError(f"A worker process died ({cause}) at {item!s:.300}. {advice}"))
        return reply

    def stop(self) -> None:
        self._process.kill()
        self._process.join()
        self.pipe.close()


def map_in_processes(
    function: Callable[[Segmenter, Any], Any], items: Sequence[Any], factory: Callable[[], Segmenter], count: int
) -> Iterator[Any]:
    with ExitStack() as stack:
        workers = []
        with _inherited_by_workers():
            for _ in range(count):
                workers.append(_Worker())
                stack.callback(workers[-1].stop)
        for worker in workers:
            worker.send((function, factory))
        replies: dict[int, _Reply] = {}
        sent = 0
        for turn in range(len(items)):
            while turn not in replies:
                while sent < min(len(items), turn + _AHEAD_FOR_EACH * count):
                    idlest = min(workers, key=lambda worker: len(worker.queued))
                    if len(idlest.queued) >= _QUEUED_FOR_EACH:
                        break
                    idlest.send(items[sent])
                    idlest.queued.append(sent)
                    sent += 1
                ready = wait([worker.pipe for worker in workers if worker.queued])
                for worker in workers:
                    if worker.pipe in ready:
                        number = worker.queued.popleft()
                        replies[number] = worker.receive(items[number])
            outcome, error = replies.pop(turn)
            if error is not None:
                raise error
            yield outcome


@contextmanager
def _inherited_by_workers() -> Iterator[None]:
    """Libraries count their threads on import, and Ctrl-C during an import would print a traceback for each worker."""
    with ExitStack() as stack:
        for name, value in _ONE_THREAD.items():
            if name in os.environ:
                stack.callback(os.environ.update, {name: os.environ[name]})
            else:
                stack.callback(os.environ.pop, name)
            os.environ[name] = value
        if hasattr(signal, "pthread_sigmask"):
            resource_tracker.ensure_running()  # Its start unblocks SIGINT.
            blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, blocked)
        yield


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    cv2.setNumThreads(1)
    inbox: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(pipe, inbox), daemon=True).start()
    job, segmenter = inbox.get(), None
    while True:
        item = inbox.get()
        try:
            if segmenter is None:
                function, factory = pickle.loads(job)
                segmenter = factory()
            reply = pickle.dumps(_Reply(function(segmenter, pickle.loads(item))))
        except Exception as error:
            reply = pickle.dumps(_Reply(error=_portable(error)))
        with suppress(OSError):
            pipe.send_bytes(reply)


def _listen(pipe: Connection, inbox: SimpleQueue[bytes]) -> None:
    """Always reading, so that neither end can block the other, and the parent's end is noticed in mid-image."""
    with suppress(EOFError, OSError):
        while True:
            inbox.put(pipe.recv_bytes())
    os._exit(0)


def _portable(error: Exception) -> Exception:
    """The error as the parent can raise it. Pickling drops the traceback, which a note keeps."""
    origin = f"In a worker process:\n{traceback.format_exc()}"
    try:
        copy: Exception = pickle.loads(pickle.dumps(error))
    except Exception:
        return RuntimeError(origin)
    if not isinstance(error, IrisMaskError):
        vars(copy).setdefault("__notes__", []).append(origin)
    return copy
