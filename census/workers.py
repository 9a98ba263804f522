"""Runs jobs on a pool of workers, and outlives those that die or hang."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

import loky

from census.errors import UsageError

Job = TypeVar("Job")
Result = TypeVar("Result")
TRIES = 3
SECONDS_PER_JOB = 300.0
_ENVIRONMENT = {
    **dict.fromkeys(("OMP_THREAD_LIMIT", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"),
    "LOKY_MAX_MEMORY_LEAK_SIZE": "2e9",  # or it takes a loaded model and a large scan for a leak
}


class Pool(Protocol):
    def size(self) -> int:
        """How many jobs can run at once."""

    def submit(self, work: Callable[[Job], Result], job: Job) -> Future[Result]:
        """A worker's death shows as BrokenExecutor."""

    def release(self, future: Future[Any], failed: bool) -> None:
        """The job is over, or is given up for hung."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class GivenUp:
    cause: str


@dataclass(frozen=True)
class _Attempt(Generic[Job]):
    job: Job
    number: int
    deadline: float


def run_jobs(
    work: Callable[[Job], Result], jobs: Iterable[Job], pool: Pool
) -> Iterator[tuple[Job, Result | GivenUp]]:
    """In the order of finishing."""
    upcoming = ((job, 1) for job in jobs)
    retries: deque[tuple[Job, int]] = deque()
    running: dict[Future[Result], _Attempt[Job]] = {}
    finished: list[tuple[Job, Result | GivenUp]] = []
    while True:
        size = pool.size()
        while len(running) < size and (
            item := retries.popleft() if retries else next(upcoming, None)
        ):
            running[pool.submit(work, item[0])] = _Attempt(
                *item, time.monotonic() + SECONDS_PER_JOB
            )
        # Only now, so that the workers are busy while the caller records.
        yield from finished
        finished.clear()
        if not running:
            return
        wait(running, timeout=1, return_when=FIRST_COMPLETED)
        for future, attempt in list(running.items()):
            if not future.done() and time.monotonic() < attempt.deadline:
                continue
            del running[future]
            cause = _failure(future)
            pool.release(future, failed=bool(cause))
            if not cause:
                finished.append((attempt.job, future.result()))
            elif attempt.number < TRIES:
                retries.append((attempt.job, attempt.number + 1))
            else:
                finished.append((attempt.job, GivenUp(f"{cause}, {TRIES} times")))


def _failure(future: Future[Result]) -> str:
    if not future.done():
        return f"reading it took over {SECONDS_PER_JOB:.0f} seconds"
    if isinstance(error := future.exception(), UsageError):  # no other page would fare better
        raise error
    if isinstance(error, BrokenExecutor):
        return "the process reading it died"
    return f"reading it raised {type(error).__name__} ({error})" if error else ""


def default_workers() -> int:
    return min(int(loky.cpu_count(only_physical_cores=os.name == "posix")), 8)


class LocalPool:
    """Each worker process has an executor to itself, so that its death costs one job."""

    def __init__(self, workers: int) -> None:
        self._size = workers
        self._idle: list[loky.ProcessPoolExecutor] = []
        self._busy: dict[Future[Any], loky.ProcessPoolExecutor] = {}
        self._others_threads = set(threading.enumerate())

    def size(self) -> int:
        return self._size

    def warm_up(self, work: Callable[[Job], object], job: Job, workers: int) -> None:
        """Start some workers on loading what they will need, while the caller does the same."""
        for _ in range(min(workers, self._size)):
            self._idle.append(worker := _start_worker())
            worker.submit(work, job)

    def submit(self, work: Callable[[Job], Result], job: Job) -> Future[Result]:
        worker = self._idle.pop() if self._idle else _start_worker()
        try:
            future: Future[Result] = worker.submit(work, job)
        except BrokenExecutor:  # it died while idle
            return self.submit(work, job)
        self._busy[future] = worker
        return future

    def release(self, future: Future[Any], failed: bool) -> None:
        worker = self._busy.pop(future)
        if failed:
            worker.shutdown(kill_workers=True)
        else:
            self._idle.append(worker)

    def close(self) -> None:
        for worker in (*self._idle, *self._busy.values()):
            worker.shutdown(kill_workers=True)
        # These free loky's semaphores. If the exit cuts one short, loky warns of a leak.
        for thread in set(threading.enumerate()) - self._others_threads:
            if thread.name == "QueueFeederThread":
                thread.join(timeout=2)


def _start_worker() -> loky.ProcessPoolExecutor:
    # The timeout ends a worker whose parent was killed. Ctrl-C is the parent's to handle.
    return loky.ProcessPoolExecutor(
        1,
        timeout=30,
        env=_ENVIRONMENT,
        initializer=signal.signal,
        initargs=(signal.SIGINT, signal.SIG_IGN),
    )
