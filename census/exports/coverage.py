"""Who still waits for a keyer. Accepted cells are not a random sample of people."""

import heapq
from collections import defaultdict
from dataclasses import dataclass

from census.lexicon.tables import countries, states
from census.results import Status
from census.store.records import StoredPage

SHEETS_LISTED = 30


@dataclass
class Share:
    people: int = 0
    waiting: int = 0  # people with a cell that waits
    cells: int = 0
    cells_waiting: int = 0

    def add(self, cells: int, waiting: int) -> None:
        self.people += 1
        self.waiting += waiting > 0
        self.cells += cells
        self.cells_waiting += waiting


class Coverage:
    """People are grouped by their keyed values, or else by the best readings."""

    def __init__(self) -> None:
        self.by_race: dict[str, Share] = defaultdict(Share)
        self.by_nativity: dict[str, Share] = defaultdict(Share)
        self._sheets: list[tuple[float, str, Share]] = []
        self._nativity = dict.fromkeys(countries(), "born abroad") | dict.fromkeys(
            ("United States", *(state.name for state in states().values())), "born in the US"
        )

    def add(self, page: StoredPage) -> None:
        sheet = Share()
        for row in page.rows():
            settled = {cell.field: page.settle(cell) for cell in row}
            waiting = sum(status is Status.QUEUED for status, _ in settled.values())
            race, place = (settled[f][1] if f in settled else "" for f in ("race", "birthplace"))
            groups = (
                self.by_race[race or "none"],
                self.by_nativity[self._nativity.get(place, "not known")],
            )
            for share in (sheet, *groups):
                share.add(len(row), waiting)
        if sheet.cells:
            name = page.read.title
            heapq.heappush(self._sheets, (sheet.cells_waiting / sheet.cells, name, sheet))
            if len(self._sheets) > SHEETS_LISTED:
                heapq.heappop(self._sheets)

    @property
    def by_sheet(self) -> dict[str, Share]:
        """Those with most waiting."""
        return {
            name: share
            for _, name, share in sorted(self._sheets, key=lambda s: s[:2], reverse=True)
        }
