"""A process's global settings belong to the program that imports irismask, unless that is irismask's own command."""

import os
import sys
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, suppress

_OWN_PROCESS = "IRISMASK_OWN_PROCESS"
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def claim_process() -> None:
    """Allow lasting changes to this process and, through the environment, to those that it starts."""
    os.environ.setdefault(_OWN_PROCESS, "1")


def keep_freed_arrays() -> None:
    """glibc hands an image's arrays back to the system, and the next image would fault their pages in again."""
    if owns_process() and sys.platform == "linux":
        import ctypes

        with suppress(AttributeError):  # Other C libraries lack it.
            mallopt = ctypes.CDLL(None).mallopt
            mallopt(_M_MMAP_THRESHOLD, 16 << 20)
            mallopt(_M_TRIM_THRESHOLD, 64 << 20)


def owns_process() -> bool:
    return os.environ.get(_OWN_PROCESS) == "1"


def after_fork(action: Callable[[], None]) -> None:
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=action)


class BorrowedSetting:
    """A library's global, changed while any thread is inside. Threads that each restored it would mix up its values."""

    def __init__(self, change: Callable[[], AbstractContextManager[object]]) -> None:
        self._change, self._undo, self._lock = change, ExitStack(), threading.Lock()
        self._threads: list[int] = []
        after_fork(self._forget_other_threads)

    def __enter__(self) -> None:
        with self._lock:
            if not self._threads:
                self._undo.enter_context(self._change())
            self._threads.append(threading.get_ident())

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._threads.remove(threading.get_ident())
            if not self._threads:
                self._undo.close()

    def _forget_other_threads(self) -> None:
        self._lock, self._threads = threading.Lock(), [each for each in self._threads if each == threading.get_ident()]
        if not self._threads:
            self._undo.close()
