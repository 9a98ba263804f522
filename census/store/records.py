"""A page as the store holds it: the machine's readings, the queue and what was keyed."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from census.kinds import HEADING_FIELDS, HEADING_ROW, WHOLE_PAGE
from census.layout.form import Form
from census.results import Cell, Outcome, Page, Placement, Status
from census.scans.sources import Source

Place = tuple[int, str]  # row and field
UNREADABLE = "?"
NOT_A_PERSON = "[not a person]"
NOT_A_SCHEDULE = "[not a schedule]"
PAGE_PLACE: Place = (HEADING_ROW, WHOLE_PAGE)
# A page that is taken for another form may still be a spoiled schedule.
QUEUED_OUTCOMES = (Outcome.NEEDS_A_PERSON, Outcome.NOT_THIS_FORM)
AUDIT = "audit"
ARBITRATION = "the keyer and the machine disagree"


class Keyed(NamedTuple):
    value: str
    unsure: bool = False


class Entry(NamedTuple):
    id: int
    value: str
    unsure: bool
    blind: bool  # keyed without sight of the machine's reading
    audit: bool  # the cell is in the audit's sample
    keyer: str


class Task(NamedTuple):
    reason: str  # AUDIT for a cell that stands accepted meanwhile
    blind: bool
    rank: int  # lowest first


@dataclass
class StoredPage:
    id: int
    key: str
    source: Source
    sha256: str
    model: str
    fingerprint: str
    read: Page
    form: Form | None
    same_as: str = ""
    placement: Placement | None = None
    entries: dict[Place, Entry] = field(default_factory=dict)  # the one that counts, by cell
    tasks: dict[Place, Task] = field(default_factory=dict)
    district: str | None = None
    position: int | None = None

    def cell_id(self, place: Place) -> str:
        return f"{self.key}-{place[0]}-{place[1]}"

    @cached_property
    def cells(self) -> dict[Place, Cell]:
        return {(cell.row, cell.field): cell for cell in self.read.cells}

    def keyed(self, place: Place) -> Entry | None:
        """An entry that awaits arbitration does not count yet."""
        return None if place in self.tasks else self.entries.get(place)

    def rows(self) -> Iterator[list[Cell]]:
        """The cells of each row that holds a person, or may."""
        for row, cells in groupby(self.read.cells, key=lambda cell: cell.row):
            name = self.keyed((row, "name"))
            if row != HEADING_ROW and not (name and name.value == NOT_A_PERSON):
                yield list(cells)

    def heading(self) -> list[Cell]:
        places = ((HEADING_ROW, name) for name in HEADING_FIELDS)
        return [self.cells[place] for place in places if place in self.cells]

    def heading_and_rows(self) -> list[Cell]:
        return [*self.heading(), *(cell for row in self.rows() for cell in row)]

    def settle(self, cell: Cell) -> tuple[Status, str]:
        """A cell's status, and its value: what was keyed, or else the best reading."""
        if task := self.tasks.get(place := (cell.row, cell.field)):
            return Status.AUTO if task.reason == AUDIT else Status.QUEUED, cell.value
        entry = self.entries.get(place)
        return (Status.KEYED, entry.value) if entry else (Status.AUTO, cell.value)

    def outcome(self) -> tuple[Outcome, str]:
        """With its cause. A keyer has the last word on a page that was not read."""
        if self.read.outcome in QUEUED_OUTCOMES and (entry := self.keyed(PAGE_PLACE)):
            return Outcome.NOT_THIS_FORM if entry.value else Outcome.BLANK, "a keyer says so"
        return self.read.outcome, self.read.cause
