"""Compiled weighted acceptors as plain arrays, so that reading needs no pynini."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from census.errors import UsageError


class Slot(IntEnum):
    """Labels that stand for a whole word list in a grammar, and so name a part of the reading."""

    SURNAME = 64
    STROKE = 65
    TITLE = 66
    GIVEN = 67
    MIDDLE = 68
    INITIAL = 69
    SUFFIX = 70
    HOME_MAKER = 71
    TERM = 72
    WORD = 73
    TONGUE = 74


@dataclass(frozen=True)
class Graph:
    """State 0 is the start. Weights are -log probabilities; label 0 is epsilon."""

    arc_counts: np.ndarray  # by state; arcs are stored in the order of their states
    labels: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    finals: np.ndarray  # by state; infinite where a word cannot end

    def save(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez_compressed(
            path,
            arc_counts=self.arc_counts.astype("u1"),
            labels=self.labels.astype("u1"),
            targets=self.targets.astype("i4"),
            weights=self.weights.astype("f2"),
            finals=self.finals.astype("f2"),
        )

    @classmethod
    def load(cls, path: Path) -> "Graph":
        try:
            with np.load(path) as arrays:
                return cls(**arrays)
        except (OSError, ValueError, TypeError, EOFError, BadZipFile) as error:
            raise UsageError(f"{path}: not a graph that `census lexicon` made.") from error

    @property
    def sources(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.finals)), self.arc_counts)


@dataclass(frozen=True)
class Filler:
    """One of the lists that can fill a slot, and its share of the slot's probability."""

    graph: Graph
    share: float
    listed: bool = True  # false for a graph that spells any word


@dataclass(frozen=True)
class Expanded:
    graph: Graph
    region_of_state: np.ndarray
    regions: list[tuple[Slot, bool] | None]  # each copy's slot and `listed`; 0 is the grammar


def graph_name(part: str, state: str) -> str:
    return f"{part}-{state}.npz"


def expand(grammar: Graph, fillers: Mapping[Slot, Sequence[Filler]]) -> Expanded:
    """Replace each slot arc by copies of its lists, joined in by epsilon arcs."""
    plain = grammar.labels < min(Slot)
    columns = (grammar.sources, grammar.labels, grammar.targets, grammar.weights)
    arcs = [tuple(column[plain] for column in columns)]
    sizes = [len(grammar.finals)]
    regions: list[tuple[Slot, bool] | None] = [None]
    starts: dict[tuple[int, int, int], int] = {}
    for source, label, target, weight in zip(*(column[~plain] for column in columns), strict=True):
        for index, filler in enumerate(fillers[Slot(label)]):
            # Arcs that lead on to the same state can share a copy.
            if (key := (label, target, index)) not in starts:
                words, start = filler.graph, sum(sizes)
                ends = np.flatnonzero(np.isfinite(words.finals))
                arcs.append(
                    (words.sources + start, words.labels, words.targets + start, words.weights)
                )
                arcs.append(
                    (
                        ends + start,
                        np.zeros(len(ends), "u1"),
                        np.full(len(ends), target),
                        words.finals[ends],
                    )
                )
                starts[key] = start
                sizes.append(len(words.finals))
                regions.append((Slot(label), filler.listed))
            entry = (
                source,
                np.uint8(0),
                starts[key],
                np.float32(weight) - np.log(filler.share, dtype="f4"),
            )
            arcs.append(tuple(np.array([item]) for item in entry))
    sources, labels, targets, weights = map(np.concatenate, zip(*arcs, strict=True))
    order = np.argsort(sources, kind="stable")
    finals = np.full(sum(sizes), np.inf, "f4")
    finals[: sizes[0]] = grammar.finals
    counts = np.bincount(sources, minlength=len(finals))
    graph = Graph(counts, labels[order], targets[order], weights[order].astype("f4"), finals)
    return Expanded(graph, np.repeat(np.arange(len(sizes), dtype="u1"), sizes), regions)
