"""Signals to probabilities, and error targets to thresholds."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

RIDGE = 4.0
CURVE_POINTS = 120
# Cells of one writer fail together, so this is more than cells alone would call for.
MARGIN_SIGMAS = 2.3
NOTHING = 2.0  # a threshold that no confidence reaches
WHOLE_POOL = "all"
HELD_BACK = "held back"  # from fine-tuning; it bears on every cell

Curve = Sequence[tuple[float, int, int]]  # a threshold, the cells that reach it, the wrong ones


def groups_of(form: str, field: str) -> tuple[str, str]:
    """The parts of a pool that a cell belongs to, each with its own offset and curve."""
    return f"form {form}", f"field {field}"


@dataclass(frozen=True)
class Calibration:
    """A logistic model for a pool of fields, and how its confidences fared on unseen writers."""

    weights: list[float]  # in the order of SIGNALS
    offsets: dict[str, float]  # for WHOLE_POOL and for each group
    curves: dict[str, Curve]  # likewise

    def to_record(self) -> dict[str, Any]:
        return asdict(self)

    def confidence(self, signals: Sequence[float], groups: Sequence[str]) -> float:
        score = sum(self.offsets.get(group, 0) for group in (WHOLE_POOL, HELD_BACK, *groups))
        score += sum(weight * signal for weight, signal in zip(self.weights, signals, strict=True))
        return round(1 / (1 + math.exp(-min(max(score, -9), 9))), 4)

    def threshold(self, max_error: float, groups: Sequence[str]) -> float:
        """The pool must be safely within the target, and each group within it as measured."""
        lowest = max(
            lowest_within(self.curves[WHOLE_POOL], max_error, MARGIN_SIGMAS),
            least_confidence(max_error),
        )
        for curve in (self.curves[group] for group in (HELD_BACK, *groups) if group in self.curves):
            lowest = raised_until_within(curve, max_error, lowest)
        return lowest


def lowest_within(curve: Curve, max_error: float, sigmas: float) -> float:
    safe = (at for at, cells, wrong in curve if wilson_bound(wrong, cells, sigmas) <= max_error)
    return min(safe, default=NOTHING)


def counts_at(curve: Curve, threshold: float) -> tuple[int, int]:
    """The cells that a threshold accepts, and the wrong ones among them."""
    return max(((cells, wrong) for at, cells, wrong in curve if at >= threshold), default=(0, 0))


def raised_until_within(curve: Curve, max_error: float, threshold: float) -> float:
    cells, wrong = counts_at(curve, threshold)
    if wrong <= max_error * cells:
        return threshold
    return lowest_within([point for point in curve if point[0] >= threshold], max_error, 0)


def least_confidence(max_error: float) -> float:
    """A hard sheet is all marginal cells, so each one's own risk is limited, not just the mean."""
    return 1 - min(5 * max_error, max(0.22, 2 * max_error))


def wilson_bound(wrong: int, cells: int, sigmas: float) -> float:
    """An end of the Wilson interval: the upper for positive `sigmas`."""
    rate, spread = wrong / cells, sigmas**2 / cells
    reach = sigmas * math.sqrt(rate * (1 - rate) / cells + spread / (4 * cells))
    return (rate + spread / 2 + reach) / (1 + spread)


def fit_logistic(signals: np.ndarray, right: np.ndarray) -> list[float]:
    """A weight for each signal, then the bias. The first signal is the reading's log odds.

    Ridge regression by Newton's method, shrunk toward trusting those odds at half strength.
    """
    centre, spread = signals.mean(axis=0), np.maximum(signals.std(axis=0), 0.1)
    spread[np.isin(signals, (0, 1)).all(axis=0)] = 1  # or a rare flag would escape the ridge
    design = np.column_stack([(signals - centre) / spread, np.ones(len(signals))])
    start = np.zeros(design.shape[1])
    start[0] = 0.5 * spread[0]
    penalty = np.diag([RIDGE] * signals.shape[1] + [0.05])
    weights = np.zeros_like(start)
    for _ in range(30):
        chances = 1 / (1 + np.exp(-(design @ weights).clip(-30, 30)))
        slope = design.T @ (right - chances) - penalty @ (weights - start)
        weights += np.linalg.solve((design.T * (chances * (1 - chances))) @ design + penalty, slope)
    plain = weights[:-1] / spread
    return [round(weight, 5) for weight in (*plain.tolist(), float(weights[-1] - plain @ centre))]


def error_curve(confidences: Sequence[float], right: Sequence[bool]) -> Curve:
    order = np.argsort(-np.array(confidences), kind="stable")
    ranked, wrong = np.array(confidences)[order], np.cumsum(~np.array(right, bool)[order])
    ends = np.flatnonzero(np.diff(ranked, append=-1))  # a threshold takes all that tie or none
    if len(ends) > CURVE_POINTS:
        # Errors gather at the low end, which is where thresholds fall.
        wanted = (1 - np.linspace(0, 1, CURVE_POINTS) ** 2) * (len(ranked) - 1)
        ends = np.unique(ends[ends.searchsorted(wanted)])
    return [(float(ranked[end]), int(end) + 1, int(wrong[end])) for end in ends]


def calibrations_of(model_record: dict[str, Any]) -> dict[str, Calibration]:
    """By pool."""
    return {name: Calibration(**record) for name, record in model_record["calibration"].items()}
