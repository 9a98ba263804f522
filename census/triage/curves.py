"""Automation/error curves: estimated from confidences, or measured against transcriptions."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from census.triage.audit import interval

NEVER_ACCEPTED = -1.0


class Point(NamedTuple):
    threshold: float
    automation: float
    error: float


@dataclass
class Curve:
    """One field's cells, binned by confidence so that memory stays flat."""

    bins: dict[float, list[float]] = field(default_factory=lambda: defaultdict(lambda: [0, 0]))
    cells: int = 0
    wrong: float = 0
    accepted: int = 0
    accepted_wrong: float = 0
    edits: dict[str, list[int]] = field(default_factory=lambda: {"cer": [0, 0], "wer": [0, 0]})

    def add(self, confidence: float, wrong: float, accepted: bool) -> None:
        """`wrong` is 0 or 1 if measured, and the chance of an error if estimated."""
        self.bins[confidence][0] += 1
        self.bins[confidence][1] += wrong
        self.cells += 1
        self.wrong += wrong
        self.accepted += accepted
        self.accepted_wrong += wrong * accepted

    def add_edits(self, value: str, truth: str) -> None:
        got, wanted = (text.replace(",", " ").split() for text in (value, truth))
        for name, a, b in (("cer", " ".join(got), " ".join(wanted)), ("wer", got, wanted)):
            self.edits[name][0] += Levenshtein.distance(a, b)
            self.edits[name][1] += len(b)

    def edit_rate(self, name: str) -> float | None:
        edits, length = self.edits[name]
        return edits / length if length else None

    @property
    def working_point(self) -> tuple[float, float] | None:
        if not self.accepted:
            return None
        return self.accepted / self.cells, self.accepted_wrong / self.accepted

    @property
    def interval(self) -> tuple[float, float]:
        """95%, for a measured error among the accepted cells."""
        return interval(round(self.accepted_wrong), self.accepted)

    def points(self) -> list[Point]:
        points, cells, wrong = [], 0.0, 0.0
        for confidence in sorted(self.bins.keys() - {NEVER_ACCEPTED}, reverse=True):
            cells, wrong = cells + self.bins[confidence][0], wrong + self.bins[confidence][1]
            points.append(Point(confidence, cells / self.cells, wrong / cells))
        return points
