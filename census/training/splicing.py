"""New words in a real hand, joined from pieces of that writer's own cells.

A reader that sees the same 2,000 names again and again learns the names. Spliced ones
keep the strokes real and make it read the letters.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch

from census.alphabet import GIVEN_TAG, LETTERS, STROKE, TAGS, encode
from census.reading.alignment import align
from census.training.batches import Sample
from census.training.networks.layers import LineReader
from census.training.real_cells import RealCell, roughen

FRAME_PIXELS = 4
WORST_ALIGNMENT = -2.2  # mean log probability of a symbol, below which its place is a guess
REPEATS_KEPT = 2
LONGEST_RUN = 4
WIDEST_FRAME = 216  # a spelt word borrows its margins from a cell narrower than a name's
_SLANTS = np.linspace(-0.1, 0.9, 11)


@dataclass(frozen=True)
class _Aligned:
    upright: np.ndarray
    symbols: str
    cuts: np.ndarray  # x before each symbol, and after the last


def _sheared(cell: np.ndarray, slant: float) -> np.ndarray:
    matrix = np.array([[1, slant, -slant * 22], [0, 1, 0]])
    return cv2.warpAffine(cell, matrix, cell.shape[::-1], borderMode=cv2.BORDER_REPLICATE)


def _slant(cells: list[np.ndarray]) -> float:
    """The shear that stands the strokes up, so that a straight cut passes between letters."""
    writing = np.hstack([cell[:, 14:-14] for cell in cells[:40]])
    return float(max(_SLANTS, key=lambda slant: _sheared(writing, slant)[6:28].sum(axis=0).var()))


class _RealHand:
    """One sheet's aligned cells, indexed by the runs of letters in them."""

    def __init__(self, slant: float, cells: list[_Aligned]) -> None:
        self.slant, self.cells = slant, cells
        self.runs: dict[str, list[np.ndarray]] = defaultdict(list)
        for cell in cells:
            text = _with_capitals(cell.symbols)
            # The stroke runs on into the gap after it, so the two stay together.
            for start in range(len(text)):
                if text[:start] == STROKE:
                    continue
                for end in range(start + 1, min(start + LONGEST_RUN, len(text)) + 1):
                    self.runs[text[start:end]].append(
                        cell.upright[:, cell.cuts[start] : cell.cuts[end]]
                    )

    def join(
        self, rng: np.random.Generator, pieces: list[np.ndarray], symbols: str, widen: float = 1
    ) -> Sample:
        joined = _sheared(np.hstack(pieces), rng.normal(-self.slant, 0.2))
        size = (max(round(joined.shape[1] * widen * rng.uniform(0.72, 1.12)), 48), len(joined))
        return roughen(rng, cv2.resize(joined, size)), encode(symbols)


def _with_capitals(symbols: str) -> str:
    return " ".join(word.capitalize() for word in symbols.split(" "))


class Splicer:
    def __init__(
        self, reader: LineReader, cells: Sequence[RealCell], by_early_layers: bool = True
    ) -> None:
        """The early layers align best, since an LSTM may emit a letter well away from its ink."""
        by_sheet: dict[object, dict[str, list[RealCell]]] = defaultdict(lambda: defaultdict(list))
        for cell in cells:
            words = cell.width > 100 and len(cell.symbols) > 3
            if (
                (words or re.fullmatch(r"\d\d\d?", cell.symbols))
                and cell.row
                and "?" not in cell.label
            ):
                by_sheet[cell.sheet][cell.symbols].append(cell)
        self._hands: list[_RealHand] = []
        self._numbers: list[_RealHand] = []
        for by_text in by_sheet.values():
            chosen = [cell for same in by_text.values() for cell in same[:REPEATS_KEPT]]
            pictures = [cell.cut() for cell in chosen]
            slant = _slant([picture for picture in pictures if picture.shape[1] > 100] or pictures)
            aligned = [
                found
                for cell, picture in zip(chosen, pictures, strict=True)
                if (
                    found := _cut_points(
                        _frames(reader, picture, by_early_layers), picture, cell.symbols, slant
                    )
                )
            ]
            for hands, digits in ((self._hands, False), (self._numbers, True)):
                if len(own := [cell for cell in aligned if cell.symbols.isdigit() == digits]) > 10:
                    hands.append(_RealHand(slant, own))

    @property
    def has_words(self) -> bool:
        return bool(self._hands)

    @property
    def has_numbers(self) -> bool:
        return bool(self._numbers)

    def spell(self, rng: np.random.Generator, target: str) -> Sample | None:
        """A chosen text, from the first of a few hands that has all its letters."""
        target = target.removesuffix(f"{GIVEN_TAG}{STROKE}h")  # a hyphen, unlike the stroke
        text = _with_capitals(re.sub(f"[{TAGS}]", " ", target).strip())
        for index in rng.integers(len(self._hands), size=8):
            hand = self._hands[index]
            frames = [c for c in hand.cells if c.upright.shape[1] < WIDEST_FRAME]
            if not frames or not all(letter in hand.runs for letter in text):
                continue
            frame = frames[rng.integers(len(frames))]
            pieces, rest = [frame.upright[:, : frame.cuts[0]]], text
            while rest:
                run = rest[: rng.integers(2, LONGEST_RUN + 1)]
                while run not in hand.runs:
                    run = run[:-1]
                pieces.append(hand.runs[run][rng.integers(len(hand.runs[run]))])
                rest = rest[len(run) :]
            end = frame.upright[:, frame.cuts[-1] :]
            return hand.join(rng, [*pieces, end[:, : rng.integers(6, 40)]], target)
        return None

    def number(self, rng: np.random.Generator) -> Sample:
        """The first digit of one number and the last of another."""
        hand = self._numbers[rng.integers(len(self._numbers))]
        first, last = (hand.cells[at] for at in rng.integers(len(hand.cells), size=2))
        pieces = [first.upright[:, : first.cuts[1]], last.upright[:, last.cuts[-2] :]]
        return hand.join(rng, pieces, first.symbols[0] + last.symbols[-1], widen=1.1)

    def sample(self, rng: np.random.Generator) -> Sample:
        """Nonsense from longer pieces, whose joins are fewer."""
        hand = self._hands[rng.integers(len(self._hands))]
        cells = hand.cells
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
        return hand.join(rng, pieces, text)


@torch.no_grad()
def _frames(reader: LineReader, picture: np.ndarray, by_early_layers: bool) -> np.ndarray:
    whole, _, early = reader.eval().outputs(torch.from_numpy(picture[None]))
    return (early if by_early_layers else whole)[0].numpy()


def _cut_points(
    frames: np.ndarray, picture: np.ndarray, symbols: str, slant: float
) -> _Aligned | None:
    middles, score = align(frames, encode(symbols))
    if not score > WORST_ALIGNMENT * len(symbols):
        return None
    upright = _sheared(picture, slant)
    xs = middles * FRAME_PIXELS
    ink = cv2.blur(upright[6:28].astype("f4"), (3, 1)).sum(axis=0)
    cuts = []
    for before, after in zip(np.r_[xs[0] - 20, xs], np.r_[xs, xs[-1] + 24], strict=True):
        # The thinnest place in the middle half of the way between two letters.
        low, high = np.clip(
            [0.75 * before + 0.25 * after, 0.25 * before + 0.75 * after], 0, len(ink) - 1
        ).astype(int)
        cuts.append(low + int(ink[low : high + 1].argmin()))
    return _Aligned(upright, symbols, np.array(cuts))
