"""A run's keyed pages as labelled cells: most to learn from, and some held back."""

import logging
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from census.alphabet import encode, fold
from census.errors import UnreadableScanError
from census.layout.cells import InkMap, quad_of
from census.layout.grid import Grid
from census.layout.upright import RefusedPageError
from census.lexicon.tables import HOME_MAKER, vocabulary
from census.page import locate
from census.reading.alignment import align
from census.reading.column_reader import ColumnReader
from census.reading.heading import read_heading
from census.reading.model import Model
from census.reading.table import read_table
from census.results import Status
from census.scans.decode import load_page
from census.settings import Settings
from census.store.records import UNREADABLE, Place, StoredPage
from census.store.store import Store
from census.training.calibrate import Trial, trials_of
from census.training.real_cells import RealCell
from census.truth import Sheet, Spellings

log = logging.getLogger(__name__)
MOST_SHEETS = 300  # those with most keyed; each takes about 8 MB
HELD_BACK_ONE_IN = 4
SURE_ENOUGH = 0.97  # for an accepted cell to stand as a label
POOREST_FIT = -4.0  # for each symbol; a worse one is a slip of the keyer's, or is not on the paper


@dataclass(frozen=True)
class KeyedSheet:
    name: str
    settings: Settings
    grid: Grid
    ink: InkMap
    labels: dict[Place, str]
    held_back: dict[int, dict[str, str]]  # keyed values by row and field

    def cells_to_learn(self, model: Model) -> Iterator[RealCell]:
        sheet = Sheet(Path(self.name), self.grid.form.year, self.settings.state, self.name)
        for (row, name), value in self.labels.items():
            field = self.grid.form.fields[name]
            quad = (
                quad_of(self.grid.corners, row - 1, field.column)
                if row
                else self.grid.heading[name]
            )
            cell = RealCell(sheet, self.ink, quad, row, name, value)
            if spelt := _as_written(cell, field.kind.words, model):
                yield spelt

    def trials(self, model: Model) -> Iterator[Trial]:
        if not self.held_back:
            return
        form, lexicon = self.grid.form, self.settings.lexicon
        reader = ColumnReader(model, self.settings.state, Path(lexicon) if lexicon else None)
        rows = [
            read_heading(reader, form, self.ink, self.grid.heading),
            *read_table(reader, self.ink, self.grid.corners, self.settings.columns(form)),
        ]
        yield from trials_of(
            self.name, form, rows, self.ink.row_pixels, self.held_back, Spellings()
        )


def keyed_sheets(store: Store) -> list[KeyedSheet]:
    counts = Counter(
        {page.key: len(page.entries) for page in store.pages(keyed=True) if page.read.cells}
    )
    sheets = []
    for page in filter(None, (store.page(key) for key, _ in counts.most_common(MOST_SHEETS))):
        try:
            sheets.append(_keyed_sheet(page, store.settings(page.fingerprint)))
        except (UnreadableScanError, RefusedPageError) as error:
            log.warning("%s: passed over: %s", page.source.path, error)
    return sheets


def _keyed_sheet(page: StoredPage, settings: Settings) -> KeyedSheet:
    page.source.check_unchanged(page.sha256)
    settings = settings.fingerprinted()
    upright = locate(load_page(page.source, page.read.page), settings, page.placement)
    labels: dict[Place, str] = {}
    held_back: dict[int, dict[str, str]] = {}
    first_row = next(page.rows(), [])
    for cell in page.heading_and_rows():
        (status, value), place = page.settle(cell), (cell.row, cell.field)
        keyed = status is Status.KEYED and value != UNREADABLE and not page.entries[place].unsure
        # A keyer may type a surname from the sheet before where the paper has a stroke.
        if cell.field == "name" and cell in first_row and "surname" not in cell.readings[0].parts:
            continue
        if zlib.crc32(f"{page.key} {cell.row}".encode()) % HELD_BACK_ONE_IN == 0:
            if keyed:
                held_back.setdefault(cell.row, {})[cell.field] = value
        elif keyed or (status is Status.AUTO and cell.confidence >= SURE_ENOUGH):
            labels[place] = value
    ink = InkMap.of(upright.grey, upright.grid.corners)
    return KeyedSheet(Path(page.read.image).stem, settings, upright.grid, ink, labels, held_back)


def _as_written(cell: RealCell, words: str, model: Model) -> RealCell | None:
    """Values are stored in their standard spelling, so find the form that fits the ink best."""
    texts = [
        cell.label,
        *(v for t in vocabulary(words) if t.standard == cell.label for v in t.variants),
    ]
    if cell.label and cell.field in ("relation", "name"):
        texts += [f"{text}-{HOME_MAKER.upper()}" for text in texts]
    if not fold(cell.label):
        return cell
    frames = model.run(model.readers[-1], cell.cut()[None])[0][0]
    options = [replace(cell, label=text) for text in texts]
    scores = [align(frames, encode(option.symbols))[1] for option in options]
    best = options[int(np.argmax(scores))]
    return best if max(scores) > POOREST_FIT * (len(best.symbols) + 2) else None
