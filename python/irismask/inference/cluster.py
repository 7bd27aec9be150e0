"""The executor that uses a Dask cluster, whose workers must see the same files under the same paths."""

import time
import warnings
from collections.abc import Callable
from concurrent.futures import CancelledError
from itertools import count
from queue import SimpleQueue
from typing import Any
from uuid import uuid4

from irismask.errors import IrisMaskError, UsageError
from irismask.inference.executor import Call, Reply, WorkerDied, attempt

GPU = "GPU"
"""The resource that a worker with a GPU declares: `dask worker --resources GPU=1`."""

_SECONDS_TO_CONNECT, _SECONDS_BETWEEN_COUNTS = 10, 2


class Cluster:
    calls_cost_little = False

    def __init__(self, address: str, on_waiting: Callable[[str], None] = lambda _: None) -> None:
        """Returns once the scheduler has a worker, which shows whether the workers have GPUs."""
        try:
            import distributed
        except ImportError as error:
            raise IrisMaskError(
                "--scheduler needs Dask. Run `pip install '.[cluster]'` in irismask's folder."
            ) from error
        self._dask: Any = distributed
        self._address = address
        try:
            self._client = self._dask.Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
        except ValueError as error:
            raise UsageError(f"'{address}' is not a scheduler's address, such as tcp://10.0.0.1:8786.") from error
        except OSError as error:
            raise IrisMaskError(
                f"No Dask scheduler answers at {address}. Start one, or leave out --scheduler."
            ) from error
        self._futures: dict[int, Any] = {}
        self._ended: SimpleQueue[int] = SimpleQueue()
        self._order = count()
        self._has_had_gpus = False
        self._count_workers()
        if not self._threads:
            on_waiting(f"Waiting for a worker to join {address}.")
            self._client.wait_for_workers(1)
            self._count_workers()

    def slots(self, *, on_gpu: bool = False) -> int:
        if time.monotonic() - self._counted > _SECONDS_BETWEEN_COUNTS and self._client.status == "running":
            self._count_workers()
        return max((on_gpu and self._gpus) or self._threads, 1)

    def submit(self, ticket: int, call: Call, *, on_gpu: bool = False) -> None:
        if self._client.status != "running":
            raise self._lost()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            self._futures[ticket] = future = self._client.submit(
                attempt,
                call,
                key=f"irismask-{uuid4().hex}",
                priority=-next(self._order),
                resources={GPU: 1} if on_gpu and self._has_had_gpus else None,
            )
        future.add_done_callback(lambda _: self._ended.put(ticket))

    def collect(self) -> tuple[int, Reply]:
        """The scheduler itself gives a dead worker's calls to another, until one call has cost too many workers."""
        ticket = self._ended.get()
        try:
            return ticket, self._futures.pop(ticket).result()
        except self._dask.KilledWorker:
            return ticket, Reply(error=WorkerDied("several times, on the cluster"))
        except (CancelledError, OSError) as error:
            raise self._lost() from error
        except Exception as error:
            advice = "Install the same irismask and Dask on every worker."
            raise IrisMaskError(f"A worker of {self._address} cannot run irismask ({error!r}). {advice}") from error

    def close(self) -> None:
        self._client.close()

    def _count_workers(self) -> None:
        try:
            workers = self._client.sync(self._client.scheduler.identity)["workers"].values()
        except OSError as error:
            raise self._lost() from error
        self._threads = sum(int(worker["nthreads"]) for worker in workers)
        self._gpus = sum(int(worker["resources"].get(GPU, 0)) for worker in workers)
        # While a batch system replaces the workers with GPUs, a training waits for them.
        self._has_had_gpus |= self._gpus > 0
        self._counted = time.monotonic()

    def _lost(self) -> IrisMaskError:
        return IrisMaskError(f"The scheduler at {self._address} is gone. What was finished is kept.")
