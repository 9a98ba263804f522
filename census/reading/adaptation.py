"""Adapts to the writer by likeness, within one column of one page.

Where the lexicon has put a letter right in one cell, strokes that look the same in the
other cells are nudged toward that letter too.
"""

from collections.abc import Sequence

import numpy as np

from census.alphabet import encode, untagged
from census.reading.alignment import frame_symbols
from census.reading.decoder import Candidate, probabilities
from census.reading.grammars import tagged_words

LIKENESS_SCALE = 0.12  # of one less the cosine between two frames' features
CAUTION = 0.06
EMPTY_FRAME = 0.97


def adapted(
    chances: np.ndarray, features: np.ndarray, readings: Sequence[list[Candidate]]
) -> np.ndarray:
    """Log chances by [cell, frame, symbol], after a Newton step on each frame's look-alikes."""
    texts = [untagged(encode(tagged_words(own[0].words))) if own else [] for own in readings]
    symbols = np.array([frame_symbols(*pair) for pair in zip(chances, texts, strict=True)])
    trust = np.array([probabilities(own)[0] if own else 0 for own in readings], "f4")
    inked = np.nonzero((chances[..., 0] < np.log(EMPTY_FRAME)) | (symbols > 0))
    if len(cells := inked[0]) < 2:
        return chances
    looks = features[inked] - features[inked].mean(axis=0)
    looks /= np.linalg.norm(looks, axis=1, keepdims=True) + 1e-6
    likeness = np.exp((looks @ looks.T - 1) / LIKENESS_SCALE) * trust[cells]
    likeness[cells[:, None] == cells] = 0  # or a cell would confirm its own reading
    believed = np.exp(chances[inked])
    surprise = np.eye(chances.shape[2], dtype="f4")[symbols[inked]] - believed
    nudged = chances.copy()
    nudged[inked] += (likeness @ surprise) / (likeness @ (believed * (1 - believed)) + CAUTION)
    return nudged
