"""A page as the store holds it: the machine's readings, the queue and what was keyed."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from census.results import Cell, Outcome, Page, Status
from census.scans.sources import Source
from census.store.schema import SHEET
from census.triage.policy import Policy

Place = tuple[int, str]  # row and field
UNREADABLE = "?"
NOT_A_PERSON = "[not a person]"
WHOLE_SHEET: Place = (0, SHEET)
# A page that is taken for another form may still be a spoiled schedule.
QUEUED_OUTCOMES = (Outcome.NEEDS_A_PERSON, Outcome.NOT_THIS_FORM)


@dataclass(frozen=True)
class StoredPage:
    id: int
    key: str
    source: Source
    sha256: str
    model: str
    read: Page
    keyed: dict[Place, str]
    queued: dict[Place, str]  # the reasons

    def cell_id(self, place: Place) -> str:
        return f"{self.key}-{place[0]}-{place[1]}"

    def rows(self) -> Iterator[list[Cell]]:
        """The cells of each row that holds a person, or may."""
        for row, cells in groupby(self.read.cells, key=lambda cell: cell.row):
            if self.keyed.get((row, "name")) != NOT_A_PERSON:
                yield list(cells)

    def status(self, cell: Cell) -> Status:
        if (place := (cell.row, cell.field)) in self.keyed:
            return Status.KEYED
        return Status.QUEUED if place in self.queued else Status.AUTO

    def value(self, cell: Cell) -> str:
        return self.keyed.get((cell.row, cell.field), cell.value)

    def waiting(self, policy: Policy) -> dict[Place, str]:
        """What belongs in the queue under a policy, and why."""
        reasons = {
            (cell.row, cell.field): policy.reason_to_queue(cell, first_row=index == 0)
            for index, row in enumerate(self.rows())
            for cell in row
        }
        if self.read.outcome in QUEUED_OUTCOMES:
            reasons[WHOLE_SHEET] = self.read.cause
        return {place: why for place, why in reasons.items() if why and place not in self.keyed}
