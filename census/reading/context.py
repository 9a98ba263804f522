"""Weighs a cell's readings against the rest of its row, its household and its sheet."""

from collections.abc import Mapping, Sequence

from census.kinds import Kind
from census.reading import household, recurrence, traits
from census.reading.household import Row


def weigh(rows: Sequence[Row], kinds: Mapping[str, Kind]) -> None:
    """Adjust the candidates' scores in place, and rank them again. `kinds` is by field."""
    recurrence.favour_repeats(rows, kinds)
    for field in (field for field, kind in kinds.items() if kind.name == "serial"):
        recurrence.favour_counting([row[field] for row in rows])
    household.weigh_ages(rows)
    for row in rows:
        traits.match_clerks_code(row)
        traits.share_traits(row)
        for candidates in row.values():
            candidates.sort(key=lambda candidate: -candidate.score)
