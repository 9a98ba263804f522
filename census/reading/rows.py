"""Tells people from empty rows and from notes written across the columns."""

from collections.abc import Mapping
from enum import Enum

from rapidfuzz.fuzz import ratio

from census.alphabet import squeeze
from census.reading.cell_reader import Evidence

# Everyone has these, and a note seldom reads as a valid entry in more than one or two.
PERSONAL_FIELDS = ("relation", "sex", "race", "age", "marital", "birthplace")
LEAST_VALID_ENTRIES = 3.5
MOST_STRAY_ENTRIES = 2.5
POOREST_FIT = -7.0
CLOSING_WORDS = "hereends"


class RowKind(Enum):
    PERSON = "person"
    NOBODY = "nobody"  # empty, or a note
    UNCERTAIN = "uncertain"


def kind_of(row: Mapping[str, Evidence]) -> RowKind:
    valid = sum(
        row[field].by_ink[candidate.value]
        for field in PERSONAL_FIELDS
        for candidate in row[field].candidates
        if candidate.value and candidate.listed and candidate.fit > POOREST_FIT
    )
    name, relation = row["name"], row["relation"]
    opening = squeeze(name.best.value if name.best else "")[: len(CLOSING_WORDS)]
    if ratio(opening, CLOSING_WORDS) >= 75:
        return RowKind.NOBODY if valid < LEAST_VALID_ENTRIES else RowKind.UNCERTAIN
    blank_name, blank_relation = (cell.by_ink.get("", 0) for cell in (name, relation))
    if blank_name > 0.7 and (valid < 1 or (blank_relation > 0.7 and valid < MOST_STRAY_ENTRIES)):
        return RowKind.NOBODY
    person = blank_name < 0.5 and valid >= LEAST_VALID_ENTRIES
    return RowKind.PERSON if person else RowKind.UNCERTAIN
