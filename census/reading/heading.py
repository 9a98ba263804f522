"""Reads the state, county, district and sheet number, each with what the ones before suggest."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from census.kinds import kinds
from census.layout.cells import InkMap
from census.layout.form import Form
from census.lexicon.tables import counties, state_code, states
from census.reading.column_reader import ColumnReader
from census.reading.decoder import Candidate, probabilities
from census.reading.evidence import Evidence

GIVEN_STATE_ODDS = 300
COUNTY_NUMBER_ODDS = 30  # large cities, and some states' counties, were numbered out of order
UNFOUND_FIT = -12.0  # of the given state, if the search did not reach it
CLEAR = 0.9
VIEWS = ((0.25, 0), (-0.2, 0), (0, -0.12), (0, 0))  # how far its top and bottom move down


def read_heading(
    reader: ColumnReader, form: Form, page: InkMap, quads: Mapping[str, np.ndarray]
) -> dict[str, Evidence]:
    heading: dict[str, Evidence] = {}
    for name in (name for name in form.fields if name in quads):
        cell = reader.read_entry(kinds()[name], page, _views(quads[name]))
        if name == "state":
            _weigh_given_state(cell, states()[reader.state].name)
            if (
                cell.candidates[0].listed
                and cell.value
                and probabilities(cell.candidates)[0] > CLEAR
            ):
                reader = replace(reader, state=state_code(cell.value))
        elif name == "district":
            order = list(counties(reader.state))
            if form.district_by_county and len(order) == 1:  # so its number went unwritten
                _prefix(cell, "1-")
            _favour(cell, lambda value: ("-" in value) == form.district_by_county, 100)
            cell.note_ink()  # that is the form's grammar, not something the ink might contradict
            if form.district_by_county and "county" in heading and heading["county"].value in order:
                number = order.index(heading["county"].value) + 1
                _favour(cell, _beginning(f"{number}-"), COUNTY_NUMBER_ODDS)
        heading[name] = cell
    return heading


def _views(quad: np.ndarray) -> np.ndarray:
    """Headings are written large or small, on the line or above it."""
    down = quad[3] - quad[0]
    return np.array([quad + np.outer([top, top, bottom, bottom], down) for top, bottom in VIEWS])


def _weigh_given_state(cell: Evidence, given: str) -> None:
    if all(candidate.value != given for candidate in cell.candidates):
        unfound = UNFOUND_FIT + (cell.best.score - cell.best.fit / 2 if cell.best else 0)
        cell.candidates.append(Candidate(given, {}, True, UNFOUND_FIT, 0.02, unfound))
        cell.note_ink()
    _favour(cell, given.__eq__, GIVEN_STATE_ODDS)


def _prefix(cell: Evidence, start: str) -> None:
    distinct: dict[str, Candidate] = {}
    for candidate in cell.candidates:  # best first
        if candidate.value.isdigit():
            candidate.value = start + candidate.value
        distinct.setdefault(candidate.value, candidate)
    cell.candidates = list(distinct.values())


def _beginning(start: str) -> Callable[[str], bool]:
    return lambda value: value.startswith(start)


def _favour(cell: Evidence, wanted: Callable[[str], bool], odds: float) -> None:
    for candidate in cell.candidates:
        candidate.score += math.log(odds) * (candidate.listed and wanted(candidate.value))
    cell.candidates.sort(key=lambda candidate: -candidate.score)
