"""The signs of a right or wrong reading, from which its confidence is estimated."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from census.reading.cell_reader import Evidence
from census.reading.decoder import probabilities

SIGNALS = (
    "odds",  # the reading's share of the evidence
    "odds_by_ink",  # the same without the context
    "fit",  # how far the grammar pulled it from what the line reader saw
    "sharpness",
    "convnet",
    "rarity",
    "unlisted",
    "blank",
    "length",
    "fraction",
    "surname",
    "column_sharpness",  # a writer who is hard to read is so all down the sheet
    "row_sharpness",
)


def signals_of(rows: Sequence[Mapping[str, Evidence]]) -> list[dict[str, np.ndarray]]:
    """A vector in the order of SIGNALS for every cell that has a reading."""
    columns: dict[str, list[float]] = {}
    for row in rows:
        for field, cell in row.items():
            if cell.best and cell.best.value:
                columns.setdefault(field, []).append(cell.sharpness)
    column_means = {field: sum(values) / len(values) for field, values in columns.items()}
    return [
        {
            field: _vector(cell, column_means.get(field, 0), row)
            for field, cell in row.items()
            if cell.candidates
        }
        for row in rows
    ]


def _log_odds(chance: float) -> float:
    return math.log((chance + 1e-4) / (1 - chance + 1e-4))


def _vector(cell: Evidence, column_sharpness: float, row: Mapping[str, Evidence]) -> np.ndarray:
    best = cell.candidates[0]
    return np.array([
        _log_odds(probabilities(cell.candidates)[0]),
        _log_odds(cell.by_ink[best.value]),
        -math.log1p(max(-best.fit, 0)),
        cell.sharpness,
        -math.log1p(-cell.by_convnet.get(best.value, 0)),
        math.log1p(-math.log(min(best.prior, 1))),
        not best.listed,
        not best.value,
        math.log1p(len(best.value)),
        "/" in best.value,
        "surname" in best.parts,
        column_sharpness,
        sum(other.sharpness for other in row.values()) / len(row),
    ])  # fmt: skip
