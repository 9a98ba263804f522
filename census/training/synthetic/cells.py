"""Synthetic cells, in the shape that layout.cells cuts real ones."""

from collections import defaultdict, deque
from collections.abc import Callable

import cv2
import numpy as np

from census.alphabet import STROKE
from census.layout.cells import (
    CELL_HEIGHT,
    NARROW_PIXELS_PER_ROW,
    ROW_PIXELS,
    SIDE_MARGIN_ROWS,
    TOP_MARGIN,
    WIDE_PIXELS_PER_ROW,
    cut_width,
)
from census.training.synthetic import film, marks
from census.training.synthetic.glyphs import Font, Strokes
from census.training.synthetic.hand import Hand, draw, extent
from census.training.synthetic.texts import Entry, Texts

NARROW_ROWS = {
    "sex": 1.05, "race": 1.38, "age": 1.38, "marital": 1.38, "year": 1.7, "code": 1.38, "number": 2,
}  # fmt: skip
WIDEST_WRITING = 280
MARKED_NAMES = 0.14
CORRECTED = {"age": 0.03, "birthplace": 0.04, "relation": 0.02, "marital": 0.02, "number": 0.1}
RINGED_AGES = 0.02
Backgrounds = Callable[[np.random.Generator, int], np.ndarray]  # an empty cell of a width
BASELINE = TOP_MARGIN + ROW_PIXELS
_HEADROOM = 14  # drawn above and below, to be seen as a neighbour's ascenders and descenders
_TALL = CELL_HEIGHT + 2 * _HEADROOM


def write_entry(rng: np.random.Generator, hand: Hand, written: str) -> Strokes:
    """Pen paths for an entry, with the surname's stroke and stacked twelfths."""
    if written.startswith(STROKE):
        length, height, style = rng.uniform(12, 90), rng.uniform(2, 13), rng.random()
        stroke = [np.array([[0, height], [length, height + rng.normal(0, 1.5)]])]
        if style < 0.12:
            stroke = [s + (length / 2, 0) for s in hand.write('""')] if style < 0.08 else []
        indent = max(length + rng.uniform(2, 25), 0 if stroke else 60)
        return stroke + [s + (indent, 0) for s in hand.write(written[2:])]
    if written.endswith("/12"):
        years, _, months = written[:-3].rpartition(" ")
        whole, above, below = hand.write(years), hand.write(months), hand.write("12")
        x, size = extent(whole) + rng.uniform(-1, 4), rng.uniform(0.45, 0.9)
        if rng.random() < 0.7:
            level = rng.uniform(7, 18)
            places = [
                (x + rng.uniform(2, 11) / len(months), level + rng.uniform(1.5, 5)),
                (x + rng.uniform(-3, 2), level - 1 - 21 * size),
            ]
            bar = [[x, level], [x + rng.uniform(18, 32) * size, level + rng.uniform(-1, 4)]]
        else:
            slash = x + extent(above) * size
            places, bar = [(x, 12), (slash + 2, -2)], [[slash - 7, -1], [slash + 7, 24]]
        parts = [
            s * size + at for part, at in zip((above, below), places, strict=True) for s in part
        ]
        return [*whole, *parts, *([np.array(bar)] if rng.random() < 0.92 else [])]
    return hand.write(written)


