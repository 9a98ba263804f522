"""Reasons to queue a cell whatever its confidence."""

from collections.abc import Mapping

from census.lexicon.tables import countries
from census.reading.cell_reader import Evidence
from census.reading.decoder import probabilities

CLEAR_INK = 0.9
# Calibration sees few races but W, so it cannot be left to protect the others.
CLEAR_RACE = 0.999


def doubt_of(field: str, row: Mapping[str, Evidence]) -> str:
    cell = row[field]
    if not (best := cell.best):
        return "no reading fits"
    if not best.listed and field != "name":
        return "not a known value"
    if any(chance > CLEAR_INK for value, chance in cell.by_ink.items() if value != best.value):
        return "the ink and the rest of the sheet disagree"
    if field == "race" and probabilities(cell.candidates)[0] < CLEAR_RACE:
        return "not clearly one of the codes"
    if field == "immigration_year" and not best.value and _born_abroad(row):
        return "no year was seen for someone born abroad"
    return ""


def _born_abroad(row: Mapping[str, Evidence]) -> bool:
    birthplace = row["birthplace"].best if "birthplace" in row else None
    return birthplace is not None and birthplace.value in countries()
