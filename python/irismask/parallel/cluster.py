"""Workers on a Dask cluster."""

import time
import warnings
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from itertools import count
from typing import Any

from irismask.errors import IrisMaskError, UsageError
from irismask.parallel import Workers
from irismask.parallel.calls import WorkerDied, relay, work_on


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
            remote = self._client.submit(work_on, call, pure=False, priority=-next(self._order), resources=resources)
        return relay(remote, self._explain)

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
