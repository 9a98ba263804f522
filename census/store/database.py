"""Opens a run's database, SQLite or PostgreSQL, creating or upgrading its tables."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, create_engine, event, inspect, text
from sqlalchemy.exc import DBAPIError

from census.errors import CensusError, UsageError
from census.store.location import describe
from census.store.schema import REVISION

WAIT_FOR_LOCK_SECONDS = 120
_WRITERS_LOCK = 1930


class Database:
    def __init__(self, url: URL) -> None:
        self._name, self._sqlite = describe(url), url.drivername == "sqlite"
        if self._sqlite:
            self._engine = create_engine(url, connect_args={"timeout": WAIT_FOR_LOCK_SECONDS})
            event.listen(self._engine, "connect", _configure)
        else:
            try:
                self._engine = create_engine(url, pool_pre_ping=True)
            except ImportError as error:
                raise UsageError(
                    "PostgreSQL needs psycopg. In the project's folder, run: "
                    "pip install '.[postgres]'"
                ) from error
        with self.reading() as connection:
            current = _revision(connection) == REVISION
        if not current:
            with self.writing() as connection:
                self._upgrade(connection)

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """All as of one moment."""
        begin = "BEGIN" if self._sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
        with self._transaction(begin) as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """Taking the lock first makes a second writer wait, not fail halfway."""
        lock = f"SELECT pg_advisory_xact_lock({_WRITERS_LOCK})"
        with self._transaction("BEGIN IMMEDIATE" if self._sqlite else lock) as connection:
            yield connection

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        try:
            with self._engine.begin() as connection:
                connection.exec_driver_sql(begin)
                yield connection
        except DBAPIError as error:
            raise CensusError(f"{self._name}: {' '.join(str(error.orig).split())}.") from error

    def _upgrade(self, connection: Connection) -> None:
        from alembic import command, util
        from alembic.config import Config

        if _revision(connection) is None and inspect(connection).get_table_names():
            raise UsageError(f"{self._name}: this database is not a census run's, and not empty.")
        config = Config(attributes={"connection": connection})
        migrations = str(Path(__file__).with_name("migrations"))
        config.set_main_option("script_location", migrations.replace("%", "%%"))
        try:
            command.upgrade(config, "head")
        except util.CommandError as error:
            raise UsageError(
                f"{self._name}: made by a newer release. Upgrade census-extract."
            ) from error


def _configure(connection: Any, _: object) -> None:
    connection.isolation_level = None  # transactions are begun by hand, above
    deadline = time.monotonic() + WAIT_FOR_LOCK_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            break
        except sqlite3.OperationalError as error:
            # When two runs create a store at once, SQLite fails one of them without waiting.
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.05)
    connection.execute("PRAGMA foreign_keys = ON")


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    return revision
