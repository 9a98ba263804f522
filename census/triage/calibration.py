"""Signals to probabilities, and error targets to thresholds."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from census.triage.signals import SIGNALS

RIDGE = 4.0
CURVE_POINTS = 200
# Cells of one writer fail together, so this is more than cells alone would call for.
MARGIN_SIGMAS = 2.3
NOTHING = 2.0  # a threshold that no confidence reaches


@dataclass(frozen=True)
class Calibration:
    """One grammar's logistic model, and how its confidences fared on unseen writers."""

    weights: dict[str, float]
    bias: float
    curve: list[tuple[float, int, int]]  # a threshold, the cells that reach it, the wrong ones

    def to_record(self) -> dict[str, Any]:
        return asdict(self)

    def confidence(self, signals: np.ndarray) -> float:
        score = self.bias + float(signals @ [self.weights[name] for name in SIGNALS])
        return round(1 / (1 + math.exp(-min(max(score, -9), 9))), 4)

    def threshold(self, max_error: float) -> float:
        """The lowest confidence at which the measured error is safely within the target."""
        safe = [
            confidence
            for confidence, cells, wrong in self.curve
            if wilson_bound(wrong, cells, MARGIN_SIGMAS) <= max_error
        ]
        return max(min(safe, default=NOTHING), 1 - _worst_risk(max_error))


def _worst_risk(max_error: float) -> float:
    """A hard sheet is all marginal cells, so each one's own risk is limited, not just the mean."""
    return min(8 * max_error, max(0.2, 2 * max_error))


def wilson_bound(wrong: int, cells: int, sigmas: float) -> float:
    """An end of the Wilson interval: the upper for positive `sigmas`."""
    rate, spread = wrong / cells, sigmas**2 / cells
    reach = sigmas * math.sqrt(rate * (1 - rate) / cells + spread / (4 * cells))
    return (rate + spread / 2 + reach) / (1 + spread)


def fit_logistic(signals: np.ndarray, right: np.ndarray) -> Calibration:
    """Ridge regression by Newton's method, shrunk toward trusting the odds at half strength."""
    centre, spread = signals.mean(axis=0), signals.std(axis=0) + 0.05
    design = np.column_stack([(signals - centre) / spread, np.ones(len(signals))])
    start = np.zeros(design.shape[1])
    start[0] = 0.5 * spread[0]
    penalty = np.diag([RIDGE] * len(SIGNALS) + [0.05])
    weights = np.zeros_like(start)
    for _ in range(30):
        chances = 1 / (1 + np.exp(-(design @ weights).clip(-30, 30)))
        slope = design.T @ (right - chances) - penalty @ (weights - start)
        weights += np.linalg.solve((design.T * (chances * (1 - chances))) @ design + penalty, slope)
    plain = weights[:-1] / spread
    named = dict(zip(SIGNALS, plain.round(5).tolist(), strict=True))
    return Calibration(named, round(float(weights[-1] - plain @ centre), 5), [])


def error_curve(
    confidences: Sequence[float], right: Sequence[bool]
) -> list[tuple[float, int, int]]:
    order = np.argsort(-np.array(confidences), kind="stable")
    ranked, wrong = np.array(confidences)[order], np.cumsum(~np.array(right, bool)[order])
    ends = np.flatnonzero(np.diff(ranked, append=-1))  # a threshold takes all that tie or none
    ends = (
        np.unique(ends[ends.searchsorted(np.linspace(0, len(ranked) - 1, CURVE_POINTS))])
        if len(ends)
        else ends
    )
    return [(float(ranked[end]), int(end) + 1, int(wrong[end])) for end in ends]


def calibrations_of(model_record: dict[str, Any]) -> dict[str, Calibration]:
    """By grammar."""
    return {name: Calibration(**record) for name, record in model_record["calibration"].items()}
