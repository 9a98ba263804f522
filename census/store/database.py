"""Opens a run's database, creating or upgrading its tables."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, create_engine, event, inspect, text
from sqlalchemy.exc import DatabaseError

from census.errors import CensusError, UsageError
from census.store.schema import REVISION

WAIT_FOR_LOCK_SECONDS = 120


class Database:
    def __init__(self, path: Path) -> None:
        self._path = path
        url = URL.create("sqlite", database=str(path))
        self._engine = create_engine(url, connect_args={"timeout": WAIT_FOR_LOCK_SECONDS})
        event.listen(self._engine, "connect", _configure)
        with self.reading() as connection:
            current = _revision(connection) == REVISION
        if not current:
            with self.writing() as connection:
                self._upgrade(connection)

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self._transaction("BEGIN") as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        # Taking the lock first makes a second writer wait, not fail halfway.
        with self._transaction("BEGIN IMMEDIATE") as connection:
            yield connection

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        try:
            with self._engine.begin() as connection:
                connection.exec_driver_sql(begin)
                yield connection
        except DatabaseError as error:
            raise CensusError(f"{self._path}: {error.orig}.") from error

    def _upgrade(self, connection: Connection) -> None:
        from alembic import command, util
        from alembic.config import Config

        if _revision(connection) is None and inspect(connection).get_table_names():
            raise UsageError(f"{self._path}: this database is not a census run's.")
        config = Config(attributes={"connection": connection})
        migrations = str(Path(__file__).with_name("migrations"))
        config.set_main_option("script_location", migrations.replace("%", "%%"))
        try:
            command.upgrade(config, "head")
        except util.CommandError as error:
            raise UsageError(
                f"{self._path}: made by a newer release. Upgrade census-extract."
            ) from error


def _configure(connection: Any, _: object) -> None:
    connection.isolation_level = None  # transactions are begun by hand, above
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA foreign_keys = ON")


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    return revision
