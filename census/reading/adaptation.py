"""Adapts to the writer by likeness, within one field of one page.

Where the lexicon has put a letter right in one cell, strokes that look the same in the
other cells are nudged toward that letter too.
"""

from collections.abc import Sequence

import numpy as np

from census.alphabet import encode, untagged
from census.reading.alignment import frame_symbols
from census.reading.decoder import Candidate, probabilities
from census.reading.grammars import tagged_words

LIKENESS_SCALE = 0.16  # of one less the cosine between two frames' features
CAUTION = 0.06
EMPTY_FRAME = 0.97


def adapted(
    chances: np.ndarray,
    features: np.ndarray,
    readings: Sequence[list[Candidate]],
    doubtful: Sequence[int],
) -> np.ndarray:
    """Log chances by [cell, frame, symbol], with a Newton step taken in the `doubtful` cells."""
    texts = [untagged(encode(tagged_words(own[0].words))) if own else [] for own in readings]
    symbols = np.array([frame_symbols(*pair) for pair in zip(chances, texts, strict=True)])
    trust = np.array([probabilities(own)[0] if own else 0 for own in readings], "f4")
    inked = np.nonzero((chances[..., 0] < np.log(EMPTY_FRAME)) | (symbols > 0))
    if len(cells := inked[0]) < 2:
        return chances
    looks = features[inked] - features[inked].mean(axis=0)
    looks /= np.linalg.norm(looks, axis=1, keepdims=True) + 1e-6
    believed = np.exp(chances[inked])
    surprise = np.eye(chances.shape[2], dtype="f4")[symbols[inked]] - believed
    slopes = np.hstack([surprise, believed * (1 - believed)]) * trust[cells, None]
    nudged = chances.copy()
    for cell in doubtful:
        own = cells == cell
        likeness = np.exp((looks[own] @ looks.T - 1) / LIKENESS_SCALE)
        likeness[:, own] = 0  # or a cell would confirm its own reading
        pull, stiffness = np.hsplit(likeness @ slopes, 2)
        nudged[cell, inked[1][own]] += pull / (stiffness + CAUTION)
    return nudged
