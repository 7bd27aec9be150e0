"""How a worker process starts and ends, whether it is forked or a new Python."""

import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager, suppress
from typing import Any

from irismask.host import claim_process, keep_freed_arrays
from irismask.parallel.calls import WorkerDied

THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


@contextmanager
def interrupts_held() -> Iterator[None]:
    blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)


def become_worker(lifeline: Any) -> None:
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


def cause_of_death(process: Any, error: Exception) -> Exception:
    if not isinstance(error, BrokenExecutor):
        return error
    process.join(timeout=1)
    code = process.exitcode or 0
    return WorkerDied(signal.strsignal(-code) if code < 0 else f"exit status {code}")
