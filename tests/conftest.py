import csv
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

import hypothesis
import pytest

import census
from census.job import PageJob
from census.kinds import DEFAULT_FIELDS
from census.names import Name
from census.results import Cell, Outcome, Page, Reading
from census.scans.sources import Source
from census.settings import Settings
from census.store.recorder import Recorder
from census.store.records import Keyed
from census.store.store import Store

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
SAMPLE = ROOT / "sample" / "synthetic-1930.jpg"
CENSUS = Path(sys.executable).with_name("census")
needs_shared = pytest.mark.skipif(
    not SHARED.is_dir(), reason="the real sheets in ../shared are absent"
)
os.environ["OMP_THREAD_LIMIT"] = "1"

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_table(path, rows, **dialect):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path


def through_libreoffice(*paths):
    """Open as UTF-8, detecting dates and running formulas as Excel does; save with semicolons."""
    folder = paths[0].parent
    office = ["soffice", "--headless", f"-env:UserInstallation={(folder / 'profile').as_uri()}"]
    opened = ["--infilter=CSV:44,34,76,1,,1033,false,true", "--convert-to", "xlsx", *paths]
    saved = ["--convert-to", "csv:Text - txt - csv (StarCalc):59,34,76"]
    for step in (opened, saved + [path.with_suffix(".xlsx") for path in paths]):
        subprocess.run([*office, *step], cwd=folder, check=True, capture_output=True)


def tables_of(run):
    return {name: table(run / f"{name}.csv") for name in ("pages", "cells", "people")}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


@pytest.fixture(scope="session")
def finished_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished") / "run"
    census.run(SAMPLE, "OH", folder)
    return folder


@pytest.fixture
def run(finished_run, tmp_path):
    """A run on the sample sheet that a test may change."""
    return Path(shutil.copytree(finished_run, tmp_path / "run"))


@pytest.fixture(scope="session")
def reel(tmp_path_factory):
    """Five distinct scans, and the tables of an undisturbed run on them."""
    folder = tmp_path_factory.mktemp("reel")
    (folder / "scans").mkdir()
    for number in range(5):
        (folder / "scans" / f"{number}.jpg").write_bytes(SAMPLE.read_bytes() + bytes(number))
    census.run(folder / "scans", "OH", folder / "run")
    return folder / "scans", tables_of(folder / "run")


@pytest.fixture(scope="session")
def postgres():
    """Makes new databases on a server of the tests' own."""
    found = [*Path("/usr/lib/postgresql").glob("*/bin/initdb"), shutil.which("initdb")]
    if not found[0]:
        pytest.skip("PostgreSQL is not installed")
    import psycopg

    programs, port = Path(found[0]).parent, free_port()
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        call = {"user": user, "cwd": folder, "check": True, "stdout": subprocess.DEVNULL}
        subprocess.run(
            [programs / "initdb", "-NA", "trust", "-E", "UTF8", "-U", "tests", "data"], **call
        )
        control = [programs / "pg_ctl", "-D", "data", "-l", "log", "-o"]
        control.append(f"-h 127.0.0.1 -p {port} -k '' -F")
        subprocess.run([*control, "start"], **call)
        server = f"postgresql://tests@127.0.0.1:{port}"

        def new_database():
            with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
                connection.execute(f"CREATE DATABASE {(name := 'run_' + secrets.token_hex(6))}")
            return f"{server}/{name}"

        yield new_database
        subprocess.run([*control, "-m", "immediate", "stop"], **call)


@pytest.fixture(params=["sqlite", "postgres"])
def new_store(request, tmp_path_factory):
    """Makes empty stores, with no audit, on each kind of database."""
    new_database = request.getfixturevalue("postgres") if request.param == "postgres" else None
    stores = []

    def make():
        db = new_database and new_database()
        stores.append(store := Store(tmp_path_factory.mktemp("store"), db, create=True))
        store.choose(audit=0)
        return store

    yield make
    for store in stores:
        store.database.close()


@pytest.fixture
def store(new_store):
    return new_store()


PLAIN = {
    "name": "—, Ann",
    "relation": "Daughter",
    "sex": "F",
    "race": "W",
    "age": "7",
    "marital": "S",
}
HEAD = {"name": "Fish, Coy", "relation": "Head", "sex": "M", "age": "40", "marital": "M"}


def made_up_page(rows, image="a.jpg", sheet=None, district="1-2"):
    """Each row gives the values that differ from PLAIN; a value ending in ! is doubtful."""

    def cell(row, field, text):
        value = text.rstrip("!")
        parts = vars(Name.parse(value)) if field == "name" else {}
        line = row + 50 * (side == "B") if row else 0
        return Cell(
            row,
            line,
            field,
            (0, 0, 9, 9),
            (Reading(value, 1, parts),),
            1.0 if value == text else 0.1,
            "",
        )

    side = sheet[-1] if sheet else "A"
    heading = {
        "state": "Ohio",
        "county": "Adams",
        "district": district,
        "sheet": sheet and sheet[:-1],
    }
    cells = [cell(0, *entry) for entry in heading.items() if sheet]
    for number, row in enumerate(rows, 1):
        cells += [cell(number, field, (PLAIN | row).get(field, "")) for field in DEFAULT_FIELDS]
    return Page(image, 1, Outcome.READ, "", 1930, "1930", side, (90, 70), 0, cells)


@cache
def default_settings():
    return Settings.checked("OH", 1930)


def record(store, page, sha256=None):
    """No calibration accepts the confidence of a doubtful cell, and any accepts the others."""
    job = PageJob(Source(Path(page.image), page.image), 1, sha256 or page.image, default_settings())
    return Recorder(store, job.settings).record(job, page)


def page_of(store, image="a.jpg"):
    return next(page for page in list(store.pages()) if page.read.image == image)


def enter(store, values, image="a.jpg", keyer="test"):
    with store.keying(page_of(store, image).key, keyer) as keying:
        keying.enter({place: Keyed(value) for place, value in values.items()})


def people(store):
    census.export(store.folder)
    return table(store.folder / "people.csv")
