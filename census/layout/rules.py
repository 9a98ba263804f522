"""Follows the printed rules on a rectified page, which may still be curled or creased."""

import cv2
import numpy as np

REACH_ROWS = 0.7  # how far a rule may lie from where the anchors put it
BEND_COST = 0.35  # for each pixel by which a rule's shift differs from its neighbour's
DRIFT_COST = 0.02


def thin_lines(ink: np.ndarray, pixels_per_row: int) -> np.ndarray:
    """Keep what is thin and horizontal, so that handwriting and stains count for little."""
    long = cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones((1, pixels_per_row // 3), "u1"))
    return cv2.morphologyEx(long, cv2.MORPH_TOPHAT, np.ones((pixels_per_row // 3, 1), "u1"))


def follow(
    ink: np.ndarray, expected: np.ndarray, stations: np.ndarray, pixels_per_row: int
) -> tuple[np.ndarray, np.ndarray]:
    """Trace horizontal rules through the stretches between `stations`.

    Gives each rule's shift in pixels from its `expected` height in each stretch, and how
    clearly it shows there: the rule's strength over that of the lines near it.
    """
    sums = np.add.reduceat(thin_lines(ink, pixels_per_row), stations, axis=1, dtype="f4")[:, :-1]
    profiles = sums / np.diff(stations)
    reach = round(REACH_ROWS * pixels_per_row)
    shifts = np.arange(-reach, reach + 1)
    heights = np.round(expected).astype(int)
    evidence = profiles[(heights[:, None] + shifts).clip(0, len(ink) - 1)].transpose(0, 2, 1)
    evidence = evidence / (evidence.max(axis=2, keepdims=True) + 8)
    path = _smoothest_path(evidence - DRIFT_COST * np.abs(shifts), shifts)
    before, at, after = (
        np.take_along_axis(evidence, (path + step).clip(0, 2 * reach)[..., None], 2)[..., 0]
        for step in (-1, 0, 1)
    )
    between_pixels = (after - before) / (before + at + after + 0.1)
    found = shifts[path] + between_pixels + (heights - expected)[:, None]
    return cv2.medianBlur(found.astype("f4"), 3), at - evidence.mean(axis=2)


def _smoothest_path(evidence: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """Viterbi down the rules, for every stretch at once."""
    bend = BEND_COST * np.abs(shifts[:, None] - shifts) ** 1.5
    total, steps = evidence[0], []
    for layer in evidence[1:]:
        options = total[:, None, :] - bend
        steps.append(options.argmax(axis=2))
        total = options.max(axis=2) + layer
    path = [total.argmax(axis=1)]
    for step in reversed(steps):
        path.append(step[np.arange(len(step)), path[-1]])
    return np.array(path[::-1])


def row_profile(ink: np.ndarray, left: float, right: float, pixels_per_row: int) -> np.ndarray:
    """How much of a thin horizontal line there is at each height, between two places."""
    band = ink[:, max(round(left), 0) : round(right)]
    profile = thin_lines(np.ascontiguousarray(band), pixels_per_row).mean(axis=1, dtype="f4")
    return np.sqrt(cv2.blur(profile[None], (3, 1))[0].clip(0))


def best_placing(profile: np.ndarray, placings: np.ndarray) -> np.ndarray:
    """Of the ways to place a set of rules, [way, rule], the one that lies on most lines."""
    scores = profile[np.round(placings).astype(int).clip(0, len(profile) - 1)].sum(axis=1)
    best: np.ndarray = placings[scores.argmax()]
    return best


def stretched(rules: np.ndarray, firsts: np.ndarray, lasts: np.ndarray) -> np.ndarray:
    """Placings for each shift of the first rule with each shift of the last."""
    along = (rules - rules[0]) / (rules[-1] - rules[0])
    shifts = firsts[:, None, None] * (1 - along) + lasts[:, None] * along
    return rules + shifts.reshape(-1, len(rules))


def settle(ink: np.ndarray, xs: np.ndarray, ys: np.ndarray, pixels_per_row: int) -> np.ndarray:
    """The projective map from the expected rules to those on a page whose top is about right.

    Without print at the foot, the rules alone show how a scan is stretched and keystoned.
    """
    reach, band = np.arange(-2.5 * pixels_per_row, 2.5 * pixels_per_row), 5 * pixels_per_row
    nudges, across = np.arange(-4, 5), np.ascontiguousarray(ink.T)
    sides, ends = [], []
    for x in (0.8 * xs[0] + 0.2 * xs[-1], 0.2 * xs[0] + 0.8 * xs[-1]):
        profile = row_profile(ink, x - band, x + band, pixels_per_row)
        even, bow = stretched(ys, nudges, reach), np.sin(np.linspace(0, np.pi, len(ys)))
        bowed = np.vstack([even + bow * depth for depth in range(-12, 13, 2)])
        sides.append((x, best_placing(profile, bowed)))
    for row in (2, len(ys) - 3):
        profile = row_profile(across, ys[row - 2], ys[row + 2], pixels_per_row)
        shifts = reach if row > 2 else np.arange(-8, 9)
        ends.append((row, best_placing(profile, stretched(xs, shifts, shifts))))
    expected = [(x, ys[row]) for x, _ in sides for row, _ in ends]
    seen = [(np.interp(x, xs, columns), rows[row]) for x, rows in sides for row, columns in ends]
    return cv2.getPerspectiveTransform(np.array(expected, "f4"), np.array(seen, "f4"))
