"""The names by which keyers' files and pages refer to cells."""

import re

from census.kinds import Kind
from census.store.records import PAGE_PLACE, QUEUED_OUTCOMES, Place, StoredPage

_CELL_ID = re.compile(r"(p[0-9a-f]{12})-([0-9]{1,3})-([a-z0-9_]+)")


def split_cell_id(cell_id: str) -> tuple[str, Place]:
    """The page's key, and the place on it."""
    if not (match := _CELL_ID.fullmatch(cell_id.lower())):
        raise ValueError(f"{cell_id!r} is not a cell_id")
    return match[1], (int(match[2]), match[3])


def kind_at(page: StoredPage, place: Place) -> Kind | None:
    """None for a whole page. Raises ValueError where nothing can be keyed."""
    if place == PAGE_PLACE and page.read.outcome in QUEUED_OUTCOMES:
        return None
    if not page.form or place not in page.cells or place[1] not in page.form.fields:
        raise ValueError("the cell is not in this run")
    return page.form.fields[place[1]].kind
