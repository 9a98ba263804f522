"""What the cells of one row say about each other."""

import math
import tomllib
from collections.abc import Callable
from functools import cache

from census.lexicon.tables import countries, place_codes, word_list
from census.reading.decoder import Candidate, probabilities
from census.reading.household import Row
from census.resources import LEXICONS

Likelihood = Callable[[Candidate], float | None]
CHILDHOOD_YEARS = 16
MATCHING_CODE_ODDS = 40


def match_clerks_code(row: Row) -> None:
    """In 1930 a clerk repeated the birthplace: a state in column A, a country in column B."""
    if not (places := row.get("birthplace")):
        return
    codes, beliefs = place_codes("clerks_1930"), probabilities(places)
    for field, abroad in (("code_a", False), ("code_b", True)):
        written = row.get(field, [])
        chances = probabilities(written)
        for place, belief in zip(places, beliefs, strict=True):
            if place.value in codes and (place.value in countries()) == abroad:
                for code, chance in zip(written, chances, strict=True):
                    if code.value == codes[place.value]:
                        place.score += math.log1p(MATCHING_CODE_ODDS * chance)
                        code.score += math.log1p(MATCHING_CODE_ODDS * belief)


def share_traits(row: Row) -> None:
    for overall, likelihoods in _traits():
        if len(told := {field: of for field, of in likelihoods.items() if row.get(field)}) > 1:
            _share_trait(row, overall, told)


def _share_trait(row: Row, overall: float, likelihoods: dict[str, Likelihood]) -> None:
    """Each cell is told what the others say about one yes-or-no trait of the person."""
    chances, odds = {}, {}
    for field, likelihood in likelihoods.items():
        chances[field] = [likelihood(candidate) or overall for candidate in row[field]]
        belief = sum(a * b for a, b in zip(chances[field], probabilities(row[field]), strict=True))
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
        "immigrant": {"birthplace": _born_abroad},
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
        return table.get(value) or next(contained, table.get("*") if value else None)

    return lambda candidate: chance(candidate.value) if candidate.listed else table.get("*")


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


def _born_abroad(candidate: Candidate) -> float | None:
    if candidate.listed and candidate.value:
        return 0.98 if candidate.value in countries() else 0.003
    return None
