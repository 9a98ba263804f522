import os
import threading
import time
from contextlib import closing

import loky.backend.queues

from census import workers
from census.workers import GivenUp, LocalPool


def run_jobs(work, jobs, size):
    with closing(LocalPool(size)) as pool:
        return list(workers.run_jobs(work, jobs, pool))


def test_a_job_that_kills_its_worker_or_raises_costs_only_itself():
    def work(job):
        return os._exit(9) if job == 3 else 12 // job

    results = dict(run_jobs(work, range(5), 2))
    assert [results[job] for job in (1, 2, 4)] == [12, 6, 3]
    assert "ZeroDivisionError" in results[0].cause
    assert results[3] == GivenUp("the process reading it died, 3 times")


def test_a_worker_that_dies_once_is_replaced(tmp_path):
    def work(job):
        if not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(9)
        return job

    assert list(run_jobs(work, ["a"], 1)) == [("a", "a")]


def test_a_job_that_hangs_is_given_up(monkeypatch):
    monkeypatch.setattr(workers, "SECONDS_PER_JOB", 0.2)
    ((_, result),) = run_jobs(time.sleep, [600], 1)
    assert "took over" in result.cause


def test_a_closed_pool_leaves_no_thread_to_be_cut_short_at_exit(monkeypatch):
    feed = loky.backend.queues.Queue._feed

    def slow_to_end(*arguments):
        feed(*arguments)
        time.sleep(0.3)

    monkeypatch.setattr(loky.backend.queues.Queue, "_feed", staticmethod(slow_to_end))
    before = set(threading.enumerate())
    assert run_jobs(abs, [-1], 1) == [(-1, 1)]
    assert set(threading.enumerate()) <= before
