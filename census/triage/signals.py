"""The signs of a right or wrong reading, from which its confidence is estimated."""

import math
from collections.abc import Mapping, Sequence

from census.reading.decoder import log_odds, probabilities
from census.reading.evidence import Evidence

SIGNALS = (
    "odds",  # the reading's share of the evidence
    "odds_by_ink",  # the same without the context
    "fit",  # how far the grammar pulled it from what the line reader saw
    "sharpness",
    "dissent",  # how little the least convinced reader believes it
    "scatter",  # the entropy of the strongest reader's readings, which a vote hides
    "easy",  # the first reader settled it alone
    "convnet",
    "rarity",
    "unlisted",
    "blank",
    "length",
    "fraction",
    "surname",
    "column_sharpness",  # a writer who is hard to read is so all down the sheet
    "row_sharpness",
    "coarseness",  # of the scan
)
FINE_ROW_PIXELS = 32


def signals_of(
    rows: Sequence[Mapping[str, Evidence]], row_pixels: float
) -> list[dict[str, list[float]]]:
    """A vector in the order of SIGNALS for every cell that has a reading."""
    columns: dict[str, list[float]] = {}
    for row in rows:
        for field, cell in row.items():
            if cell.value:
                columns.setdefault(field, []).append(cell.sharpness)
    column_means = {field: sum(values) / len(values) for field, values in columns.items()}
    coarseness = max(math.log(FINE_ROW_PIXELS / row_pixels), 0)
    signals = []
    for row in rows:
        written = [cell.sharpness for cell in row.values() if cell.value]
        shared = [sum(written) / max(len(written), 1), coarseness]
        signals.append({
            field: [*_own_signals(cell), column_means.get(field, 0), *shared]
            for field, cell in row.items()
            if cell.candidates
        })  # fmt: skip
    return signals


def _own_signals(cell: Evidence) -> list[float]:
    best = cell.candidates[0]
    beliefs = (
        sum(
            chance
            for other, chance in zip(each.candidates, each.chances, strict=True)
            if other.value == best.value
        )
        for each in cell.opinions
    )
    return [
        log_odds(probabilities(cell.candidates)[0]),
        log_odds(cell.by_ink[best.value]),
        -math.log1p(max(-best.fit, 0)),
        cell.sharpness,
        1 - min(beliefs),
        -sum(chance * math.log(chance) for chance in cell.leading.chances if chance),
        len(cell.opinions) == 1,
        -math.log1p(-cell.by_convnet.get(best.value, 0)),
        math.log1p(-math.log(min(best.prior, 1))),
        not best.listed,
        not best.value,
        math.log1p(len(best.value)),
        "/" in best.value,
        "surname" in best.parts,
    ]
