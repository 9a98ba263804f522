"""Proposes anchors: printed words that every scan shows in one place, and nowhere else nearby."""

from collections.abc import Sequence

import cv2
import numpy as np

from census.alphabet import squeeze
from census.layout.anchors import CHECK_PIXELS_PER_ROW, surroundings
from census.layout.form import Anchor, Box, size_of, window_of
from census.layout.grid import COLUMN_HEADING_ROWS
from census.layout.words import printed_words

READING_PIXELS_PER_ROW = 48
SHORTEST_WORD = 4
MOST_ANCHORS = {"title": 10, "column headings": 15, "foot": 10}
LEAST_MATCH = 0.55
LEAST_LEAD = 0.08  # over the best match at a wrong place


def read_print(picture: np.ndarray, extent: Box, rows: int) -> list[Anchor]:
    """The words above and below the table, on a picture at READING_PIXELS_PER_ROW."""
    outside = picture.copy()
    outside[window_of(extent, (0, 0, 1, rows), READING_PIXELS_PER_ROW)[0]] = 0
    for shape in ((1, 2 * READING_PIXELS_PER_ROW), (2 * READING_PIXELS_PER_ROW, 1)):
        outside = cv2.subtract(outside, cv2.morphologyEx(outside, cv2.MORPH_OPEN, np.ones(shape)))
    words = []
    for word in printed_words(outside):
        text = word.text.strip(".,;:()'\"")
        if text.isascii() and text.isalpha() and len(text) >= SHORTEST_WORD and word.conf > 55:
            edges = np.array([word.left, word.top, word.left + word.width, word.top + word.height])
            box = edges / READING_PIXELS_PER_ROW + extent[:2] * 2
            words.append(Anchor(text, tuple(box.round(2).tolist())))
    return words


def propose_anchors(
    readings: Sequence[list[Anchor]],
    shared: np.ndarray,
    pictures: Sequence[np.ndarray],
    extent: Box,
    rows: int,
) -> list[Anchor]:
    small, *scans = (_softened(picture, extent) for picture in (shared, *pictures))
    merits = {
        word: merit + 0.05 * len(word.text)  # long words are read more surely
        for word in _stable(readings)
        if (merit := _merit(surroundings(word, rows), small, scans, extent)) > 0
    }
    chosen: list[Anchor] = []
    for word in sorted(merits, key=lambda word: -merits[word]):
        near = [other for other in chosen if _zone(other) == _zone(word)]
        crowded = any((np.abs(np.subtract(word.centre, o.centre)) < (3, 1.5)).all() for o in near)
        repeated = squeeze(word.text) in (squeeze(other.text) for other in chosen)
        if not crowded and not repeated and len(near) < MOST_ANCHORS[_zone(word)]:
            chosen.append(word)
    return sorted(chosen, key=lambda word: (list(MOST_ANCHORS).index(_zone(word)), word.centre))


def _zone(word: Anchor) -> str:
    y = word.centre[1]
    return "foot" if y > 0 else "column headings" if y > -COLUMN_HEADING_ROWS else "title"


def _stable(readings: Sequence[list[Anchor]]) -> list[Anchor]:
    """The words that at least a quarter of the scans show at the same place."""
    groups: list[list[Anchor]] = []
    for word in (word for reading in readings for word in reading):
        for group in groups:
            apart = np.abs(np.subtract(word.centre, group[0].centre)).max()
            if group[0].text == word.text and apart < 0.4:
                group.append(word)
                break
        else:
            groups.append([word])
    return [
        Anchor(group[0].text, tuple(np.median([w.box for w in group], axis=0).round(2).tolist()))
        for group in groups
        if len(group) >= len(readings) / 4
    ]


def _softened(picture: np.ndarray, extent: Box) -> np.ndarray:
    size = size_of(extent, CHECK_PIXELS_PER_ROW)
    return cv2.GaussianBlur(cv2.resize(picture, size, interpolation=cv2.INTER_AREA), (3, 3), 0.7)


def _merit(box: Box, shared: np.ndarray, scans: Sequence[np.ndarray], extent: Box) -> float:
    """How well the word's picture matches the worse scans at its place, and only there."""
    if (np.subtract(box, extent) * (1, 1, -1, -1) < 0).any():
        return 0
    rows, columns = window_of(extent, box, CHECK_PIXELS_PER_ROW)
    wide = window_of(extent, tuple(np.add(box, (-12, -6, 12, 6))), CHECK_PIXELS_PER_ROW)
    y, x = rows.start - wide[0].start, columns.start - wide[1].start
    here, leads = [], []
    for scan in scans:
        matches = cv2.matchTemplate(scan[wide], shared[rows, columns], cv2.TM_CCOEFF_NORMED)
        here.append(matches[max(y - 3, 0) : y + 4, max(x - 3, 0) : x + 4].max())
        matches[max(y - 5, 0) : y + 6, max(x - 8, 0) : x + 9] = 0
        leads.append(here[-1] - matches.max())
    match, lead = np.quantile(here, 0.2), np.quantile(leads, 0.2)
    return float(match + lead) if match > LEAST_MATCH and lead > LEAST_LEAD else 0
