"""Reads one page. Every way of running the product comes through here, and no database does."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from census.errors import UnreadableScanError, UsageError
from census.kinds import HEADING_ROW
from census.layout.cells import InkMap
from census.layout.form import Form
from census.layout.upright import RefusedPageError, UprightPage, register, register_within
from census.lexicon.tables import states
from census.reading.column_reader import ColumnReader
from census.reading.decoder import probabilities
from census.reading.evidence import Evidence
from census.reading.heading import read_heading
from census.reading.rows import PERSONAL_FIELDS, RowKind, kinds_of
from census.reading.table import Row, column_quads, read_table
from census.results import Box, Cell, Outcome, Page, Placement, Reading
from census.scans.decode import Scan, load_page
from census.scans.sources import Source
from census.settings import Settings
from census.triage.calibration import calibrations_of, groups_of
from census.triage.doubts import doubt_of
from census.triage.signals import signals_of

READINGS_KEPT = 5
LEAST_PROBABILITY_KEPT = 0.002
TELLING_FIELDS = ("name", *PERSONAL_FIELDS)  # read on every run, to tell who is a person
HELPING_FIELDS = ("code_a", "code_b")  # likewise, since they repeat the birthplace
LEAST_CLEAR_ROWS = 0.3  # of the rows that may hold someone
ROW_DOUBTS = {
    RowKind.UNCERTAIN: "the row may be a note, not a person",
    RowKind.FADED: "the row's ink is faded",
}


def read_page(
    source: Source, number: int, settings: Settings, placement: Placement | None = None
) -> Page:
    """A keyer's `placement` takes the place of registration."""
    try:
        scan = load_page(source, number)
    except UnreadableScanError as error:
        return Page(source.image, number, Outcome.FAILED, str(error))
    unread = Page(source.image, number, Outcome.NEEDS_A_PERSON, size=scan.size)
    try:
        upright = locate(scan, settings, placement)
    except RefusedPageError as refusal:
        return replace(unread, outcome=refusal.outcome, cause=str(refusal))
    form = upright.grid.form
    unread = replace(unread, year=form.year, form=form.name, turns=upright.turns)
    ink = InkMap.of(upright.grey, upright.grid.corners)
    rows = read_rows(upright, ink, settings)
    kinds = _row_kinds(upright, ink, rows[1:], settings)
    if not (somebody := len(kinds) - kinds.count(RowKind.NOBODY)):
        return replace(unread, cause="no entries were seen: it is unused or faded")
    if kinds.count(RowKind.PERSON) < LEAST_CLEAR_ROWS * somebody and not placement:
        return replace(unread, cause="too few entries can be made out: it is faded or spoiled")
    cells = list(_cells(upright, scan, rows, kinds, ink.row_pixels, settings))
    remark = _other_state(cells, settings.state)
    return replace(unread, outcome=Outcome.READ, cause=remark, side=upright.grid.side, cells=cells)


def locate(scan: Scan, settings: Settings, placement: Placement | None) -> UprightPage:
    forms, _ = prepare(settings)
    if not placement:
        return register(forms, scan.grey)
    form = next((form for form in forms if form.name == placement.form), None)
    if form is None:
        raise RefusedPageError(Outcome.NOT_THIS_FORM, f"a keyer took it for {placement.form}")
    return register_within(form, scan.grey, np.divide(placement.corners, scan.reduction))


def read_rows(upright: UprightPage, ink: InkMap, settings: Settings) -> list[Row]:
    """The heading, then each row of the table."""
    (_, reader), grid = prepare(settings), upright.grid
    wanted = {*settings.columns(grid.form), *TELLING_FIELDS, *HELPING_FIELDS}
    fields = {name: field for name, field in grid.form.columns.items() if name in wanted}
    heading = read_heading(reader, grid.form, ink, grid.heading)
    return [heading, *read_table(reader, ink, grid.corners, fields)]


@lru_cache(maxsize=2)
def prepare(settings: Settings) -> tuple[list[Form], ColumnReader]:
    if settings.digest() != settings.fingerprint:
        raise UsageError("the model, form or lexicon here is not the one that the run began with")
    lexicon = Path(settings.lexicon) if settings.lexicon else None
    reader = ColumnReader(settings.load_model(), settings.state, lexicon, settings.fingerprint)
    return settings.forms(), reader


def _row_kinds(
    upright: UprightPage, ink: InkMap, rows: Sequence[Row], settings: Settings
) -> list[RowKind]:
    (_, reader), grid = prepare(settings), upright.grid
    telling = {name: f for name, f in grid.form.columns.items() if name in TELLING_FIELDS}

    def read_darker(start: int, stop: int) -> list[Row]:
        return read_table(reader, ink.darker, grid.corners[start : stop + 1], telling)

    return kinds_of(rows, read_darker)


def _cells(
    upright: UprightPage,
    scan: Scan,
    rows: Sequence[Row],
    kinds: Sequence[RowKind],
    row_pixels: float,
    settings: Settings,
) -> Iterator[Cell]:
    grid, form = upright.grid, upright.grid.form
    calibrations = calibrations_of(prepare(settings)[1].model.record)
    signals, columns = signals_of(rows, row_pixels), settings.columns(form)

    def boxes_of(quads: np.ndarray) -> list[Box]:
        return _boxes((upright.to_scan(quads) + 0.5) * scan.reduction - 0.5)

    def cell(row: int, name: str, box: Box, doubt: str) -> Cell:
        field, confidence = form.fields[name], 0.0
        if name in signals[row] and (calibration := calibrations.get(field.kind.pool)):
            confidence = calibration.confidence(signals[row][name], groups_of(form.name, name))
        line = form.first_lines[grid.side] + row - 1 if row else 0
        doubt = doubt or doubt_of(field, rows[row])
        return Cell(row, line, name, box, _readings(rows[row][name]), confidence, doubt)

    for name in rows[HEADING_ROW]:
        (box,) = boxes_of(grid.heading[name][None])
        yield cell(HEADING_ROW, name, box, grid.heading_doubt(name))
    boxes = {name: boxes_of(column_quads(grid.corners, f.column)) for name, f in columns.items()}
    for index, kind in enumerate(kinds):
        if kind is not RowKind.NOBODY or grid.doubt(index, columns["name"].column):
            for name, field in columns.items():
                doubt = grid.doubt(index, field.column) or ROW_DOUBTS.get(kind, "")
                yield cell(index + 1, name, boxes[name][index], doubt)


def _boxes(quads: np.ndarray) -> list[Box]:
    """Through the middle of each side, which on a skewed scan fits better than around them."""
    ordered = np.sort(quads, axis=1)
    edges = np.hstack([ordered[:, :2].mean(axis=1), ordered[:, 2:].mean(axis=1)])
    return list(map(tuple, np.round(edges).astype(int).tolist()))


def _readings(cell: Evidence) -> tuple[Reading, ...]:
    ranked = zip(cell.candidates[:READINGS_KEPT], probabilities(cell.candidates), strict=False)
    return tuple(
        Reading(candidate.value, round(chance, 4), candidate.parts)
        for candidate, chance in ranked
        if chance >= LEAST_PROBABILITY_KEPT
    )


def _other_state(cells: Sequence[Cell], state: str) -> str:
    names = {other.name for other in states().values() if other.code != state}
    for cell in cells:
        if cell.field == "state" and cell.value in names and cell.readings[0].probability > 0.9:
            return f"the heading names {cell.value}, not {states()[state].name}"
    return ""
