import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from conftest import made_up_page, record

import census
from census.resources import DATABASE
from census.results import Outcome, Page
from census.store import schema
from census.store.database import Database
from census.store.store import Store


def test_the_migrations_build_the_schema(tmp_path):
    with closing(Database(tmp_path / DATABASE)) as database, database.reading() as connection:
        context = MigrationContext.configure(connection)
        assert context.get_current_revision() == schema.REVISION
        assert compare_metadata(context, schema.metadata) == []


def test_a_newer_database_is_refused(run):
    with closing(sqlite3.connect(run / DATABASE)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(census.UsageError, match="newer release"):
        census.status(run)


def test_a_damaged_database_is_named(tmp_path):
    (tmp_path / DATABASE).write_text("not SQLite at all, but long enough to have a header")
    with pytest.raises(census.CensusError, match=r"census\.db: file is not a database"):
        census.status(tmp_path)


@pytest.fixture
def keyed_store(tmp_path):
    with Store(tmp_path, create=True) as store:
        record(store, made_up_page([{"name": "Fish, Coy"}, {}]))
        store.key(1, {(2, "age"): "9"}, "test")
        yield store


def test_a_keyed_row_survives_a_reading_that_misses_it(keyed_store):
    assert record(keyed_store, made_up_page([{"name": "Fish, Coy"}]), sha256="1" * 64) == ""
    (page,) = keyed_store.pages()
    assert [page.value(cell) for cell in page.read.cells if cell.field == "age"] == ["7", "9"]


@pytest.mark.parametrize(
    "new",
    [made_up_page([{"name": "Roe, Al", "age": "50"}]), Page("a.jpg", 1, Outcome.FAILED, "damaged")],
)
def test_keyed_work_is_not_replaced_by_another_sheet_or_a_failure(keyed_store, new):
    before = list(keyed_store.pages())
    assert record(keyed_store, new, sha256="1" * 64)
    assert list(keyed_store.pages()) == before
