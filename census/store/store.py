"""A run's store: its choices, its pages as they stand, and what people key."""

import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from sqlalchemy import Connection, delete, insert, select

from census.errors import UsageError
from census.layout.form import Form
from census.scans.sources import natural_order
from census.settings import Settings
from census.store import schema
from census.store.database import Database
from census.store.deciding import Decider, sheet_before
from census.store.location import locate, remember
from census.store.records import Keyed, Place, StoredPage
from census.store.rows import form_of, load
from census.store.schema import keyings, options, pages, queue
from census.store.summary import Summary, summarise
from census.triage.calibration import Curve
from census.triage.policy import Policy

AuditCurves = Mapping[tuple[str, str], Mapping[str, Curve]]  # by model and form, then field


class Store:
    def __init__(self, folder: Path, db: str | None = None, create: bool = False) -> None:
        url = locate(folder, db, create)
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UsageError(f"{folder}: cannot be the output folder: {error.strerror}.") from error
        self.folder, self.database = folder, Database(url)
        remember(folder, url)
        self._policies: dict[object, Policy] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()

    def decider(self, connection: Connection) -> Decider:
        return Decider(connection, self._policies)

    def identity(self) -> str:
        """Tells this run's queue files from those of another run on the same scans."""
        with self.database.writing() as connection:
            if not (known := connection.scalar(select(options.c.value).filter_by(name="identity"))):
                _set_option(connection, "identity", known := f"run-{secrets.token_hex(4)}")
            return str(known)

    def choose(
        self,
        targets: Mapping[str, float] | None = None,
        audit: float | None = None,
        double_key: bool | None = None,
        curves: AuditCurves | None = None,
    ) -> None:
        """Change what is given, and decide every cell afresh if that changes anything."""
        with self.database.writing() as connection:
            old = self.decider(connection).choices
            given = {"audit": audit, "double_key": double_key}
            new = replace(
                old,
                targets={**old.targets, **(targets or {})},
                **{name: value for name, value in given.items() if value is not None},  # type: ignore[arg-type]
            )
            if new == old and not curves:
                return
            _set_option(connection, "choices", asdict(new))
            _set_option(connection, "generation", secrets.token_hex(8))
            for (model, form), by_field in (curves or {}).items():
                connection.execute(delete(schema.audits).filter_by(model=model, form=form))
                connection.execute(
                    insert(schema.audits).values(model=model, form=form, curves=by_field)
                )
            decider = self.decider(connection)
            for page_id in connection.scalars(select(pages.c.id)).all():
                decider.decide(load(connection, page_id))

    def policies(self) -> dict[tuple[str, str], Policy]:
        """By model and form, of those that the pages were read with."""
        forms = self.forms()
        with self.database.reading() as connection:
            used = select(pages.c.model, pages.c.form).where(pages.c.form != "").distinct()
            decider = self.decider(connection)
            return {
                (model, form): decider.policy(model, forms[form])
                for model, form in sorted(connection.execute(used))
            }

    def forms(self) -> dict[str, Form]:
        with self.database.reading() as connection:
            return {row.name: form_of(*row) for row in connection.execute(select(schema.forms))}

    def model_records(self) -> dict[str, dict[str, Any]]:
        """Of the models whose readings the store holds."""
        used = select(schema.models).where(schema.models.c.version.in_(select(pages.c.model)))
        with self.database.reading() as connection:
            return {row.version: row.record for row in connection.execute(used)}

    def settings(self, fingerprint: str) -> Settings:
        record = select(schema.settings.c.record).filter_by(fingerprint=fingerprint)
        with self.database.reading() as connection:
            return Settings(**connection.execute(record).scalar_one())

    def summary(self) -> Summary:
        forms = self.forms()
        with self.database.reading() as connection:
            return summarise(connection, forms)

    def pages(self, queued: bool = False, keyed: bool = False) -> Iterator[StoredPage]:
        """In the order of their names, one at a time, all as of one moment."""
        query = select(pages.c.image, pages.c.page, pages.c.id)
        for table in [queue] * queued + [keyings] * keyed:
            query = query.where(select(table).where(table.c.page_id == pages.c.id).exists())
        with self.database.reading() as connection:
            ordered = sorted((natural_order(i), n, at) for i, n, at in connection.execute(query))
            for *_, page_id in ordered:
                yield load(connection, page_id)

    def page(self, key: str) -> StoredPage | None:
        with self.database.reading() as connection:
            page_id = connection.scalar(select(pages.c.id).filter_by(key=key))
            return None if page_id is None else load(connection, page_id)

    def page_before(self, page: StoredPage) -> StoredPage | None:
        if page.position is None:
            return None
        with self.database.reading() as connection:
            page_id = sheet_before(connection, page)
            return None if page_id is None else load(connection, page_id)

    @contextmanager
    def keying(self, key: str, keyer: str) -> Iterator["Keying | None"]:
        """A page to check and key, with no other writer in between. None if it is unknown."""
        with self.database.writing() as connection:
            page_id = connection.scalar(select(pages.c.id).filter_by(key=key))
            if page_id is None:
                yield None
            else:
                yield Keying(connection, self.decider(connection), load(connection, page_id), keyer)


class Keying:
    def __init__(
        self, connection: Connection, decider: Decider, page: StoredPage, keyer: str
    ) -> None:
        self.page, self._connection, self._decider, self._keyer = page, connection, decider, keyer

    def enter(self, values: Mapping[Place, Keyed]) -> None:
        self._append([self._row(place, keyed) for place, keyed in values.items()])

    def undo(self, place: Place) -> None:
        entry = self.page.entries[place]
        self._append([self._row(place, Keyed(entry.value)) | {"undoes": entry.id}])

    def _row(self, place: Place, keyed: Keyed) -> dict[str, object]:
        task, before = self.page.tasks.get(place), self.page.entries.get(place)
        blind = bool(task and task.blind)
        return {
            "page_id": self.page.id,
            "row": place[0],
            "field": place[1],
            **keyed._asdict(),
            "blind": blind,
            "audit": before.audit
            if before
            else blind and self._decider.choices.sampled(self.page, place),
            "undoes": None,
            "keyer": self._keyer,
            "keyed_at": datetime.now(UTC),
        }

    def _append(self, rows: list[dict[str, object]]) -> None:
        if rows:
            self._connection.execute(insert(keyings), rows)
            self.page = load(self._connection, self.page.id, self.page.read.cells)
            self._decider.decide(self.page)


def _set_option(connection: Connection, name: str, value: object) -> None:
    connection.execute(delete(options).filter_by(name=name))
    connection.execute(insert(options).values(name=name, value=value))
