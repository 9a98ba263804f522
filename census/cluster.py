"""A pool of workers on a Dask scheduler."""

from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from typing import Any

from census.errors import CensusError, UsageError
from census.workers import Job, Result

try:
    import distributed
except ImportError as error:
    raise UsageError(
        "--scheduler needs Dask. In the project's folder, run: pip install '.[cluster]'"
    ) from error

CONNECT_SECONDS = 10


class DaskPool:
    def __init__(self, address: str) -> None:
        try:
            self._client = distributed.Client(
                address, timeout=CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise UsageError(f"{address}: no Dask scheduler answers there ({error}).") from error
        self._address = address
        self._tasks: dict[Future[Any], distributed.Future] = {}

    def size(self) -> int:
        """Waits for a first worker, since a Slurm job may take a while to start."""
        try:
            while not (threads := sum(self._client.nthreads().values())):
                self._client.wait_for_workers(1)
        except (OSError, RuntimeError, AttributeError) as error:  # the last once it has closed
            raise CensusError(
                f"{self._address}: the scheduler has gone. The same command carries on."
            ) from error
        return int(threads)

    def submit(self, work: Callable[[Job], Result], job: Job) -> Future[Result]:
        future: Future[Result] = Future()

        def pass_on(task: distributed.Future) -> None:
            try:
                future.set_result(task.result())
            except distributed.KilledWorker:
                future.set_exception(BrokenExecutor())
            except BaseException as error:  # a cancelled task's error is not an Exception
                future.set_exception(error)

        self._tasks[future] = self._client.submit(work, job, pure=False)
        self._tasks[future].add_done_callback(pass_on)
        return future

    def release(self, future: Future[Any], failed: bool) -> None:
        task = self._tasks.pop(future)
        if not future.done():
            hung = [
                worker for worker, keys in self._client.processing().items() if task.key in keys
            ]
            task.cancel()
            with suppress(ValueError, TimeoutError):  # only a worker with a nanny can be restarted
                self._client.restart_workers(hung)

    def close(self) -> None:
        self._client.close()
