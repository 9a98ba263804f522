"""Weighs a cell's readings against the rest of its row and its sheet."""

import math
import tomllib
from collections.abc import Callable, Mapping, Sequence
from functools import cache

import numpy as np

from census.lexicon.tables import PLACE_FIELDS, word_list
from census.reading.decoder import Candidate, probabilities
from census.resources import LEXICONS

Row = Mapping[str, list[Candidate]]
Likelihood = Callable[[Candidate], float | None]
CHILDHOOD_YEARS = 16
# The share of a cell's prior that goes to what the cells around it say.
REPETITION = {PLACE_FIELDS: 0.8, ("relation",): 0.4, ("race",): 0.5}
NEIGHBOURHOOD_ROWS = 3
SHEET_CLOSENESS = 0.05  # what any cell of the sheet counts for, against 1 for the same row
ROUNDS = 2


def weigh(rows: Sequence[Row]) -> None:
    """Adjust the candidates' scores in place, and rank them again."""
    for fields, share in REPETITION.items():
        _favour_repeats(rows, fields, share)
    for row in rows:
        for overall, likelihoods in _traits():
            _share_trait(row, overall, likelihoods)
        for candidates in row.values():
            candidates.sort(key=lambda candidate: -candidate.score)


def _favour_repeats(rows: Sequence[Row], fields: tuple[str, ...], share: float) -> None:
    """Families share birthplaces, and a boarding house or a ward fills a sheet."""
    cells = [(at, row[field]) for at, row in enumerate(rows) for field in fields if row.get(field)]
    values = {c.value: 0 for _, candidates in cells for c in candidates if c.listed and c.value}
    column_of = {value: column for column, value in enumerate(values)}
    alone, priors = np.zeros((len(cells), len(values))), np.ones((len(cells), len(values)))
    for index, (_, candidates) in enumerate(cells):
        for candidate, chance in zip(candidates, probabilities(candidates), strict=True):
            if candidate.value in column_of:
                alone[index, column_of[candidate.value]] = chance
                priors[index, column_of[candidate.value]] = max(candidate.prior, 1e-4)
    places = np.array([at for at, _ in cells])
    closeness = np.exp(-np.abs(places[:, None] - places) / NEIGHBOURHOOD_ROWS) + SHEET_CLOSENESS
    np.fill_diagonal(closeness, 0)
    beliefs, neither = alone, (1 - alone.sum(axis=1, keepdims=True)).clip(0)
    # Misreadings scatter and the truth recurs, so each round gathers more belief to it.
    for _ in range(ROUNDS):
        expected = closeness @ beliefs / (closeness @ beliefs.sum(axis=1) + 1)[:, None]
        factors = 1 - share + share * expected / priors
        beliefs = alone * factors / ((alone * factors).sum(axis=1, keepdims=True) + neither)
    for index, (_, candidates) in enumerate(cells):
        for candidate in candidates:
            if candidate.value in column_of:
                candidate.score += math.log(factors[index, column_of[candidate.value]])


def _share_trait(row: Row, overall: float, likelihoods: dict[str, Likelihood]) -> None:
    """Each cell is told what the others say about one yes-or-no trait of the person."""
    chances, odds = {}, {}
    for field, likelihood in likelihoods.items():
        if candidates := row.get(field):
            chances[field] = [likelihood(candidate) or overall for candidate in candidates]
            belief = math.fsum(
                a * b for a, b in zip(chances[field], probabilities(candidates), strict=True)
            )
            odds[field] = belief / (1 - belief) * (1 - overall) / overall
    for field, own in chances.items():
        others = math.prod(odds.values()) / odds[field]
        for candidate, chance in zip(row[field], own, strict=True):
            candidate.score += math.log(chance * others + 1 - chance)


@cache
def _traits() -> list[tuple[float, dict[str, Likelihood]]]:
    tables = tomllib.loads((LEXICONS / "context.toml").read_text("utf-8"))
    computed: dict[str, dict[str, Likelihood]] = {
        "female": {"name": _female_by_name},
        "child": {"age": _child_by_age},
        "own_surname": {"name": _own_surname},
    }
    return [
        (
            table.pop("overall"),
            {f: _looked_up(t) for f, t in table.items()} | computed.get(trait, {}),
        )
        for trait, table in tables.items()
    ]


def _looked_up(table: dict[str, float]) -> Likelihood:
    @cache
    def chance(value: str) -> float | None:
        contained = (p for word, p in table.items() if word.islower() and word in value.lower())
        return table.get(value) or next(contained, None)

    return lambda candidate: chance(candidate.value) if candidate.listed else None


@cache
def _given_names() -> tuple[dict[str, float], dict[str, float]]:
    return word_list("female"), word_list("male")


def _female_by_name(candidate: Candidate) -> float:
    name = candidate.parts.get("given_name", "").lower()
    female, male = (names.get(name, 0) + 1e-6 for names in _given_names())
    return 0.02 + 0.96 * female / (female + male)


def _child_by_age(candidate: Candidate) -> float | None:
    if candidate.listed and candidate.value[:1].isdigit():
        young = "/" in candidate.value or int(candidate.value) < CHILDHOOD_YEARS
        return 0.99 if young else 0.01
    return None


def _own_surname(candidate: Candidate) -> float | None:
    return (0.98 if "surname" in candidate.parts else 0.02) if candidate.value else None
