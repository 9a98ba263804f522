"""The queue as a CSV file for a spreadsheet, and the keyed values back from it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from census.errors import TableError, UnreadableScanError, UsageError
from census.keying.snippets import Snippets
from census.keying.values import BLANK, keyed_value
from census.layout.form import load_form
from census.resources import SNIPPETS_MARK
from census.spreadsheet import read_rows, table_writer
from census.store.records import QUEUED_OUTCOMES, WHOLE_SHEET, Place, StoredPage
from census.store.store import Store

COLUMNS = (
    "image", "page", "line", "field", "guess", "keyed", "other_guesses", "confidence", "reason",
    "snippet", "cell_id",
)  # fmt: skip
_CELL_ID = re.compile(r"(p[0-9a-f]{12})-([0-9]{1,3})-(\w+)")


@dataclass
class Exchange:
    """What an export or import did."""

    cells: int = 0
    unchanged: int = 0  # keyed the same way before
    problems: list[str] = field(default_factory=list)


class _Entry(NamedTuple):
    line: int
    place: Place
    typed: str


def export_queue(store: Store, path: Path) -> Exchange:
    _refuse_to_overwrite_work(store, path)
    folder = path.with_name(f"{path.stem}-snippets")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / SNIPPETS_MARK).touch()
    result, snippets = Exchange(), Snippets()
    # Excel takes a file for UTF-8 only if it starts with the byte order mark.
    with table_writer(path, COLUMNS, "utf-8-sig") as write:
        for page in store.pages(queued_only=True):
            pictures = _save_snippets(page, snippets, folder, result)
            for place, columns in _waiting(page):
                line = columns | {
                    "image": page.read.image,
                    "page": page.read.page,
                    "field": place[1],
                    "reason": page.queued[place],
                    "snippet": pictures.get(place),
                    "cell_id": page.cell_id(place),
                }
                write(map(line.get, COLUMNS))
            result.cells += len(page.queued)
    return result


def _waiting(page: StoredPage) -> Iterator[tuple[Place, dict[str, object]]]:
    if WHOLE_SHEET in page.queued:
        yield WHOLE_SHEET, {}
    for cell in page.read.cells:
        if (place := (cell.row, cell.field)) in page.queued:
            others = " | ".join(reading.value or BLANK for reading in cell.readings[1:])
            guesses = {"guess": _as_text(cell.value or BLANK), "other_guesses": _as_text(others)}
            yield place, {"line": cell.line, "confidence": cell.confidence, **guesses}


def _as_text(value: str) -> str:
    """A spreadsheet would make a date of 3/12."""
    return f"'{value}" if "/" in value else value


def _save_snippets(
    page: StoredPage, snippets: Snippets, folder: Path, result: Exchange
) -> dict[Place, str]:
    try:
        snippets.open(page)
    except UnreadableScanError as error:
        result.problems.append(f"{page.source.path}: no snippets could be cut: {error}")
        return {}
    boxes = {(cell.row, cell.field): cell.box for cell in page.read.cells}
    (folder / page.key).mkdir(exist_ok=True)
    names = {place: f"{page.key}/{place[0]}-{place[1]}.jpg" for place in page.queued}
    for place, name in names.items():
        picture = snippets.sheet() if place == WHOLE_SHEET else snippets.cell(boxes[place])
        picture.save(folder / name, quality=85)
    return {place: f"{folder.name}/{name}" for place, name in names.items()}


def _refuse_to_overwrite_work(store: Store, path: Path) -> None:
    if not path.exists() or not path.stat().st_size:
        return
    try:
        trial = import_queue(store, path, keyer=None)
    except UsageError as error:
        raise UsageError(
            f"{path}: exists and is not this run's queue. Choose another name."
        ) from error
    if trial.cells or trial.problems:
        raise UsageError(
            f"{path}: holds keyed values that are not in the run. "
            "Import it first, or choose another name."
        )


def import_queue(store: Store, path: Path, keyer: str | None, replace: bool = False) -> Exchange:
    """Store every good value and report each bad one. With no `keyer`, nothing is stored."""
    result = Exchange()
    problems: list[tuple[int, str]] = []
    by_page: dict[str, list[_Entry]] = defaultdict(list)
    for row in read_rows(path, ("cell_id", "keyed")):
        if not row["keyed"]:
            continue
        if match := _CELL_ID.fullmatch(row["cell_id"].lower()):
            by_page[match[1]].append(_Entry(row.line, (int(match[2]), match[3]), row["keyed"]))
        else:
            problems.append((row.line, f"{row['cell_id']!r} is not a cell_id"))
    known = 0
    for key, entries in by_page.items():
        if not (page := store.page(key)):
            problems += [(entry.line, "the cell is not in this run") for entry in entries]
            continue
        known += 1
        values = _checked(page, entries, replace, problems)
        new = {place: value for place, value in values.items() if page.keyed.get(place) != value}
        if new and keyer is not None:
            store.key(page.id, new, keyer)
        result.cells += len(new)
        result.unchanged += len(values) - len(new)
    if by_page and not known:
        raise TableError(f"{path}: none of its cells is in {store.folder}: it is another run's.")
    result.problems = [f"{path}, line {line}: {problem}" for line, problem in sorted(problems)]
    return result


def _checked(
    page: StoredPage, entries: list[_Entry], replace: bool, problems: list[tuple[int, str]]
) -> dict[Place, str]:
    grammars = {(c.row, c.field): load_form().fields[c.field].grammar for c in page.read.cells}
    if page.read.outcome in QUEUED_OUTCOMES:
        grammars[WHOLE_SHEET] = WHOLE_SHEET[1]
    lines: dict[Place, dict[str, int]] = defaultdict(dict)
    for line, place, typed in entries:
        if place not in grammars:
            problems.append((line, "the cell is not in this run"))
            continue
        try:
            value = keyed_value(grammars[place], typed)
            lines[place][value] = line
        except ValueError as error:
            problems.append((line, f"{typed!r}: {error}"))
    values = {}
    for place, line_of in lines.items():
        value, line = next(iter(line_of.items()))
        if len(line_of) > 1:
            problems += [(line, "the file gives this cell two values") for line in line_of.values()]
        elif page.keyed.get(place, value) != value and not replace:
            before = page.keyed[place] or BLANK
            problems.append((line, f"keyed as {before!r} before; --replace takes the new value"))
        else:
            values[place] = value
    return values
