"""A call's way to a worker, and its outcome's way back."""

import pickle
import traceback
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from irismask.errors import IrisMaskError

is_worker = ContextVar("is_worker", default=False)


class WorkerDied(IrisMaskError):
    """The message is the cause."""


@dataclass
class Reply:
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
            return Reply, (self.value,)
        origin = "".join(["In a worker process:\n", *traceback.format_exception(error)])
        try:
            error = pickle.loads(pickle.dumps(error))
        except Exception:
            error = RuntimeError(repr(error))
        vars(error).setdefault("__notes__", [origin])
        return Reply, (None, error)


def _attempt(call: Callable[..., Any], *arguments: Any) -> Reply:
    try:
        return Reply(call(*arguments))
    except Exception as error:
        return Reply(error=error)


def attempt_each[Item](function: Callable[[Item], Any], items: Sequence[Item]) -> list[Reply]:
    return [_attempt(function, item) for item in items]


def work_on(call: Callable[[], Any]) -> Reply:
    is_worker.set(True)
    return _attempt(call)


def relay(remote: Any, explain: Callable[[Exception], Exception]) -> Future[Any]:
    """A future with the outcome of a remote `work_on`, or with the executor's failure in the user's terms."""
    future: Future[Any] = Future()

    def settle(ended: Any) -> None:
        reply = _attempt(ended.result)
        if error := explain(reply.error) if reply.error else reply.value.error:
            future.set_exception(error)
        else:
            future.set_result(reply.value.value)

    remote.add_done_callback(settle)
    return future
