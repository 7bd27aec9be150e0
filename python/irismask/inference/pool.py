"""The executor that uses this machine's processes.

Each has a pipe of its own and ends when that closes, so none outlives its parent, however the parent ends.
"""

import multiprocessing
import os
import pickle
import signal
import threading
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection, wait
from queue import SimpleQueue
from typing import NamedTuple

import cv2

from irismask.inference.executor import Call, Reply, WorkerDied, attempt

_THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


class _Order(NamedTuple):
    ticket: int
    call: Call
    on_gpu: bool


class _Worker:
    """Its process starts with its first order, and again after a death."""

    def __init__(self, threads: int, gpu: str | None) -> None:
        """`gpu` is empty for none, and None for whichever this process sees."""
        self._environment = dict.fromkeys(_THREAD_COUNTS, str(threads))
        # A spawned Python would start by importing from the working directory, which may be someone else's run.
        self._environment["PYTHONSAFEPATH"] = "1"
        if gpu is not None:
            self._environment["CUDA_VISIBLE_DEVICES"] = gpu
        self._process: multiprocessing.process.BaseProcess | None = None
        self.may_use_gpu = gpu != ""
        self.orders: deque[_Order] = deque()

    def give(self, order: _Order) -> None:
        if self._process is None:
            self._start()
        self.orders.append(order)
        with suppress(ConnectionError):  # `receive` reports a dead worker, after the replies that it left.
            self.pipe.send(order.call)

    def receive(self) -> tuple[int, Reply]:
        assert self._process
        ticket = self.orders.popleft().ticket
        try:
            return ticket, self.pipe.recv()
        except (EOFError, OSError):
            self._process.join(timeout=5)
            code = self._process.exitcode or 0
        self.stop()
        for _ in range(len(self.orders)):
            self.give(self.orders.popleft())
        return ticket, Reply(error=WorkerDied(signal.strsignal(-code) if code < 0 else f"exit status {code}"))

    def stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.join()
            self.pipe.close()
            self._process = None

    def _start(self) -> None:
        # A fork would inherit the engine's thread pools without their threads.
        context = multiprocessing.get_context("spawn")
        self.pipe, far_end = context.Pipe()
        process = context.Process(target=_serve, args=(far_end,), daemon=True)
        with _inherited(self._environment):
            process.start()
            self._process = process
        far_end.close()


class Pool:
    calls_cost_little = True

    def __init__(self, count: int, *, threads: int = 1, gpus: Sequence[str] = (), depth: int = 1) -> None:
        """The first workers get one of `gpus` each. A worker holds `depth` calls, so that short ones leave no gap."""
        devices = [*gpus, *["" if gpus else None] * count]
        self._workers = [_Worker(threads, device) for device in devices[:count]]
        self._depth = depth
        self._waiting: list[_Order] = []

    def slots(self, *, on_gpu: bool = False) -> int:
        return sum(worker.may_use_gpu or not on_gpu for worker in self._workers)

    def submit(self, ticket: int, call: Call, *, on_gpu: bool = False) -> None:
        self._waiting.append(_Order(ticket, call, on_gpu))

    def collect(self) -> tuple[int, Reply]:
        self._waiting = [order for order in self._waiting if not self._hand_out(order)]
        busy = [worker for worker in self._workers if worker.orders]
        ready = wait([worker.pipe for worker in busy])
        return min((each for each in busy if each.pipe in ready), key=lambda each: each.orders[0].ticket).receive()

    def close(self) -> None:
        for worker in self._workers:
            worker.stop()

    def _hand_out(self, order: _Order) -> bool:
        able = [worker for worker in self._workers if worker.may_use_gpu or not order.on_gpu]
        idlest = min(able, key=lambda worker: (len(worker.orders), worker.may_use_gpu))
        if has_room := len(idlest.orders) < self._depth:
            idlest.give(order)
        return has_room


@contextmanager
def _inherited(environment: Mapping[str, str]) -> Iterator[None]:
    """Libraries count their threads on import, and Ctrl-C during an import would print a traceback for each worker."""
    with ExitStack() as stack:
        for name, value in environment.items():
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
    if hasattr(signal, "pthread_sigmask"):  # Caffe would inherit the block, and SIGINT is how it is told to stop.
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
    cv2.setNumThreads(1)
    inbox: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(pipe, inbox), daemon=True).start()
    while True:
        reply = attempt(partial(_answer, inbox.get()))
        with suppress(OSError):
            pipe.send_bytes(reply.outcome or pickle.dumps(reply))


def _answer(call: bytes) -> bytes:
    return pickle.dumps(Reply(pickle.loads(call)()))


def _listen(pipe: Connection, inbox: SimpleQueue[bytes]) -> None:
    """Always reading, so that neither end can block the other, and the parent's end is noticed in mid-call."""
    with suppress(EOFError, OSError):
        while True:
            inbox.put(pipe.recv_bytes())
    os._exit(0)
