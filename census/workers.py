"""Runs one job at a time in each of several processes, and outlives those that die or hang."""

import os
import signal
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from dataclasses import dataclass
from typing import Generic, TypeVar

import loky

Job = TypeVar("Job")
Result = TypeVar("Result")
TRIES = 3
SECONDS_PER_JOB = 300.0
_ONE_THREAD = dict.fromkeys(
    ("OMP_THREAD_LIMIT", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"
)


@dataclass(frozen=True)
class GivenUp:
    cause: str


@dataclass(frozen=True)
class _Attempt(Generic[Job]):
    job: Job
    number: int
    worker: loky.ProcessPoolExecutor
    deadline: float


def default_workers() -> int:
    return min(int(loky.cpu_count(only_physical_cores=os.name == "posix")), 8)


def run_jobs(
    work: Callable[[Job], Result], jobs: Iterable[Job], workers: int
) -> Iterator[tuple[Job, Result | GivenUp]]:
    """In the order of finishing. Each worker has a pool to itself, so its death costs one job."""
    upcoming = ((job, 1) for job in jobs)
    retries: deque[tuple[Job, int]] = deque()
    idle: list[loky.ProcessPoolExecutor] = []
    running: dict[Future[Result], _Attempt[Job]] = {}
    finished: list[tuple[Job, Result | GivenUp]] = []
    try:
        while True:
            while len(running) < workers and (
                item := retries.popleft() if retries else next(upcoming, None)
            ):
                worker = idle.pop() if idle else _start_worker()
                try:
                    future = worker.submit(work, item[0])
                except BrokenExecutor:  # it died while idle
                    retries.append(item)
                    continue
                running[future] = _Attempt(*item, worker, time.monotonic() + SECONDS_PER_JOB)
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
                if not (cause := _failure(future)):
                    idle.append(attempt.worker)
                    finished.append((attempt.job, future.result()))
                    continue
                attempt.worker.shutdown(kill_workers=True)
                if attempt.number < TRIES:
                    retries.append((attempt.job, attempt.number + 1))
                else:
                    finished.append((attempt.job, GivenUp(f"{cause}, {TRIES} times")))
    finally:
        for worker in (*idle, *(attempt.worker for attempt in running.values())):
            worker.shutdown(kill_workers=True)


def _failure(future: Future[Result]) -> str:
    if not future.done():
        return f"reading it took over {SECONDS_PER_JOB:.0f} seconds"
    if isinstance(error := future.exception(), BrokenExecutor):
        return "the process reading it died"
    return f"reading it raised {type(error).__name__} ({error})" if error else ""


def _start_worker() -> loky.ProcessPoolExecutor:
    # The timeout ends a worker whose parent was killed. Ctrl-C is the parent's to handle.
    return loky.ProcessPoolExecutor(
        1,
        timeout=30,
        env=_ONE_THREAD,
        initializer=signal.signal,
        initargs=(signal.SIGINT, signal.SIG_IGN),
    )
