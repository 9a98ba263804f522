"""Finds the sheets that are missing from a district's sequence, or are in it twice."""

import json
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from census.store.records import StoredPage


class Gap(NamedTuple):
    district: str
    missing: list[str]
    repeated: list[str]


class _Sheet(NamedTuple):
    position: int
    full: bool  # its last line is used


class Sequences:
    def __init__(self) -> None:
        self.unplaced = 0  # sheets whose heading waits or is unreadable
        self._districts: dict[str, list[_Sheet]] = defaultdict(list)
        self._sides: dict[str, list[str]] = {}

    def add(self, page: StoredPage) -> None:
        if page.district is None or page.position is None or not page.form:
            self.unplaced += bool(page.heading())
            return
        full = page.read.cells[-1].row == page.form.rows
        self._districts[page.district].append(_Sheet(page.position, full))
        sides = sorted(page.form.first_lines)
        self._sides[page.district] = sides if len(sides) > 1 else [""]

    def gaps(self) -> Iterator[Gap]:
        for district, sheets in sorted(self._districts.items()):
            sides, missing, repeated = self._sides[district], [], []
            start = _Sheet(len(sides) - 1, True)  # just before sheet 1
            for before, after in pairwise([start, *sorted(sheets)]):
                first, last = before.position + 1, after.position - 1
                if not before.full:  # so its back may rightly be unused
                    first += -first % len(sides)
                if before.position == after.position:
                    repeated.append(_name(after.position, sides))
                elif first <= last:
                    missing.append(" to ".join(_name(at, sides) for at in sorted({first, last})))
            if missing or repeated:
                *place, number = json.loads(district)
                yield Gap(
                    ", ".join(map(str, [*filter(None, place), f"ED {number}"])), missing, repeated
                )


def _name(position: int, sides: list[str]) -> str:
    number, side = divmod(position, len(sides))
    return f"{number}{sides[side]}"
