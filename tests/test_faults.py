"""Each fault is injected into a real run, which must then end as an undisturbed one does."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import zipfile
from contextlib import ExitStack, suppress

import psutil
import pytest
from conftest import CENSUS, SAMPLE, enter, free_port, table, tables_of, wait_until
from PIL import Image

import census
import census.workers
from census.store.store import Store


def start(scans, out, *options, **popen):
    command = [CENSUS, "run", "--state", "OH", scans, "--out", out, *options]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, start_new_session=True, **quiet, **popen)


def finish(process):
    said = process.communicate(timeout=240)[1]
    return process.returncode, said


def pages_stored(out):
    with suppress(census.CensusError):
        return census.status(out).pages.total()
    return 0


def limited(limit, size):
    return lambda: resource.setrlimit(limit, (size, size))


def heed_ctrl_c():
    """A suite that a script starts in the background inherits an ignored SIGINT."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_the_same_command_carries_on_after_a_stop(reel, tmp_path, stop, status):
    process = start(reel[0], tmp_path, "--workers", "1", preexec_fn=heed_ctrl_c)
    wait_until(lambda: pages_stored(tmp_path))
    os.killpg(process.pid, stop)
    code, said = finish(process)
    assert (code, "Traceback" in said) == (status, False)
    stored, seen = pages_stored(tmp_path), []
    census.run(reel[0], "OH", tmp_path, progress=seen.append)
    assert 0 < seen[-1].skipped == stored < 5
    assert tables_of(tmp_path) == reel[1]


def test_a_full_disk_is_named_and_loses_nothing(reel, tmp_path):
    process = start(reel[0], tmp_path, preexec_fn=limited(resource.RLIMIT_FSIZE, 600_000))
    code, said = finish(process)
    assert (code, "census.db" in said, "Traceback" in said) == (1, True, False)
    assert 0 < pages_stored(tmp_path) < 5
    census.run(reel[0], "OH", tmp_path)
    assert tables_of(tmp_path) == reel[1]


def test_a_full_disk_leaves_the_tables_as_they_were(run):
    before = tables_of(run)
    cap = limited(resource.RLIMIT_FSIZE, 35_000)
    done = subprocess.run([CENSUS, "export", run], preexec_fn=cap, capture_output=True, text=True)
    assert (done.returncode, "cannot be written" in done.stderr) == (1, True)
    assert tables_of(run) == before
    assert not list(run.glob(".*"))


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP], ids=["dies", "hangs"])
def test_a_worker_that_dies_or_hangs_costs_nothing(reel, tmp_path, monkeypatch, fault):
    def strike(progress):
        if progress.read == 1:
            children = psutil.Process().children()
            (worker,) = (c for c in children if "LokyProcess" in " ".join(c.cmdline()))
            worker.send_signal(fault)

    # Only the second job, which is struck, gets a short deadline.
    submit, jobs = census.workers.LocalPool.submit, []

    def counting(pool, work, job):
        jobs.append(job)
        monkeypatch.setattr(census.workers, "SECONDS_PER_JOB", 3 if len(jobs) == 1 else 300)
        return submit(pool, work, job)

    monkeypatch.setattr(census.workers.LocalPool, "submit", counting)
    assert census.run(reel[0], "OH", tmp_path, workers=1, progress=strike).failures == []
    assert (len(jobs), tables_of(tmp_path)) == (6, reel[1])


def test_two_runs_and_a_keyer_share_a_store(reel, store):
    store.choose(audit=0.02)
    processes = [start(reel[0], store.folder, "--workers", "1") for _ in range(2)]
    wait_until(lambda: pages_stored(store.folder))
    image = next(iter(list(store.pages()))).read.image
    enter(store, {(1, "age"): "99"}, image)
    assert [finish(process) for process in processes] == [(0, "")] * 2
    census.export(store.folder)
    differing = [c for c in tables_of(store.folder)["cells"] if c not in reel[1]["cells"]]
    assert [(c["image"], c["value"], c["status"]) for c in differing] == [(image, "99", "keyed")]
    assert len(tables_of(store.folder)["cells"]) == len(reel[1]["cells"])


