"""Tells people from empty rows and from notes written across the columns."""

from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from itertools import groupby

from rapidfuzz.fuzz import ratio

from census.alphabet import squeeze
from census.reading.evidence import Evidence

# Everyone has these, and a note seldom reads as a valid entry in more than one or two.
PERSONAL_FIELDS = ("relation", "sex", "race", "age", "marital", "birthplace")
LEAST_VALID_SHARE = 0.58
MOST_STRAY_SHARE = 0.42
FAINT_SHARE = 0.17
POOR_FIT = -7.0
CLEAR_FIT = -1.0
LEAST_SHARPNESS = -0.7  # of a page's names; the hardest legible sheets reach about -0.3
NOTE_OPENINGS = ("hereends", "noonehome", "nooneathome", "notathome", "vacant")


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
    names = [row["name"].sharpness for row in rows if row["name"].value]
    if names and sum(names) / len(names) < LEAST_SHARPNESS:
        kinds = [RowKind.FADED if kind is RowKind.PERSON else kind for kind in kinds]
    start = 0
    for kind, run in groupby(kinds.copy()):
        stop = start + len(list(run))
        if kind is RowKind.NOBODY:
            darker = read_darker(start, stop)
            kinds[start:stop] = [RowKind.FADED if _shows_someone(row) else kind for row in darker]
        start = stop
    return kinds


def _valid_share(row: Mapping[str, Evidence], poorest_fit: float) -> float:
    cells = [row[field] for field in PERSONAL_FIELDS if field in row] or [row["name"]]
    return sum(
        cell.by_ink[candidate.value]
        for cell in cells
        for candidate in cell.candidates
        if candidate.value and candidate.listed and candidate.fit > poorest_fit
    ) / len(cells)


def _shows_someone(row: Mapping[str, Evidence]) -> bool:
    """Raised contrast also brings up grain, which fits no entry clearly."""
    return _kind_of(row) is RowKind.PERSON and _valid_share(row, CLEAR_FIT) >= FAINT_SHARE


def _opens_a_note(text: str) -> bool:
    return any(ratio(squeeze(text)[: len(words)], words) >= 75 for words in NOTE_OPENINGS)


def _kind_of(row: Mapping[str, Evidence]) -> RowKind:
    valid, clear = _valid_share(row, POOR_FIT), _valid_share(row, CLEAR_FIT)
    name = row["name"]
    if valid < LEAST_VALID_SHARE and _opens_a_note(name.value):
        return RowKind.NOBODY
    blank_name, blank_relation = (c.by_ink.get("", 0) for c in (name, row.get("relation", name)))
    stray = valid < FAINT_SHARE or (blank_relation > 0.7 and clear < MOST_STRAY_SHARE)
    # A thick rule can read as the surname's stroke, and a stroke alone names nobody.
    nameless = sum(chance for value, chance in name.by_ink.items() if not squeeze(value))
    if (blank_name > 0.7 and stray) or (nameless > 0.7 and valid < FAINT_SHARE):
        return RowKind.NOBODY
    # Vance and Hernandez begin much as notes do, so those need clearer entries beside them.
    entries = clear if _opens_a_note(name.value) else valid
    return (
        RowKind.PERSON if blank_name < 0.5 and entries >= LEAST_VALID_SHARE else RowKind.UNCERTAIN
    )
