"""Records pages and keyed values, and keeps the queue in step with both."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from sqlalchemy import Connection, Row, delete, insert, select, update

from census.errors import UsageError
from census.layout.form import load_form
from census.resources import DATABASE
from census.results import Cell, Outcome, Page, Reading
from census.scans.sources import Source, natural_order
from census.settings import Settings
from census.store.database import Database
from census.store.records import Place, StoredPage
from census.store.schema import keyings, models, pages, queue, readings, targets
from census.store.summary import Summary, summarise
from census.triage.policy import Policy

SAME_SHEET_SHARE = 0.4  # of the ages and names, for a changed file to be the same sheet


@dataclass(frozen=True)
class Known:
    """Enough about a recorded page to tell whether it is finished."""

    path: Path
    sha256: str
    fingerprint: str
    outcome: Outcome


class Store:
    def __init__(self, folder: Path, create: bool = False) -> None:
        if create:
            try:
                folder.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise UsageError(
                    f"{folder}: cannot be the output folder: {error.strerror}."
                ) from error
        elif not (folder / DATABASE).is_file():
            raise UsageError(f"{folder}: not a run's folder: it has no {DATABASE}.")
        self.folder = folder
        self._database = Database(folder / DATABASE)
        self._policies: dict[object, Policy] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._database.close()

    def add_model(self, version: str, record: dict[str, Any]) -> None:
        with self._database.writing() as connection:
            if not connection.scalar(select(models.c.version).filter_by(version=version)):
                connection.execute(insert(models).values(version=version, record=record))

    def model_records(self) -> dict[str, dict[str, Any]]:
        """Of the models whose readings the store holds."""
        with self._database.reading() as connection:
            used = select(models).where(models.c.version.in_(select(pages.c.model)))
            return {row.version: row.record for row in connection.execute(used)}

    def policy(self, model: str) -> Policy:
        with self._database.reading() as connection:
            return self._policy(connection, model)

    def set_targets(self, chosen: Mapping[str, float]) -> None:
        """Change some error targets, and decide every cell afresh if that changes anything."""
        with self._database.writing() as connection:
            if chosen.items() <= _targets(connection).items():
                return
            connection.execute(delete(targets).where(targets.c.field.in_(chosen)))
            connection.execute(
                insert(targets), [{"field": f, "max_error": e} for f, e in chosen.items()]
            )
            for row in connection.execute(select(pages)).all():
                self._requeue(connection, _load(connection, row))

    def summary(self) -> Summary:
        with self._database.reading() as connection:
            return summarise(connection)

    def known_pages(self) -> dict[tuple[str, int], Known]:
        with self._database.reading() as connection:
            return {
                (row.image, row.page): Known(
                    Path(row.path), row.sha256, row.fingerprint, Outcome(row.outcome)
                )
                for row in connection.execute(select(pages))
            }

    def move(self, source: Source) -> None:
        """Note where a scan lies now, so that snippets can still be cut from it."""
        with self._database.writing() as connection:
            connection.execute(
                update(pages).filter_by(image=source.image).values(path=_stored(source.path))
            )

    def record(
        self, source: Source, sha256: str, page: Page, settings: Settings, model: str
    ) -> str:
        """Store a page in place of any earlier reading of it; or say why that would lose work."""
        columns = {
            "path": _stored(source.path),
            "member": source.member,
            "sha256": sha256,
            "lexicon_state": settings.state,
            "model": model,
            "fingerprint": settings.fingerprint,
            **{name: getattr(page, name) for name in ("outcome", "cause", "year", "side", "turns")},
        }
        where = {"image": page.image, "page": page.page}
        with self._database.writing() as connection:
            if row := connection.execute(select(pages).filter_by(**where)).first():
                old = _load(connection, row)
                if objection := _objection(old, page, sha256):
                    return objection
                # A row that was keyed stays, even if this reading takes it for empty.
                kept = {row for row, _ in old.keyed} - {cell.row for cell in page.cells}
                page = replace(
                    page, cells=page.cells + [c for c in old.read.cells if c.row in kept]
                )
                connection.execute(update(pages).filter_by(id=old.id).values(columns))
                connection.execute(delete(readings).filter_by(page_id=old.id))
            else:
                key = hashlib.sha256(f"{page.image} {page.page} {sha256}".encode()).hexdigest()
                connection.execute(insert(pages).values(key=f"p{key[:12]}", **where, **columns))
            row = connection.execute(select(pages).filter_by(**where)).one()
            if page.cells:
                connection.execute(insert(readings), [_reading_row(row.id, c) for c in page.cells])
            self._requeue(connection, _load(connection, row))
        return ""

    def pages(self, queued_only: bool = False) -> Iterator[StoredPage]:
        """In the order of their names, one at a time, all as of one moment."""
        query = (
            select(pages).where(pages.c.id.in_(select(queue.c.page_id)))
            if queued_only
            else select(pages)
        )
        with self._database.reading() as connection:
            rows = connection.execute(query).all()
            for row in sorted(rows, key=lambda row: (natural_order(row.image), row.page)):
                yield _load(connection, row)

    def page(self, key: str) -> StoredPage | None:
        with self._database.reading() as connection:
            row = connection.execute(select(pages).filter_by(key=key)).first()
            return _load(connection, row) if row else None

    def key(self, page_id: int, values: Mapping[Place, str], keyer: str) -> None:
        entry = {"page_id": page_id, "keyer": keyer, "keyed_at": datetime.now(UTC)}
        entries = [entry | {"row": r, "field": f, "value": v} for (r, f), v in values.items()]
        with self._database.writing() as connection:
            connection.execute(insert(keyings), entries)
            row = connection.execute(select(pages).filter_by(id=page_id)).one()
            self._requeue(connection, _load(connection, row))

    def _policy(self, connection: Connection, model: str) -> Policy:
        chosen = _targets(connection)
        if (key := (model, *chosen.items())) not in self._policies:
            record = connection.execute(
                select(models.c.record).filter_by(version=model)
            ).scalar_one()
            self._policies[key] = Policy.of(load_form(record["year"]), record, chosen)
        return self._policies[key]

    def _requeue(self, connection: Connection, page: StoredPage) -> None:
        waiting = page.waiting(self._policy(connection, page.model))
        connection.execute(delete(queue).filter_by(page_id=page.id))
        if waiting:
            entries = [
                {"page_id": page.id, "row": row, "field": field, "reason": reason}
                for (row, field), reason in waiting.items()
            ]
            connection.execute(insert(queue), entries)


def _stored(path: Path) -> str:
    return os.fsencode(path).decode(errors="replace")


def _targets(connection: Connection) -> dict[str, float]:
    return {row.field: row.max_error for row in connection.execute(select(targets))}


def _objection(old: StoredPage, new: Page, sha256: str) -> str:
    keyed = any(row for row, _ in old.keyed)
    if old.read.cells and not new.cells and (keyed or new.outcome is Outcome.FAILED):
        return f"{new.cause}; the earlier reading of it is kept"
    if old.sha256 == sha256 or not keyed:
        return ""
    before, after = (
        {(c.row, c.field, c.value) for c in page.cells if c.field in ("name", "age")}
        for page in (old.read, new)
    )
    if len(before & after) >= SAME_SHEET_SHARE * len(before):
        return ""
    return "the file now shows another sheet than the one that was keyed; give it a new name"


def _reading_row(page_id: int, cell: Cell) -> dict[str, object]:
    return {
        "page_id": page_id,
        "row": cell.row,
        "field": cell.field,
        "line": cell.line,
        **dict(zip(("left", "top", "right", "bottom"), cell.box, strict=True)),
        "ranked": [(r.value, r.probability, r.parts) for r in cell.readings],
        "confidence": cell.confidence,
        "doubt": cell.doubt,
    }


def _load(connection: Connection, page: Row[Any]) -> StoredPage:
    stored = connection.execute(select(readings).filter_by(page_id=page.id)).all()
    cells = [
        Cell(row, line, field, tuple(box), tuple(Reading(*r) for r in ranked), confidence, doubt)
        for _, row, field, line, *box, ranked, confidence, doubt in stored
    ]
    if cells:
        fields = load_form(page.year).fields
        cells.sort(key=lambda cell: (cell.row, fields[cell.field].column))
    entries = connection.execute(select(keyings).filter_by(page_id=page.id).order_by(keyings.c.id))
    waiting = connection.execute(select(queue).filter_by(page_id=page.id))
    return StoredPage(
        page.id,
        page.key,
        Source(Path(page.path), page.image, page.member),
        page.sha256,
        page.model,
        Page(
            page.image,
            page.page,
            Outcome(page.outcome),
            page.cause,
            page.year,
            page.side,
            page.turns,
            cells,
        ),
        {(entry.row, entry.field): entry.value for entry in entries},
        {(row, field): reason for _, row, field, reason in waiting},
    )
