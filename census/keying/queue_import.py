"""Takes keyed values back from the queue's CSV file."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from census.errors import TableError
from census.keying.cell_ids import kind_at, split_cell_id
from census.keying.values import BLANK, keyed_value
from census.spreadsheet import BadLines, read_rows
from census.store.records import Keyed, Place, StoredPage
from census.store.store import Store

# An arbiter's line has its own id, so that importing the keyer's file again decides nothing.
ARBITRATION_MARK = "-arbitration"


@dataclass
class Exchange:
    """What an export or import did."""

    cells: int = 0
    unchanged: int = 0  # keyed the same way before
    problems: list[str] = field(default_factory=list)


class _Line(NamedTuple):
    page: str
    number: int
    row: int
    field: str
    typed: str
    arbitrates: bool


def import_queue(store: Store, path: Path, keyer: str | None, replace: bool = False) -> Exchange:
    """Store every good value and report each bad one. With no `keyer`, nothing is stored."""
    result, known, unknown = Exchange(), 0, 0
    bad = BadLines()
    for key, lines in _by_page(_lines(path, store.identity(), bad)):
        with store.keying(key, keyer or "") as keying:
            if not keying:
                for line in lines:
                    bad(path, line.number, "the cell is not in this run")
                unknown += 1
                continue
            new, unchanged = _checked(keying.page, lines, replace, path, bad)
            if keyer is not None:
                keying.enter(new)
        known, result.cells = known + 1, result.cells + len(new)
        result.unchanged += unchanged
    if unknown and not known:
        raise TableError(f"{path}: none of its cells is in {store.folder}: it is another run's.")
    result.problems = bad.messages()
    return result


def _lines(path: Path, run: str, bad: BadLines) -> Iterator[_Line]:
    for row in read_rows(path, ("cell_id", "keyed"), bad):
        if row.get("run", "").lower() not in ("", run):
            raise TableError(
                f"{path}, line {row.line}: it is another run's queue. If that run read the same "
                "scans and you want its values here, delete the column `run`."
            )
        if row["keyed"]:
            cell_id = row["cell_id"].lower().removesuffix(ARBITRATION_MARK)
            try:
                key, place = split_cell_id(cell_id)
            except ValueError as error:
                bad(path, row.line, str(error))
            else:
                yield _Line(key, row.line, *place, row["keyed"], len(cell_id) < len(row["cell_id"]))


def _by_page(lines: Iterator[_Line]) -> Iterator[tuple[str, list[_Line]]]:
    """Keyers sort the file as they please. A scratch database regroups it in little memory."""
    with closing(sqlite3.connect("")) as scratch:
        scratch.execute("CREATE TABLE lines (page, number, row, field, typed, arbitrates)")
        scratch.executemany("INSERT INTO lines VALUES (?, ?, ?, ?, ?, ?)", lines)
        ordered = map(_Line._make, scratch.execute("SELECT * FROM lines ORDER BY page, number"))
        for key, own in groupby(ordered, key=lambda line: line.page):
            yield key, list(own)


def _checked(
    page: StoredPage, lines: list[_Line], replace: bool, path: Path, bad: BadLines
) -> tuple[dict[Place, Keyed], int]:
    """The values to store, and how many others are there already."""
    given: dict[Place, dict[Keyed, _Line]] = defaultdict(dict)
    for line in lines:
        try:
            place = (line.row, line.field)
            value = keyed_value(kind_at(page, place), line.typed)
            given[place][value] = line
        except ValueError as error:
            bad(path, line.number, f"{line.typed!r}: {error}")
    new, unchanged = {}, 0
    for place, line_of in given.items():
        (value, line), *others = line_of.items()
        before = None if line.arbitrates and place in page.tasks else page.entries.get(place)
        if others:
            for rival in line_of.values():
                bad(path, rival.number, "the file gives this cell two values")
        elif before and value == (before.value, before.unsure):
            unchanged += 1
        elif before and not replace:
            was = before.value or BLANK
            bad(path, line.number, f"keyed as {was!r} before; --replace takes the new value")
        else:
            new[place] = value
    return new, unchanged
