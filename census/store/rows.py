"""Pages to the rows of the tables, and back."""

import os
from functools import cache
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Row, bindparam, select

from census.layout.form import Form, parse_form
from census.results import Cell, Outcome, Page, Placement, Reading
from census.scans.sources import Source
from census.store.records import Entry, Place, StoredPage, Task
from census.store.schema import forms, keyings, pages, queue, readings

# Built once, because building a query costs more than running it.
_PAGE = select(pages, forms.c.definition).outerjoin(forms, pages.c.form == forms.c.name)
_BY_ID = _PAGE.where(pages.c.id == bindparam("id"))
_READINGS, _KEYINGS, _QUEUE = (
    select(table).where(table.c.page_id == bindparam("id")) for table in (readings, keyings, queue)
)
_KEYINGS = _KEYINGS.order_by(keyings.c.id)


def stored_path(path: Path) -> str:
    return os.fsencode(path).decode(errors="replace")


@cache
def form_of(name: str, definition: str) -> Form:
    return parse_form(definition, Path(name), name)


def placement_of(stored: list[Any] | None) -> Placement | None:
    return Placement(stored[0], tuple(map(tuple, stored[1]))) if stored else None


def page_row(source: Source, page: Page) -> dict[str, object]:
    plain = ("image", "page", "cause", "year", "form", "side", "turns")
    return {
        "path": stored_path(source.path),
        "member": source.member,
        "outcome": str(page.outcome),
        "width": page.size[0],
        "height": page.size[1],
        **{name: getattr(page, name) for name in plain},
    }


def reading_rows(page_id: int, cells: list[Cell]) -> list[dict[str, object]]:
    names = readings.c.keys()
    return [
        dict(zip(names, (page_id, row, field, line, *box, ranked, confidence, doubt), strict=True))
        for row, line, field, box, ranked, confidence, doubt in cells
    ]


def load(connection: Connection, page_id: int, cells: list[Cell] | None = None) -> StoredPage:
    """`cells` saves reading back those that have just been written."""
    which = {"id": page_id}
    page = connection.execute(_BY_ID, which).one()
    form = form_of(page.form, page.definition) if page.form else None
    if cells is None:
        cells = [
            Cell(
                row, line, field, (x0, y0, x1, y1), tuple(map(Reading._make, ranked)), chance, doubt
            )
            for _, row, field, line, x0, y0, x1, y1, ranked, chance, doubt in connection.execute(
                _READINGS, which
            ).all()
        ]
    if form:
        order = {name: field.column for name, field in form.fields.items()}
        cells = sorted(cells, key=lambda cell: (cell.row, order.get(cell.field, 0)))
    read = Page(
        page.image, page.page, Outcome(page.outcome), page.cause, page.year, page.form, page.side,
        (page.width, page.height), page.turns, cells,
    )  # fmt: skip
    waiting = connection.execute(_QUEUE, which).all()
    return StoredPage(
        page.id, page.key, Source(Path(page.path), page.image, page.member), page.sha256,
        page.model, page.fingerprint, read, form, page.same_as, placement_of(page.placement),
        _entries(list(connection.execute(_KEYINGS, which))),
        {(row, field): Task(*task) for _, row, field, *task in waiting},
        page.district, page.position,
    )  # fmt: skip


def _entries(log: list[Row[Any]]) -> dict[Place, Entry]:
    undone = {entry.undoes for entry in log}
    return {
        (entry.row, entry.field): Entry._make(getattr(entry, name) for name in Entry._fields)
        for entry in log
        if entry.undoes is None and entry.id not in undone
    }
