"""Reads one page. Every way of running the product comes through here, and no database does."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from census.errors import UnreadableScanError
from census.layout.cells import InkMap, quad_of
from census.layout.form import Form, load_form
from census.layout.upright import RefusedPageError, UprightPage, register
from census.reading.cell_reader import CellReader, Evidence
from census.reading.decoder import probabilities
from census.reading.model import Model
from census.reading.rows import PERSONAL_FIELDS, RowKind, kinds_of
from census.results import Cell, Outcome, Page, Reading
from census.scans.decode import load_page
from census.scans.sources import Source
from census.settings import Settings
from census.triage.calibration import Calibration, calibrations_of
from census.triage.doubts import doubt_of
from census.triage.signals import signals_of

READINGS_KEPT = 5
LEAST_PROBABILITY_KEPT = 0.002
ROW_DOUBTS = {
    RowKind.UNCERTAIN: "the row may be a note, not a person",
    RowKind.FADED: "the row's ink is faded",
}


def read_page(source: Source, number: int, settings: Settings) -> Page:
    form = load_form(settings.year)
    try:
        scan = load_page(source, number)
        upright = register(form, scan.grey)
    except UnreadableScanError as error:
        return Page(source.image, number, Outcome.FAILED, str(error))
    except RefusedPageError as refusal:
        return Page(source.image, number, refusal.outcome, str(refusal))
    cells = list(_read_cells(form, upright, scan.reduction, settings))
    outcome, cause = Outcome.READ, ""
    if not cells:
        outcome, cause = Outcome.NEEDS_A_PERSON, "no entries were seen: it is unused or faded"
    return Page(
        source.image, number, outcome, cause, form.year, upright.grid.side, upright.turns, cells
    )


@lru_cache(maxsize=2)
def _reader(settings: Settings) -> tuple[CellReader, dict[str, Calibration]]:
    model = Model(settings.model)
    reader = CellReader(load_form(settings.year), model, settings.state, settings.lexicon)
    return reader, calibrations_of(model.record)


def _read_cells(
    form: Form, upright: UprightPage, reduction: float, settings: Settings
) -> Iterator[Cell]:
    reader, calibrations = _reader(settings)
    grid = upright.grid
    columns = {name: field.column for name, field in form.fields.items()}
    ink = InkMap.of(upright.grey, grid.corners)
    rows = reader.read(ink, grid.corners, columns)
    telling = {name: columns[name] for name in ("name", *PERSONAL_FIELDS)}
    kinds = kinds_of(
        rows, lambda start, stop: reader.read(ink.darker(), grid.corners[start : stop + 1], telling)
    )
    on_scan = (upright.to_scan(grid.corners) + 0.5) * reduction - 0.5
    for index, (row, kind, signals) in enumerate(zip(rows, kinds, signals_of(rows), strict=True)):
        misplaced = {name: grid.doubt(index, column) for name, column in columns.items()}
        if kind is RowKind.NOBODY and not misplaced["name"]:
            continue
        for name, field in form.fields.items():
            calibration = calibrations.get(field.grammar)
            yield Cell(
                index + 1,
                form.first_lines[grid.side] + index,
                name,
                _box(quad_of(on_scan, index, field.column)),
                _readings(row[name]),
                calibration.confidence(signals[name]) if calibration and name in signals else 0,
                misplaced[name] or ROW_DOUBTS.get(kind) or doubt_of(name, row),
            )


def _box(quad: np.ndarray) -> tuple[int, int, int, int]:
    """Through the middle of each side, which on a skewed scan fits better than around them."""
    (x0, x1, x2, x3), (y0, y1, y2, y3) = map(sorted, quad.T.tolist())
    return round((x0 + x1) / 2), round((y0 + y1) / 2), round((x2 + x3) / 2), round((y2 + y3) / 2)


def _readings(cell: Evidence) -> tuple[Reading, ...]:
    ranked = zip(cell.candidates[:READINGS_KEPT], probabilities(cell.candidates), strict=False)
    return tuple(
        Reading(candidate.value, round(chance, 4), candidate.parts)
        for candidate, chance in ranked
        if chance >= LEAST_PROBABILITY_KEPT
    )
