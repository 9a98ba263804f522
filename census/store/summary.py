"""How far a run has got: pages by outcome, cells by status, keying left."""

from collections import Counter
from dataclasses import dataclass, field

from sqlalchemy import Connection, FromClause, func, select, tuple_

from census.layout.form import load_form
from census.results import Outcome, Status
from census.store.records import NOT_A_PERSON
from census.store.schema import SHEET, keyings, pages, queue, readings


@dataclass
class Summary:
    pages: Counter[Outcome]
    cells: dict[str, Counter[Status]]
    sheets_to_check: int
    failures: list[str] = field(default_factory=list)  # the files that this call could not read

    @property
    def people(self) -> int:
        return self.cells.get("name", Counter()).total()

    @property
    def cells_to_key(self) -> int:
        return sum(counts[Status.QUEUED] for counts in self.cells.values())


def summarise(connection: Connection) -> Summary:
    places = (keyings.c.page_id, keyings.c.row, keyings.c.field)
    newest = select(func.max(keyings.c.id)).group_by(*places)
    latest = select(keyings).where(keyings.c.id.in_(newest)).cte()
    notes = select(latest.c.page_id, latest.c.row).where(latest.c.value == NOT_A_PERSON)

    def by_field(table: FromClause) -> Counter[str]:
        # Subtracting the few notes is much quicker than testing every row against them.
        every = select(table.c.field, func.count()).group_by(table.c.field)
        in_notes = every.where(tuple_(table.c.page_id, table.c.row).in_(notes))
        whole, excluded = (Counter(dict(connection.execute(q).all())) for q in (every, in_notes))
        return whole - excluded

    read, queued, keyed = by_field(readings), by_field(queue), by_field(latest)
    cells = {
        name: Counter(
            {
                Status.AUTO: read[name] - queued[name] - keyed[name],
                Status.QUEUED: queued[name],
                Status.KEYED: keyed[name],
            }
        )
        for name in load_form().fields
        if read[name]
    }
    outcomes = Counter(map(Outcome, connection.scalars(select(pages.c.outcome))))
    return Summary(outcomes, cells, queued[SHEET])
