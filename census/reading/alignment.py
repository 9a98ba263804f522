"""Forced alignment: where in a cell each symbol of a known text lies."""

import numba
import numpy as np


@numba.njit(cache=True, nogil=True)
def best_path(log_frames: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, float]:
    """Each frame's state on the likeliest CTC path, and that path's log probability.

    Label n is state 2n + 1; the even states are the blanks around the labels.
    """
    count = 2 * len(labels) + 1
    symbols = np.zeros(count, np.int64)
    symbols[1::2] = labels
    scores, moves = np.full(count, -np.inf), np.zeros((len(log_frames), count), np.int8)
    scores[0] = 0
    for time, frame in enumerate(log_frames):
        for state in range(count - 1, -1, -1):
            best = scores[state]
            if state > 0 and scores[state - 1] > best:
                best, moves[time, state] = scores[state - 1], 1
            if state > 1 and symbols[state] != symbols[state - 2] and scores[state - 2] > best:
                best, moves[time, state] = scores[state - 2], 2
            scores[state] = best + frame[symbols[state]]
    state = count - 1 if count == 1 or scores[-1] > scores[-2] else count - 2
    score, path = scores[state], np.zeros(len(log_frames), np.int64)
    for time in range(len(log_frames) - 1, -1, -1):
        path[time] = state
        state -= moves[time, state]
    return path, score


def align(log_frames: np.ndarray, labels: list[int]) -> tuple[np.ndarray, float]:
    """The frame at the middle of each label, and the path's log probability."""
    path, score = best_path(log_frames, np.array(labels, np.int64))
    states = np.arange(1, 2 * len(labels), 2)
    return (path.searchsorted(states) + path.searchsorted(states, "right")) / 2, score


def frame_symbols(log_frames: np.ndarray, labels: list[int]) -> np.ndarray:
    """The symbol that each frame stands for."""
    symbols = np.zeros(2 * len(labels) + 1, np.int64)
    symbols[1::2] = labels
    return symbols[best_path(log_frames, symbols[1::2].copy())[0]]
