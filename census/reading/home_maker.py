"""Some enumerators put the home-maker's H after her name, where it looks like an initial."""

import math
from collections.abc import Sequence
from dataclasses import replace

from census.names import Name
from census.reading.decoder import Candidate

FEWEST_WIVES = 3


def marked_rows(
    names: Sequence[list[Candidate]], relations: Sequence[list[Candidate]]
) -> list[int]:
    """The wives' rows, if most of their names end in H: one real initial in forty is an H."""
    wives = [
        row
        for row, (name, relation) in enumerate(zip(names, relations, strict=True))
        if name and relation and max(relation, key=lambda c: c.score).value == "Wife"
    ]
    marked = sum(names[row][0].value.endswith(" H") for row in wives)
    return wives if marked >= max(FEWEST_WIVES, len(wives) / 2) else []


def without_mark(candidates: list[Candidate]) -> list[Candidate]:
    merged: dict[str, Candidate] = {}
    for candidate in candidates:
        *middle, last = candidate.parts.get("middle_name", "").split(" ")
        if last == "H":
            parts = {
                k: v for k, v in (candidate.parts | {"middle_name": " ".join(middle)}).items() if v
            }
            candidate = replace(candidate, value=str(Name(**parts)), parts=parts)
        if same := merged.get(candidate.value):
            same.score += math.log1p(math.exp(candidate.score - same.score))
        else:
            merged[candidate.value] = candidate
    return list(merged.values())