class CellPainter:
    def __init__(self, fonts: list[Font], digits: dict[str, np.ndarray]) -> None:
        self._fonts, self._digits, self._texts = fonts, digits, Texts()
        self._recent: dict[bool, deque[np.ndarray]] = defaultdict(lambda: deque(maxlen=12))

    def cell(
        self,
        rng: np.random.Generator,
        kind: str,
        width: int | None = None,
        backgrounds: Backgrounds | None = None,
    ) -> tuple[np.ndarray, Entry]:
        """A cell of a kind that Texts knows. A wide one fits its text unless given a `width`."""
        narrow = kind in NARROW_ROWS
        empty = rng.random() < (0.15 if kind in ("year", "code") else 0.02)
        entry = Entry("") if empty else self._texts.entry(kind, rng)
        if narrow:
            roomy = 0.45 * len(entry.written) + 0.5 if kind == "number" else np.inf
            width = cut_width(min(NARROW_ROWS[kind], roomy))
        if width and entry.written.isdigit() and rng.random() < 0.4:
            ink = self._real_digits(rng, entry.written, width)
        else:
            ink = self._inked(rng, self._strokes(rng, kind, entry.written), width, narrow)
        if backgrounds and rng.random() < 0.4:
            cell = np.maximum(ink[_HEADROOM:-_HEADROOM], backgrounds(rng, ink.shape[1]))
            return film.damage(rng, cell, 0.4), entry
        return _on_form(rng, self._among_neighbours(rng, ink, narrow), narrow), entry

    def line(self, rng: np.random.Generator, ink: np.ndarray, symbols: int) -> np.ndarray:
        """A line from another collection, brought to the size of the writing in a cell."""
        scale = np.clip(rng.uniform(8.5, 12.5) * (symbols + 2) / ink.shape[1], 0.5, 1.6)
        tall = np.clip(scale**0.6 * rng.uniform(0.75, 1.05), 0.6, 1.15)
        width, height = max(int(ink.shape[1] * scale), 4), int(ink.shape[0] * tall)
        small = cv2.resize(ink, (width, height), interpolation=cv2.INTER_AREA)
        small = cv2.convertScaleAbs(small, alpha=255 / max(np.percentile(small[::2], 98), 100))
        # The small letters are where a row of pixels crosses the most strokes.
        crossings = np.abs(np.diff(small.astype("f4"), axis=1)).sum(axis=1) + 1
        middle = np.average(np.arange(height), weights=(crossings / crossings.max()) ** 4)
        top = BASELINE - rng.uniform(4, 11) - middle
        placed = film.shifted(small, (CELL_HEIGHT, max(width + 22, 48)), rng.uniform(6, 14), top)
        return _on_form(rng, film.warp(rng, film.repen(rng, placed), 0.7), narrow=False)

    def _strokes(self, rng: np.random.Generator, kind: str, written: str) -> Strokes:
        hand = Hand(rng, self._fonts)
        strokes, chance = write_entry(rng, hand, written), rng.random()
        end = extent(strokes)
        if kind == "name" and chance < MARKED_NAMES:
            gap = rng.uniform(0, 40)
            return strokes + [s + (end + gap, 0) for s in marks.beside_name(rng, hand)]
        if written and chance < CORRECTED.get(kind, 0):
            wrong = self._texts.entry(kind, rng).written
            if kind == "number" and written.isdigit():  # a clerk renumbers the families
                wrong = str(abs(int(written) + rng.integers(-4, 5)))
            return marks.corrected(rng, hand.write(wrong), strokes)
        if kind == "age" and chance > 1 - RINGED_AGES:
            ring = marks.ring(rng, (end / 2, 10), end / 2 + rng.uniform(6, 12))
            return [s + (6, 0) for s in (*strokes, ring)]
        return strokes

    def _inked(
        self, rng: np.random.Generator, strokes: Strokes, width: int | None, narrow: bool
    ) -> np.ndarray:
        tall = rng.uniform(0.55, 1.1) if narrow else rng.uniform(0.65, 1.2)
        wide = tall * rng.uniform(0.8, 1.5) if narrow else rng.uniform(0.7, 1.5)
        length = extent(strokes) + 1
        if width:
            wide = min(wide, (width - rng.uniform(10, 22)) / length)
            slack = width - 18 - length * wide
            left = 9 + slack * rng.beta(2, 2 if narrow else 4) + rng.normal(0, 1.5)
        else:
            wide, left = min(wide, WIDEST_WRITING / length), rng.uniform(4, 20)
            width = max(int(left + length * wide + rng.uniform(0, 24)), 48)
        origin = (left, _HEADROOM + BASELINE - rng.uniform(-2.5, 6))
        # Running out of room, a writer crams the last letters.
        cram = rng.uniform(0, 0.35) if rng.random() < 0.3 else 0
        pixels = [
            stroke * (wide, -tall) * (1 + (cram, 0) * (1 - stroke / length)) + origin
            for stroke in strokes
        ]
        pressure = rng.uniform(0.2, 0.7) if rng.random() < 0.4 else 0
        ink = draw(pixels, (_TALL, width), rng.uniform(0.7, 1.6), rng.uniform(0, 0.6), pressure)
        return film.fade(rng, ink) if rng.random() < 0.2 else ink

    def _real_digits(self, rng: np.random.Generator, number: str, width: int) -> np.ndarray:
        pieces = []
        for digit in number:
            image = self._digits[digit][rng.integers(len(self._digits[digit]))]
            inked = np.flatnonzero(image.any(axis=0))
            pieces.append(image[:, max(inked[0] - rng.integers(3), 0) : inked[-1] + 1])
        row = np.hstack(pieces)
        tall, slant = rng.uniform(0.65, 1.0), rng.uniform(-0.1, 0.4)
        wide = min(tall * rng.uniform(0.8, 1.3), (width - 16) / row.shape[1])
        left = (width - row.shape[1] * wide) / 2 + 14 * slant + rng.normal(0, 2.5)
        top = _HEADROOM + BASELINE - 24 * tall - rng.uniform(0, 5)
        matrix = np.array([[wide, -slant, left], [0, tall, top]])
        return film.repen(rng, cv2.warpAffine(row, matrix, (width, _TALL)))

    def _among_neighbours(
        self, rng: np.random.Generator, ink: np.ndarray, narrow: bool
    ) -> np.ndarray:
        shape, margin = (CELL_HEIGHT, ink.shape[1]), _margin(narrow)
        cell = ink[_HEADROOM:-_HEADROOM]
        recent = self._recent[narrow]
        for side in ("above", "below", "left", "right") if recent else ():
            if rng.random() < (0.8 if narrow or side in ("above", "below") else 0.3):
                other = recent[rng.integers(len(recent))]
                x, y = {
                    "above": (rng.uniform(-8, 8), -ROW_PIXELS),
                    "below": (rng.uniform(-8, 8), ROW_PIXELS + 1),
                    "left": (2 * margin - other.shape[1] - rng.uniform(-2, 5), 0),
                    "right": (shape[1] - 2 * margin + rng.uniform(-2, 4), 0),
                }[side]
                cell = np.maximum(cell, film.shifted(other, shape, x, y - _HEADROOM))
        recent.append(ink)
        return cell


def _margin(narrow: bool) -> float:
    return SIDE_MARGIN_ROWS * (NARROW_PIXELS_PER_ROW if narrow else WIDE_PIXELS_PER_ROW)


def _on_form(rng: np.random.Generator, ink: np.ndarray, narrow: bool) -> np.ndarray:
    faded = cv2.convertScaleAbs(ink, alpha=min(rng.uniform(0.25, 1.9), 1))
    return film.damage(rng, np.maximum(faded, film.rules(rng, ink.shape, _margin(narrow))), 1.0)
