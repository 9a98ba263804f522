"""Favours what recurs: families share birthplaces and surnames, and numbers count up."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from census.kinds import PLACE_FIELDS, Kind
from census.reading.decoder import Candidate, probabilities
from census.reading.household import Row, likeliest

Place = tuple[int, str]
NEIGHBOURHOOD_ROWS = 3
OTHER_COLUMN = 0.6  # what a cell counts for against one in the same column
SHEET_CLOSENESS = 0.05  # what any cell of the sheet counts for, against 1 for the same row
PARENT_CLOSENESS = 4
ROUNDS = 2
NEXT_NUMBER_ODDS = 60


@dataclass(frozen=True)
class _Habit:
    share: float  # of a cell's prior that goes to what the cells around it say
    thing: Callable[[Candidate], str] = lambda candidate: candidate.value * candidate.listed
    rarest: float = 1e-4  # the least prior that a thing is taken to have


_ANY_ENTRY = _Habit(0.35, lambda candidate: candidate.value)
HABITS = {  # by list of words
    "birthplace": _Habit(0.8),
    "relation": _Habit(0.4),
    **dict.fromkeys(("race", "race_1900", "race_1950"), _Habit(0.5)),
    **dict.fromkeys(("language", "place_code"), _Habit(0.6)),
    **dict.fromkeys(("occupation", "industry", "trade_code"), _ANY_ENTRY),
    "name": _Habit(0.02, lambda candidate: candidate.parts.get("surname", ""), rarest=5e-4),
}


def favour_repeats(rows: Sequence[Row], kinds: Mapping[str, Kind]) -> None:
    groups = [[field for field in PLACE_FIELDS if field in kinds]]
    groups += [[field] for field in kinds if field not in PLACE_FIELDS]
    for fields in filter(None, groups):
        places = [(at, field) for at, row in enumerate(rows) for field in fields if row[field]]
        if places and (habit := HABITS.get(kinds[fields[0]].words)):
            _favour([rows[at][field] for at, field in places], _closeness(rows, places), habit)


def _closeness(rows: Sequence[Row], places: list[Place]) -> np.ndarray:
    lines, fields = map(np.array, zip(*places, strict=True))
    closeness = np.exp(-np.abs(lines[:, None] - lines) / NEIGHBOURHOOD_ROWS) + SHEET_CLOSENESS
    closeness *= np.where(fields[:, None] == fields, 1, OTHER_COLUMN)
    index = {place: at for at, place in enumerate(places)}
    for child, parent in _same_birthplaces(rows):
        if child in index and parent in index:
            closeness[[index[child], index[parent]], [index[parent], index[child]]] += (
                PARENT_CLOSENESS
            )
    np.fill_diagonal(closeness, 0)
    return closeness


def _same_birthplaces(rows: Sequence[Row]) -> list[tuple[Place, Place]]:
    """A child's father's and mother's birthplaces, each with that parent's own."""
    pairs = []
    parents: dict[str, int] = {}
    for at, row in enumerate(rows):
        relation = likeliest(row, "relation")
        if relation == "Head":
            parents = {"mother" if likeliest(row, "sex") == "F" else "father": at}
        elif relation == "Wife":
            parents["mother"] = at
        elif relation in ("Son", "Daughter"):
            pairs += [
                ((at, f"{who}_birthplace"), (line, "birthplace")) for who, line in parents.items()
            ]
    return pairs


def _favour(cells: list[list[Candidate]], closeness: np.ndarray, habit: _Habit) -> None:
    things = [[habit.thing(candidate) for candidate in candidates] for candidates in cells]
    column_of = {thing: 0 for own in things for thing in own if thing}
    column_of = {thing: column for column, thing in enumerate(column_of)}
    alone = np.zeros((len(cells), len(column_of)))
    priors = np.full(alone.shape, habit.rarest)
    for index, (candidates, own) in enumerate(zip(cells, things, strict=True)):
        for candidate, thing, chance in zip(
            candidates, own, probabilities(candidates), strict=True
        ):
            if thing:
                alone[at := (index, column_of[thing])] += chance
                priors[at] = max(priors[at], candidate.prior)
    beliefs, neither = alone, (1 - alone.sum(axis=1, keepdims=True)).clip(0)
    # Misreadings scatter and the truth recurs, so each round gathers more belief to it.
    for _ in range(ROUNDS):
        expected = closeness @ beliefs / (closeness @ beliefs.sum(axis=1) + 1)[:, None]
        factors = 1 - habit.share + habit.share * expected / priors
        beliefs = alone * factors / ((alone * factors).sum(axis=1, keepdims=True) + neither)
    for candidates, own, gains in zip(cells, things, np.log(factors).tolist(), strict=True):
        for candidate, thing in zip(candidates, own, strict=True):
            candidate.score += gains[column_of[thing]] if thing else 0


def favour_counting(column: Sequence[list[Candidate]]) -> None:
    """Forward and backward over the written cells, where each is most likely the last plus one."""
    written = [cell for cell in column if cell and max(cell, key=lambda c: c.score).value]
    numbers = [
        np.array([int(c.value) if c.value.isdigit() else -9 for c in cell]) for cell in written
    ]
    chances = [np.array(probabilities(cell)) for cell in written]
    gains = [np.ones(len(cell)) for cell in written]
    for step in (1, -1):
        before, beliefs = np.zeros(0), np.zeros(0)
        for at in range(len(written))[::step]:
            apart = (numbers[at][:, None] - before) * step
            follows = ((apart == 1) + 0.1 * ((apart == 2) | (apart == 0))) @ beliefs
            gain = 1 + NEXT_NUMBER_ODDS * follows * (numbers[at] >= 0)
            gains[at] *= gain
            before, beliefs = numbers[at], chances[at] * gain / (chances[at] @ gain)
    for cell, own in zip(written, gains, strict=True):
        for candidate, gain in zip(cell, own.tolist(), strict=True):
            candidate.score += math.log(gain)
