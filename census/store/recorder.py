"""Records what the machine read, in place of any earlier reading, and never at a keyer's cost."""

import hashlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Table, delete, insert, select, update

from census.job import PageJob
from census.results import Cell, Outcome, Page, Placement
from census.scans.sources import Source
from census.settings import Settings
from census.store import schema
from census.store.records import StoredPage
from census.store.rows import load, page_row, placement_of, reading_rows, stored_path
from census.store.schema import pages, readings
from census.store.store import Store

SAME_SHEET_SHARE = 0.4  # of the ages and names, for a changed file to be the same sheet


@dataclass(frozen=True, slots=True)
class Known:
    """Enough about a recorded page to tell whether it is finished."""

    path: Path
    sha256: str
    fingerprint: str
    outcome: Outcome
    same_as: str
    placement: Placement | None


class Recorder:
    def __init__(self, store: Store, settings: Settings) -> None:
        self._store, self._settings = store, settings
        model = settings.load_model()
        self._model = model.version
        with store.database.writing() as connection:
            _put(connection, schema.models, version=model.version, record=model.record)
            for form in settings.forms():
                _put(connection, schema.forms, name=form.name, definition=form.text)
            described = {"model": model.version, "record": asdict(settings)}
            _put(connection, schema.settings, fingerprint=settings.fingerprint, **described)

    def known_pages(self) -> dict[tuple[str, int], Known]:
        with self._store.database.reading() as connection:
            return {
                (row.image, row.page): Known(
                    Path(row.path), row.sha256, row.fingerprint, Outcome(row.outcome), row.same_as,
                    placement_of(row.placement),
                )
                for row in connection.execute(select(pages))
            }  # fmt: skip

    def move(self, image: str, source: Source) -> None:
        """Note where a scan lies now, so that pictures can still be cut from it."""
        where = {"path": stored_path(source.path), "member": source.member}
        with self._store.database.writing() as connection:
            connection.execute(update(pages).filter_by(image=image).values(where))

    def drop_pages_after(self, image: str, count: int) -> list[str]:
        """Forget the pages that a changed file no longer has. Keyed ones stay, with a message."""
        kept, later = [], select(pages.c.id).filter_by(image=image).where(pages.c.page > count)
        with self._store.database.writing() as connection:
            for page in [load(connection, page_id) for page_id in connection.scalars(later)]:
                if connection.scalar(select(schema.keyings.c.id).filter_by(page_id=page.id)):
                    kept.append(
                        f"{image}, page {page.read.page}: gone from the file, but was keyed"
                    )
                    continue
                connection.execute(delete(readings).filter_by(page_id=page.id))
                self._store.decider(connection).decide(page := load(connection, page.id))
                for table in (schema.queue, schema.tallies):
                    connection.execute(delete(table).filter_by(page_id=page.id))
                connection.execute(delete(pages).filter_by(id=page.id))
        return kept

    def record(self, job: PageJob, page: Page, same_as: str = "") -> str:
        """Store a page; or say why that would lose work."""
        identity = hashlib.sha256(f"{page.image} {page.page} {job.sha256}".encode()).hexdigest()
        columns = page_row(job.source, page) | {
            "key": f"p{identity[:12]}",
            "sha256": job.sha256,
            "same_as": same_as,
            "placement": job.placement,
            "model": self._model,
            "fingerprint": self._settings.fingerprint,
        }
        cells = page.cells
        with self._store.database.writing() as connection:
            earlier = select(pages.c.id).filter_by(image=page.image, page=page.page)
            if (page_id := connection.scalar(earlier)) is None:
                page_id = connection.execute(
                    insert(pages).returning(pages.c.id), columns
                ).scalar_one()
            else:
                old = load(connection, page_id)
                if objection := _objection(old, page, job.sha256):
                    return objection
                if old.read.cells or old.entries:
                    columns["key"] = old.key
                cells = cells + _keyed_but_missed(old, page)
                connection.execute(update(pages).filter_by(id=page_id).values(columns))
                connection.execute(delete(readings).filter_by(page_id=page_id))
            if cells:
                connection.execute(insert(readings), reading_rows(page_id, cells))
            self._store.decider(connection).decide(load(connection, page_id, cells))
        return ""


def _put(connection: Connection, table: Table, **values: Any) -> None:
    (key,) = table.primary_key
    changed = connection.execute(update(table).where(key == values[key.name]).values(values))
    if not changed.rowcount:
        connection.execute(insert(table).values(values))


def _keyed_but_missed(old: StoredPage, new: Page) -> list[Cell]:
    """A keyed row stays even if this reading takes it for empty, and a field if it is not asked."""
    rows, fields = {row for row, _ in old.entries}, {field for _, field in old.entries}
    places, new_rows = {(c.row, c.field) for c in new.cells}, {c.row for c in new.cells}
    return [
        cell
        for place, cell in old.cells.items()
        if place not in places
        and (cell.field in fields if cell.row in new_rows else cell.row in rows)
    ]


def _objection(old: StoredPage, new: Page, sha256: str) -> str:
    keyed = not old.entries.keys().isdisjoint(old.cells)
    if old.read.cells and not new.cells and (keyed or new.outcome is Outcome.FAILED):
        return f"{new.cause}; the earlier reading of it is kept"
    if not keyed:
        return ""
    keyed_fields = {field for row, field in old.entries if (row, field) in old.cells}
    if old.read.form != new.form and not keyed_fields <= {cell.field for cell in new.cells}:
        return "a keyed column is not on this form; the earlier reading is kept"
    if old.sha256 == sha256:
        return ""
    before, after = (
        {(c.row, c.field, c.value) for c in page.cells if c.field in ("name", "age")}
        for page in (old.read, new)
    )
    if len(before & after) >= SAME_SHEET_SHARE * len(before):
        return ""
    return "the file now shows another sheet than the one that was keyed; give it a new name"
