"""Frames of symbol probabilities to distinct, ranked readings under a grammar."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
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


@dataclass(slots=True)
class Candidate:
    value: str
    parts: dict[str, str]  # which part of a name is which
    listed: bool  # whether every word is in a lexicon
    fit: float  # log CTC probability, against that of the best unconstrained path
    prior: float  # its probability in the grammar
    score: float  # log of the evidence so far; only differences within a cell matter
    words: list[Word] = field(default_factory=list)  # of its likeliest path

    def scored(self, score: float) -> "Candidate":
        return Candidate(
            self.value, self.parts, self.listed, self.fit, self.prior, score, self.words
        )


@dataclass(frozen=True)
class Beam:
    width: int = 160
    floor: float = 1e-7
    paths: int = 24


NARROW_BEAM = Beam(24, 1e-7, 8)
PLAIN_FIT = -0.7


def _against_best(log_frames: np.ndarray) -> np.ndarray:
    chances: np.ndarray = np.exp(log_frames - log_frames.max(axis=2, keepdims=True), dtype="f8")
    return chances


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
        self._prior_power, self._meaning = prior_power, lru_cache(4096)(self._interpret)
        self._arrays = (
            np.concatenate([[0], np.cumsum(graph.arc_counts)]).astype("i4"),
            graph.labels.astype("u1"),
            graph.targets.astype("i4"),
            np.exp(-prior_power * graph.weights, dtype="f4"),
            np.exp(-prior_power * graph.finals, dtype="f4"),
            grammar.region_of_state,
        )

    def decode_all(self, log_frames: np.ndarray) -> list[list[Candidate]]:
        """For each cell, best first. Empty if no path through the grammar survives."""
        return [self._decode(frames, self._limits) for frames in _against_best(log_frames)]

    def decode_easy(self, log_frames: np.ndarray) -> list[list[Candidate]]:
        """The same, sooner where most cells plainly show a listed value: a narrow beam will do."""
        readings = []
        for frames in _against_best(log_frames):
            found = self._decode(frames, NARROW_BEAM)
            plain = found and found[0].listed and found[0].fit > PLAIN_FIT
            readings.append(found if plain else self._decode(frames, self._limits))
        return readings

    def _decode(self, frames: np.ndarray, limits: Beam) -> list[Candidate]:
        spelt, inks, priors = beam.search(frames, *self._arrays, limits.width, limits.floor)
        order = np.argsort(-inks * priors)[: limits.paths]
        found: dict[str, Candidate] = {}
        for path, ink, weight in zip(
            spelt[order], inks[order].tolist(), priors[order].tolist(), strict=True
        ):
            if ink * weight == 0:
                break
            words, listed, (key, value, parts) = self._meaning(path.tobytes().lstrip(b"\0"))
            score = math.log(ink * weight)
            if same := found.get(key):
                same.score += math.log1p(math.exp(score - same.score))
            else:
                prior = weight ** (1 / self._prior_power)
                found[key] = Candidate(value, parts, listed, math.log(ink), prior, score, words)
        return sorted(found.values(), key=lambda candidate: -candidate.score)

    def _interpret(self, spelt: bytes) -> tuple[list[Word], bool, Parsed]:
        words = [
            Word(region[0], symbols.translate(_TO_TEXT).decode().strip(), region[1])
            for mark, symbols in _REGION.findall(spelt)
            if (region := self._regions[mark[0] - beam.REGION_MARK])
        ]
        return words, all(word.listed for word in words), self._parse(words)


def probabilities(candidates: list[Candidate]) -> list[float]:
    """Each reading's share of the evidence."""
    scores = [candidate.score for candidate in candidates]
    best, exp = max(scores, default=0), math.exp
    odds = [exp(score - best) for score in scores]
    total = sum(odds)
    return [odd / total for odd in odds]


def log_odds(chance: float) -> float:
    return math.log((chance + 1e-4) / (1 - chance + 1e-4))
