"""Hands out the queue's next cells, each to one keyer at a time."""

import operator
import time
from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import Connection, delete, insert, select

from census.store.schema import leases, queue

LEASE_SECONDS = 300.0
CELLS_AHEAD = 6  # a keyer holds a few, so that their pictures can load early
BY_SHEET = "by sheet"
ANY_FIELD = "any field"

Spot = tuple[int, int, str]  # page id, row and field
_SPOT = (queue.c.page_id, queue.c.row, queue.c.field)


def lease(
    connection: Connection, holder: str, work: str, held: Sequence[Spot], skipped: Collection[Spot]
) -> list[Spot]:
    """Renew those of `held` that still wait and are free, and add more. `work` may be a field."""
    now = time.time()
    connection.execute(delete(leases).where((leases.c.holder == holder) | (leases.c.until < now)))
    taken = select(leases).where(*(leases.c[column.name] == column for column in _SPOT))
    free = select(*_SPOT).where(~taken.exists())
    spots = [
        spot
        for spot in list(dict.fromkeys(held))[:CELLS_AHEAD]
        if connection.execute(free.where(*map(operator.eq, _SPOT, spot))).first()
    ]
    for query in _queries(free, work, spots):
        if len(spots) < CELLS_AHEAD:
            found = connection.execute(query.limit(2 * CELLS_AHEAD + len(skipped)))
            spots += [spot for row in found if (spot := (row[0], row[1], row[2])) not in skipped]
            spots = list(dict.fromkeys(spots))
    if spots := spots[:CELLS_AHEAD]:
        names = leases.c.keys()
        rows = [
            dict(zip(names, (*spot, holder, now + LEASE_SECONDS), strict=True)) for spot in spots
        ]
        connection.execute(insert(leases), rows)
    return spots


def _queries(free: Any, work: str, held: list[Spot]) -> list[Any]:
    if work != BY_SHEET:
        query = free if work == ANY_FIELD else free.where(queue.c.field == work)
        return [query.order_by(queue.c.rank, *_SPOT)]
    # First the sheet in hand, then one that nobody is on, then any.
    by_sheet = free.order_by(queue.c.page_id, queue.c.rank, queue.c.row, queue.c.field)
    in_hand = [by_sheet.where(queue.c.page_id == held[-1][0])] if held else []
    return [*in_hand, by_sheet.where(queue.c.page_id.not_in(select(leases.c.page_id))), by_sheet]
