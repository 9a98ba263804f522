"""How far a run has got: pages by outcome, cells by status, keying left."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from census.results import Outcome, Status
from census.store.records import WHOLE_SHEET, StoredPage


@dataclass
class Summary:
    pages: Counter[Outcome] = field(default_factory=Counter)
    cells: dict[str, Counter[Status]] = field(default_factory=lambda: defaultdict(Counter))
    people: int = 0
    sheets_to_check: int = 0
    failures: list[str] = field(default_factory=list)  # the files that this call could not read

    @property
    def cells_to_key(self) -> int:
        return sum(counts[Status.QUEUED] for counts in self.cells.values())

    def add(self, page: StoredPage) -> None:
        self.pages[page.read.outcome] += 1
        self.sheets_to_check += WHOLE_SHEET in page.queued
        for row in page.rows():
            self.people += 1
            for cell in row:
                self.cells[cell.field][page.status(cell)] += 1
