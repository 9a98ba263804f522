"""Ages in a family bear on each other: spouses are close, and children stand in order."""

import math
from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np

from census.reading.decoder import Candidate, probabilities

Row = Mapping[str, list[Candidate]]
OLDEST = 115
# How much older the first of a pair usually is: the mean and the spread, in years.
HEAD_TO_WIFE, HEAD_TO_CHILD, CHILD_TO_NEXT = (4, 5), (32, 9), (3, 2.5)
EXCEPTIONS = 0.15  # the share of pairs that follow no rule
TYPICAL_CHANCE = 1 / 50  # of any one age, were nothing known


def likeliest(row: Row, field: str) -> str:
    return max(row[field], key=lambda c: c.score).value if row.get(field) else ""


def weigh_ages(rows: Sequence[Row]) -> None:
    cells = [row.get("age", []) for row in rows]
    years = [np.array([_years(candidate) for candidate in cell], int) for cell in cells]
    beliefs = [np.array(probabilities(cell)) for cell in cells]
    for older, younger, gap in _pairs(rows):
        gaps = _gap_odds(*gap)[years[older][:, None] - years[younger] + OLDEST]
        odds = np.where((years[older][:, None] < 0) | (years[younger] < 0), 1, gaps)
        for at, gains in ((older, odds @ beliefs[younger]), (younger, beliefs[older] @ odds)):
            for candidate, gain in zip(cells[at], gains.tolist(), strict=True):
                candidate.score += math.log(gain or 1)


def _pairs(rows: Sequence[Row]) -> list[tuple[int, int, tuple[float, float]]]:
    pairs: list[tuple[int, int, tuple[float, float]]] = []
    head = child = None
    for at, row in enumerate(rows):
        relation = likeliest(row, "relation")
        is_child = relation in ("Son", "Daughter")
        if relation == "Head":
            head = at
        elif head is not None and (is_child or relation == "Wife"):
            pairs.append((head, at, HEAD_TO_CHILD if is_child else HEAD_TO_WIFE))
        if is_child and child is not None:
            pairs.append((child, at, CHILD_TO_NEXT))
        child = at if is_child else None
    return pairs


def _years(candidate: Candidate) -> int:
    """Below 0 where it is no age."""
    if not (candidate.listed and candidate.value[:1].isdigit()):
        return -1
    whole = candidate.value.partition(" ")[0]
    return 0 if "/" in whole else int(whole)


@cache
def _gap_odds(mean: float, spread: float) -> np.ndarray:
    """Against chance, for each difference from -OLDEST. The tails are heavier than a normal's."""
    usual = (1 + ((np.arange(-OLDEST, OLDEST + 1) - mean) / spread) ** 2 / 4) ** -2.5
    odds: np.ndarray = EXCEPTIONS + (1 - EXCEPTIONS) * usual / usual.sum() / TYPICAL_CHANCE
    return odds
