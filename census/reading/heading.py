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
from census.reading.decoder import Candidate
from census.reading.evidence import Evidence

GIVEN_STATE_ODDS = 300
COUNTY_NUMBER_ODDS = 30  # large cities, and some states' counties, were numbered out of order
UNFOUND_FIT = -12.0  # of the given state, if the search did not reach it
CLEAR = 0.9


def read_heading(
    reader: ColumnReader, form: Form, page: InkMap, quads: Mapping[str, np.ndarray]
) -> dict[str, Evidence]:
    heading: dict[str, Evidence] = {}
    for name in (name for name in form.fields if name in quads):
        (cell,) = reader.read(kinds()[name], page, quads[name][None])
        if name == "state":
            given = states()[reader.state].name
            if all(candidate.value != given for candidate in cell.candidates):
                unfound = (cell.best.score - cell.best.fit / 2 if cell.best else 0) + UNFOUND_FIT
                cell.candidates.append(Candidate(given, {}, True, UNFOUND_FIT, 0.02, unfound))
            _favour(cell, given.__eq__, GIVEN_STATE_ODDS)
            if cell.best and cell.best.listed and cell.value and cell.by_ink[cell.value] > CLEAR:
                reader = replace(reader, state=state_code(cell.value))
        elif name == "district":
            _favour(cell, lambda value: ("-" in value) == form.district_by_county, 100)
            order = list(counties(reader.state))
            if form.district_by_county and "county" in heading and heading["county"].value in order:
                number = order.index(heading["county"].value) + 1
                _favour(cell, _beginning(f"{number}-"), COUNTY_NUMBER_ODDS)
        heading[name] = cell
    return heading


def _beginning(start: str) -> Callable[[str], bool]:
    return lambda value: value.startswith(start)


def _favour(cell: Evidence, wanted: Callable[[str], bool], odds: float) -> None:
    """These are priors, not other cells that the ink might contradict, so they count as ink."""
    for candidate in cell.candidates:
        candidate.score += math.log(odds) * (candidate.listed and wanted(candidate.value))
    cell.note_ink()
