"""Reasons to queue a cell whatever its confidence."""

from collections.abc import Mapping

from census.layout.form import Field
from census.lexicon.tables import countries
from census.reading.decoder import probabilities
from census.reading.evidence import Evidence

CLEAR_INK = 0.9
# Calibration sees few races but W, so it cannot be left to protect the others.
CLEAR_RACE = 0.999
CLOSE_FIT = -3.0  # below it, the usual wording of a trade may be hiding a variant
OPEN_POOLS = ("name", "trade")


def doubt_of(field: Field, row: Mapping[str, Evidence]) -> str:
    cell = row[field.name]
    if not (best := cell.best):
        return "no reading fits"
    if not best.listed and field.kind.pool not in OPEN_POOLS:
        return "not a known value"
    if any(chance > CLEAR_INK for value, chance in cell.by_ink.items() if value != best.value):
        return "the ink and the rest of the sheet disagree"
    if field.kind.pool == "race" and probabilities(cell.candidates)[0] < CLEAR_RACE:
        return "not clearly one of the codes"
    if field.kind.pool == "trade" and best.value not in ("", "None") and best.fit < CLOSE_FIT:
        return "the ink may spell it otherwise"
    if field.name == "state" and cell.by_ink[best.value] < 0.5:
        return "the heading does not clearly bear out --state"
    if field.kind.name == "serial" and cell.by_ink[best.value] < 0.5:
        return "it fits the numbers around it better than its own ink"
    if (
        field.name == "war"
        and not best.value
        and "veteran" in row
        and row["veteran"].value == "Yes"
    ):
        return "no war was seen for a veteran"
    born_abroad = "birthplace" in row and row["birthplace"].value in countries()
    if field.name == "immigration_year" and not best.value and born_abroad:
        return "no year was seen for someone born abroad"
    return ""
