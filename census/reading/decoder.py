"""Frames of symbol probabilities to distinct, ranked readings under a grammar."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from census.alphabet import SYMBOLS
from census.lexicon.graph import Expanded, Slot
from census.reading import beam

_REGION = re.compile(rb"([\x80-\xff])([^\x80-\xff]*)")
_TO_TEXT = bytes.maketrans(bytes(range(len(SYMBOLS))), SYMBOLS.encode())


class Word(NamedTuple):
    slot: Slot
    text: str
    listed: bool


class Parsed(NamedTuple):
    """What a path's words mean. Paths with the same `key` are one reading."""

    key: str
    value: str
    parts: dict[str, str]


@dataclass
class Candidate:
    value: str
    parts: dict[str, str]  # which part of a name is which
    listed: bool  # whether every word is in a lexicon
    fit: float  # log CTC probability, against that of the best unconstrained path
    prior: float  # its probability in the grammar
    score: float  # log of the evidence so far; only differences within a cell matter


@dataclass(frozen=True)
class Beam:
    width: int = 160
    floor: float = 1e-7
    paths: int = 24


class Decoder:
    def __init__(
        self,
        grammar: Expanded,
        parse: Callable[[list[Word]], Parsed],
        prior_power: float = 1.0,
        limits: Beam = Beam(),
    ) -> None:
        graph = grammar.graph
        self._regions, self._parse, self._limits = grammar.regions, parse, limits
        self._prior_power = prior_power
        self._arrays = (
            np.concatenate([[0], np.cumsum(graph.arc_counts)]).astype("i4"),
            graph.labels.astype("u1"),
            graph.targets.astype("i4"),
            np.exp(-prior_power * graph.weights, dtype="f4"),
            np.exp(-prior_power * graph.finals, dtype="f4"),
            grammar.region_of_state,
        )

    def decode(self, log_frames: np.ndarray) -> list[Candidate]:
        """Best first. Empty if no path through the grammar survives."""
        frames = np.exp(log_frames - log_frames.max(axis=1, keepdims=True), dtype="f8")
        limits = self._limits
        spelt, inks, priors = beam.search(frames, *self._arrays, limits.width, limits.floor)
        totals = inks * priors
        found: dict[str, Candidate] = {}
        for path in np.argsort(-totals)[: limits.paths].tolist():
            if totals[path] == 0:
                break
            words = self._words(spelt[path].tobytes())
            key, value, parts = self._parse(words)
            score = math.log(totals[path])
            if same := found.get(key):
                same.score += math.log1p(math.exp(score - same.score))
            else:
                prior = float(priors[path]) ** (1 / self._prior_power)
                listed = all(word.listed for word in words)
                found[key] = Candidate(value, parts, listed, math.log(inks[path]), prior, score)
        return sorted(found.values(), key=lambda candidate: -candidate.score)

    def _words(self, spelt: bytes) -> list[Word]:
        return [
            Word(region[0], symbols.translate(_TO_TEXT).decode().strip(), region[1])
            for mark, symbols in _REGION.findall(spelt)
            if (region := self._regions[mark[0] - beam.REGION_MARK])
        ]


def probabilities(candidates: list[Candidate]) -> list[float]:
    """Each reading's share of the evidence."""
    best = max((candidate.score for candidate in candidates), default=0)
    odds = [math.exp(candidate.score - best) for candidate in candidates]
    total = sum(odds)
    return [odd / total for odd in odds]
