"""New words in a real hand, joined from pieces of that writer's own cells.

A reader that sees the same 2,000 names again and again learns the names. Spliced ones
keep the strokes real and make it read the letters.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch

from census.alphabet import LETTERS, encode
from census.training.batches import Sample
from census.training.networks import LineReader
from census.training.real_cells import RealCell, roughen

FRAME_PIXELS = 4
WORST_ALIGNMENT = -2.2  # mean log probability of a symbol, below which its place is a guess
REPEATS_KEPT = 2
_SLANTS = np.linspace(-0.1, 0.9, 11)


@dataclass(frozen=True)
class _Aligned:
    upright: np.ndarray
    symbols: str
    cuts: np.ndarray  # x before each symbol, and after the last


def align(log_frames: np.ndarray, labels: list[int]) -> tuple[np.ndarray, float]:
    """The frame at the middle of each label on the best CTC path, and that path's score."""
    states = np.zeros(2 * len(labels) + 1, int)
    states[1::2] = labels
    may_skip = np.r_[False, False, states[2:] != states[:-2]]
    scores = np.r_[0, np.full(len(states) - 1, -np.inf)]
    moves = []
    for frame in log_frames[:, states]:
        options = np.full((3, len(states)), -np.inf)
        options[0], options[1, 1:], options[2, 2:] = scores, scores[:-1], scores[:-2]
        options[2, ~may_skip] = -np.inf
        moves.append(options.argmax(axis=0))
        scores = options.max(axis=0) + frame
    state = len(states) - 2 + int(scores[-2:].argmax())
    score, path = float(scores[state]), []
    for move in reversed(moves):
        path.append(state)
        state -= move[state]
    ordered, symbols = np.array(path[::-1]), np.arange(1, len(states), 2)
    middles = (ordered.searchsorted(symbols) + ordered.searchsorted(symbols, "right")) / 2
    return middles, score


def _sheared(cell: np.ndarray, slant: float) -> np.ndarray:
    matrix = np.array([[1, slant, -slant * 22], [0, 1, 0]])
    return cv2.warpAffine(cell, matrix, cell.shape[::-1], borderMode=cv2.BORDER_REPLICATE)


def _slant(cells: list[np.ndarray]) -> float:
    """The shear that stands the strokes up, so that a straight cut passes between letters."""
    writing = np.hstack([cell[:, 14:-14] for cell in cells[:40]])
    return float(max(_SLANTS, key=lambda slant: _sheared(writing, slant)[6:28].sum(axis=0).var()))


class Splicer:
    def __init__(self, reader: LineReader, cells: Sequence[RealCell]) -> None:
        by_sheet: dict[object, dict[str, list[RealCell]]] = defaultdict(lambda: defaultdict(list))
        for cell in cells:
            if cell.width > 80 and len(cell.symbols) > 3 and "?" not in cell.label:
                by_sheet[cell.sheet][cell.symbols].append(cell)
        self._hands: list[tuple[float, list[_Aligned]]] = []
        for by_text in by_sheet.values():
            chosen = [cell for same in by_text.values() for cell in same[:REPEATS_KEPT]]
            pictures = [cell.cut() for cell in chosen]
            slant = _slant(pictures)
            aligned = [
                found
                for cell, picture in zip(chosen, pictures, strict=True)
                if (found := _cut_points(reader, picture, cell.symbols, slant))
            ]
            if len(aligned) > 10:
                self._hands.append((slant, aligned))

    @property
    def has_pieces(self) -> bool:
        return bool(self._hands)

    def sample(self, rng: np.random.Generator) -> Sample:
        slant, cells = self._hands[rng.integers(len(self._hands))]
        pieces, text, length = [], "", rng.integers(7, 16)
        while True:
            cell = cells[rng.integers(len(cells))]
            symbols = cell.symbols
            # A capital follows a gap, and a small letter a letter.
            starts = [
                at
                for at in range(len(symbols))
                if symbols[at] in LETTERS and (symbols[at - 1 : at] in " ") == text.endswith(" ")
            ]
            if text and not starts:
                continue
            start = int(rng.choice(starts)) if text else 0
            last = len(text) + len(symbols) - start >= length and len(text) >= length - 5
            end = len(symbols) if last else min(start + int(rng.integers(2, 6)), len(symbols))
            right = cell.cuts[end] + (rng.integers(4, 16) if last else 0)
            pieces.append(cell.upright[:, cell.cuts[start] if text else 0 : right])
            text += symbols[start:end]
            if last:
                break
        joined = _sheared(np.hstack(pieces), rng.normal(-slant, 0.15))
        size = (max(round(joined.shape[1] * rng.uniform(0.8, 1.15)), 48), len(joined))
        return roughen(rng, cv2.resize(joined, size)), encode(text)


def _cut_points(
    reader: LineReader, picture: np.ndarray, symbols: str, slant: float
) -> _Aligned | None:
    with torch.no_grad():
        # The convolutions alone: an LSTM may emit a letter well away from its ink.
        frames = reader.eval().both_outputs(torch.from_numpy(picture[None]))[1][0].numpy()
    middles, score = align(frames, encode(symbols))
    if not score > WORST_ALIGNMENT * len(symbols):
        return None
    upright = _sheared(picture, slant)
    xs = middles * FRAME_PIXELS
    ink = cv2.blur(upright[6:28].astype("f4"), (3, 1)).sum(axis=0)
    cuts = []
    for before, after in zip(np.r_[xs[0] - 16, xs], np.r_[xs, xs[-1] + 20], strict=True):
        # The thinnest place in the middle half of the way between two letters.
        low, high = np.clip(
            [0.75 * before + 0.25 * after, 0.25 * before + 0.75 * after], 0, len(ink) - 1
        ).astype(int)
        cuts.append(low + int(ink[low : high + 1].argmin()))
    return _Aligned(upright, symbols, np.array(cuts))
