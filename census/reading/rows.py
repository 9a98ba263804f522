"""Tells people from empty rows and from notes written across the columns."""

from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from itertools import groupby

from rapidfuzz.fuzz import ratio

from census.alphabet import squeeze
from census.reading.cell_reader import Evidence

# Everyone has these, and a note seldom reads as a valid entry in more than one or two.
PERSONAL_FIELDS = ("relation", "sex", "race", "age", "marital", "birthplace")
LEAST_VALID_ENTRIES = 3.5
MOST_STRAY_ENTRIES = 2.5
POOR_FIT = -7.0
CLEAR_FIT = -1.0
CLOSING_WORDS = "hereends"


class RowKind(Enum):
    PERSON = "person"
    NOBODY = "nobody"  # empty, or a note
    UNCERTAIN = "uncertain"
    FADED = "faded"


def kinds_of(
    rows: Sequence[Mapping[str, Evidence]],
    read_darker: Callable[[int, int], Sequence[Mapping[str, Evidence]]],
) -> list[RowKind]:
    """Faded ink reads as none, so rows with nobody get a second look, from `start` to `stop`."""
    kinds = [_kind_of(row) for row in rows]
    start = 0
    for kind, run in groupby(kinds.copy()):
        stop = start + len(list(run))
        if kind is RowKind.NOBODY:
            darker = map(_kind_of, read_darker(start, stop))
            kinds[start:stop] = [RowKind.FADED if k is RowKind.PERSON else kind for k in darker]
        start = stop
    return kinds


def _valid_entries(row: Mapping[str, Evidence], poorest_fit: float) -> float:
    return sum(
        row[field].by_ink[candidate.value]
        for field in PERSONAL_FIELDS
        for candidate in row[field].candidates
        if candidate.value and candidate.listed and candidate.fit > poorest_fit
    )


def _kind_of(row: Mapping[str, Evidence]) -> RowKind:
    valid, clear = _valid_entries(row, POOR_FIT), _valid_entries(row, CLEAR_FIT)
    name, relation = row["name"], row["relation"]
    opening = squeeze(name.best.value if name.best else "")[: len(CLOSING_WORDS)]
    if ratio(opening, CLOSING_WORDS) >= 75:
        return RowKind.NOBODY if valid < LEAST_VALID_ENTRIES else RowKind.UNCERTAIN
    blank_name, blank_relation = (cell.by_ink.get("", 0) for cell in (name, relation))
    if blank_name > 0.7 and (valid < 1 or (blank_relation > 0.7 and clear < MOST_STRAY_ENTRIES)):
        return RowKind.NOBODY
    person = blank_name < 0.5 and valid >= LEAST_VALID_ENTRIES
    return RowKind.PERSON if person else RowKind.UNCERTAIN
