"""The queue as a CSV file for a spreadsheet, with a picture of each cell."""

import re
from pathlib import Path

from census.errors import UnreadableScanError, UsageError
from census.keying.pictures import Pictures
from census.keying.queue_import import ARBITRATION_MARK, Exchange, import_queue
from census.keying.values import BLANK
from census.resources import SNIPPETS_MARK
from census.spreadsheet import table_writer
from census.store.records import ARBITRATION, PAGE_PLACE, Place, StoredPage
from census.store.store import Store

COLUMNS = (
    "image", "page", "line", "field", "guess", "keyed", "other_guesses", "confidence", "reason",
    "snippet", "cell_id", "run",
)  # fmt: skip
ROW_PIXELS = 48
_MISTAKEN_FOR_A_NUMBER = re.compile(r"[0-9].*[-/.].*|0[0-9]+|[0-9]+E[0-9]+")


def export_queue(store: Store, path: Path) -> Exchange:
    _refuse_to_overwrite_work(store, path)
    folder = path.with_name(f"{path.stem}-snippets")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / SNIPPETS_MARK).touch()
    result, run = Exchange(), store.identity()
    # Excel takes a file for UTF-8 only if it starts with the byte order mark.
    with table_writer(path, COLUMNS, "utf-8-sig") as write:
        for page in store.pages(queued=True):
            places = [place for place in (PAGE_PLACE, *page.cells) if place in page.tasks]
            snippets = _save_snippets(page, places, folder, result)
            for place in places:
                line = _line(page, place) | {"snippet": snippets.get(place), "run": run}
                write(map(line.get, COLUMNS))
            result.cells += len(places)
    return result


def _line(page: StoredPage, place: Place) -> dict[str, object]:
    task, cell = page.tasks[place], page.cells.get(place)
    disputed = task.reason == ARBITRATION
    line: dict[str, object] = {
        "image": page.read.image,
        "page": page.read.page,
        "line": cell.line or None if cell else None,
        "field": place[1],
        "reason": task.reason,
        "cell_id": page.cell_id(place) + ARBITRATION_MARK * disputed,
    }
    if cell and not task.blind:
        others = [page.entries[place].value] if disputed else [r.value for r in cell.readings[1:]]
        line["guess"], line["confidence"] = _as_text(cell.value or BLANK), cell.confidence
        line["other_guesses"] = _as_text(" | ".join(other or BLANK for other in others))
    return line


def _as_text(value: str) -> str:
    """A spreadsheet would make a date of 3/12 or 1-5, and drop the zero of 05."""
    return f"'{value}" if _MISTAKEN_FOR_A_NUMBER.fullmatch(value) else value


def _save_snippets(
    page: StoredPage, places: list[Place], folder: Path, result: Exchange
) -> dict[Place, str]:
    try:
        pictures = Pictures(page)
    except UnreadableScanError as error:
        result.problems.append(f"{page.source.path}: no snippets could be cut: {error}")
        return {}
    (folder / page.key).mkdir(exist_ok=True)
    names = {place: f"{page.key}/{place[0]}-{place[1]}.jpg" for place in places}
    for place, name in names.items():
        cell = page.cells.get(place)
        picture = pictures.cell(cell.box, ROW_PIXELS, (0.8, 0.8)) if cell else pictures.sheet()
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
