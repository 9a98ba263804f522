import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from conftest import HEAD, enter, made_up_page, page_of, record

import census
from census.resources import DATABASE
from census.results import Outcome, Page
from census.store import schema
from census.store.store import Store


def test_the_migrations_build_the_schema(store):
    with store.database.reading() as connection:
        context = MigrationContext.configure(connection)
        assert context.get_current_revision() == schema.REVISION
        assert compare_metadata(context, schema.metadata) == []


def test_a_page_comes_back_as_it_was_recorded(store):
    record(store, page := made_up_page([HEAD, {"name": "Müller, O'Hara"}], sheet="4B"))
    assert page_of(store).read == page


def test_a_newer_database_is_refused(run):
    with closing(sqlite3.connect(run / DATABASE)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(census.UsageError, match="newer release"):
        census.status(run)


def test_a_damaged_database_is_named(tmp_path):
    (tmp_path / DATABASE).write_text("not SQLite at all, but long enough to have a header")
    with pytest.raises(census.CensusError, match=r"census\.db: file is not a database"):
        census.status(tmp_path)


def test_the_folder_remembers_its_server_but_not_the_password(postgres, tmp_path):
    address = postgres()
    with Store(tmp_path, address.replace("tests@", "tests:hunter2@"), create=True) as store:
        record(store, made_up_page([HEAD]))
    assert census.export(tmp_path).people == 1
    assert not any(b"hunter2" in path.read_bytes() for path in tmp_path.iterdir())
    with pytest.raises(census.UsageError, match="this run is stored in") as refusal:
        census.status(tmp_path, db=address.replace("tests@", "tests:hunter2@") + "x")
    assert "hunter2" not in str(refusal.value)


@pytest.fixture
def keyed_store(store):
    record(store, made_up_page([HEAD, {}]))
    enter(store, {(2, "age"): "9"})
    return store


def test_a_keyed_row_survives_a_reading_that_misses_it(keyed_store):
    assert record(keyed_store, made_up_page([HEAD]), sha256="changed") == ""
    page = page_of(keyed_store)
    assert [page.settle(cell)[1] for cell in page.read.cells if cell.field == "age"] == ["40", "9"]


def test_a_keyed_field_survives_a_run_that_does_not_ask_for_it(keyed_store):
    page = made_up_page([HEAD, {}])
    page.cells[:] = [cell for cell in page.cells if cell.field == "name"]
    record(keyed_store, page)
    assert set(keyed_store.summary().cells) == {"name", "age"}
    assert page_of(keyed_store).keyed((2, "age")).value == "9"


@pytest.mark.parametrize(
    "new",
    [made_up_page([{"name": "Roe, Al", "age": "50"}]), Page("a.jpg", 1, Outcome.FAILED, "damaged")],
)
def test_keyed_work_is_not_replaced_by_another_sheet_or_a_failure(keyed_store, new):
    before = list(keyed_store.pages())
    assert record(keyed_store, new, sha256="changed")
    assert list(keyed_store.pages()) == before
