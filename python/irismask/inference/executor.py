"""Calling functions elsewhere: in this machine's processes (pool.py) or on a Dask cluster (cluster.py)."""

import pickle
import traceback
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, NamedTuple, Protocol

from irismask.errors import IrisMaskError

Call = Callable[[], Any]
"""It and its outcome must be picklable. After a worker's death, it may run a second time."""

is_in_worker = ContextVar("is_in_worker", default=False)
"""A worker has its share of the machine already, and starts no workers of its own."""


class WorkerDied(IrisMaskError):
    """The message is the cause."""


class Reply(NamedTuple):
    outcome: Any = None
    error: Exception | None = None


class Executor(Protocol):
    calls_cost_little: bool
    """Whether a single image is worth a call."""

    def slots(self, *, on_gpu: bool = False) -> int:
        """How many such calls can run at once."""

    def submit(self, ticket: int, call: Call, *, on_gpu: bool = False) -> None:
        """Calls start in this order. One that is `on_gpu` has a GPU to itself, if any worker has one."""

    def collect(self) -> tuple[int, Reply]:
        """Wait for a call to end. Each submission is answered exactly once."""

    def close(self) -> None:
        """Abandon the calls that have not ended."""


def attempt(call: Call) -> Reply:
    """How a worker makes a call."""
    token = is_in_worker.set(True)
    try:
        return Reply(call())
    except Exception as error:
        return Reply(error=_portable(error))
    finally:
        is_in_worker.reset(token)


def _portable(error: Exception) -> Exception:
    """The error as the caller can raise it. Pickling drops the traceback, which a note keeps."""
    origin = f"In a worker process:\n{traceback.format_exc()}"
    try:
        copy: Exception = pickle.loads(pickle.dumps(error))
    except Exception:
        return RuntimeError(origin)
    if not isinstance(error, IrisMaskError):
        vars(copy).setdefault("__notes__", []).append(origin)
    return copy
