"""What a run's own random sample says about its error, and about its thresholds."""

from enum import StrEnum

from census.triage.calibration import (
    NOTHING,
    Curve,
    counts_at,
    least_confidence,
    lowest_within,
    raised_until_within,
    wilson_bound,
)

SIGMAS = 1.96  # a 95% interval


class Verdict(StrEnum):
    WITHIN = "within the target"
    MISSED = "the target is missed"
    TOO_FEW = "the sample is too small to tell"


def interval(wrong: int, cells: int) -> tuple[float, float]:
    if not cells:
        return 0, 1
    return max(wilson_bound(wrong, cells, -SIGMAS), 0), min(wilson_bound(wrong, cells, SIGMAS), 1)


def verdict(wrong: int, cells: int, target: float) -> Verdict:
    low, high = interval(wrong, cells)
    return Verdict.WITHIN if high <= target else Verdict.MISSED if low > target else Verdict.TOO_FEW


def refitted(threshold: float, audit: Curve, target: float) -> float:
    """A threshold falls only as far as the audit vouches for, and rises on less evidence."""
    vouched = max(lowest_within(audit, target, SIGMAS), least_confidence(target))
    cells, wrong = counts_at(audit, threshold)
    if vouched <= threshold or verdict(wrong, cells, target) is Verdict.MISSED:
        return min(vouched, NOTHING)
    return raised_until_within(audit, target, threshold)
