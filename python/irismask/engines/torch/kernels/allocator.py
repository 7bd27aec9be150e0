"""Keeping freed blobs in the process."""

import ctypes
import platform

from irismask.host import owns_process

_M_TRIM_THRESHOLD = -1
_M_MMAP_MAX = -4


def keep_freed_memory() -> None:
    """glibc hands each big block back to the system, and every pass would then fault its pages in again.

    It cannot be undone, so a host program's process is left as it is.
    """
    if owns_process() and platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, -1)