def test_a_cluster_and_postgres_give_the_same_tables_though_a_worker_is_killed(
    reel, postgres, tmp_path
):
    distributed = pytest.importorskip("distributed")
    address, dask = f"tcp://127.0.0.1:{free_port()}", [sys.executable, "-m", "dask"]
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    commands = [["scheduler", "--port", address.rpartition(":")[2]]]
    commands += [["worker", address, "--nthreads", "1", "--no-nanny"]] * 2
    with ExitStack() as stack:
        for command in commands:
            server = subprocess.Popen([*dask, *command, *local], stderr=subprocess.DEVNULL)
            stack.callback(stack.enter_context(server).kill)
        client = stack.enter_context(distributed.Client(address, timeout=60))
        client.wait_for_workers(2, timeout=60)
        pids = client.run(os.getpid)
        process = start(reel[0], tmp_path, "--scheduler", address, "--db", postgres())
        wait_until(lambda: pages_stored(tmp_path))
        busy = wait_until(lambda: [w for w, tasks in client.processing().items() if tasks])
        os.kill(pids[busy[0]], signal.SIGKILL)
        assert finish(process)[0] == 0
        assert len(client.nthreads()) == 1
    assert not (tmp_path / "census.db").exists()
    assert tables_of(tmp_path) == reel[1]


def test_oversized_input_is_refused_under_a_cap_on_memory(tmp_path):
    (scans := tmp_path / "scans").mkdir()
    Image.new("1", (13_000, 13_000)).save(scans / "wide.png")
    Image.new("1", (13_000, 13_000)).save(scans / "wide.pdf")
    with zipfile.ZipFile(scans / "reel.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("large.tif", bytes(251 * 2**20))
        archive.write(SAMPLE, "good.jpg")
    process = start(scans, tmp_path / "out", preexec_fn=limited(resource.RLIMIT_DATA, 2**30))
    assert finish(process)[0] == 1
    outcomes = {
        p["image"]: p["cause"] or p["outcome"] for p in table(tmp_path / "out" / "pages.csv")
    }
    assert outcomes.pop("reel.zip/good.jpg") == "read"
    assert [("over the limit" in cause) for cause in outcomes.values()] == [True] * 3


def test_the_same_scan_under_two_names_counts_once(run, tmp_path):
    (scans := tmp_path / "scans").mkdir()
    for name in ("a copy.jpg", SAMPLE.name):
        shutil.copy(SAMPLE, scans / name)
    before = table(run / "people.csv")
    summary = census.run(scans, "OH", run)
    assert (table(run / "people.csv"), summary.remarks.total()) == (before, 1)
    assert [page["same_as"] for page in table(run / "pages.csv")] == [SAMPLE.name, ""]
    # Once the first is another scan, the copy is the only one with these people.
    Image.new("L", (900, 700), 240).save(scans / SAMPLE.name)
    census.run(scans, "OH", run)
    assert {person["image"] for person in table(run / "people.csv")} == {"a copy.jpg"}


def test_a_changed_file_is_read_again_and_keeps_what_was_keyed(tmp_path):
    shutil.copy(SAMPLE, scan := tmp_path / "a.jpg")
    census.run(scan, "OH", run := tmp_path / "run")
    with Store(run) as store:
        enter(store, {(2, "age"): "99"})
    before, seen = table(run / "people.csv"), []
    Image.open(SAMPLE).resize((3200, 2400)).save(scan, quality=92)
    census.run(scan, "OH", run, progress=seen.append)
    after = table(run / "people.csv")
    assert (seen[-1].read, after[1]["age_years"]) == (1, "99")
    assert [person["person_id"] for person in after] == [person["person_id"] for person in before]


def test_pages_that_a_file_no_longer_has_are_forgotten(tmp_path):
    frames = [Image.new("L", (900, 700), shade) for shade in (10, 120, 240)]
    for count in (3, 2):
        frames[0].save(tmp_path / "reel.tif", save_all=True, append_images=frames[1:count])
        assert census.run(tmp_path / "reel.tif", "OH", tmp_path / "run").pages.total() == count
