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
