"""Rules look the same a row up or down; the printed line numbers do not."""

from functools import cache

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from census.layout.anchors import CHECK_PIXELS_PER_ROW
from census.layout.form import Form, blank_ink
from census.layout.levelling import transform
from census.layout.rules import thin_lines

LEAST_MATCH = 0.12
CLEARLY = 2  # times as well
SINGLE_DIGIT_INK = 0.8
SLIPS = (0, -2, -1, 1, 2)
_PATCH = (round(0.7 * CHECK_PIXELS_PER_ROW), round(0.8 * CHECK_PIXELS_PER_ROW))
_PLAY = (2, 6)  # pixels by which printings differ in where the numbers stand


def side_of(form: Form, picture: np.ndarray, corners: np.ndarray) -> tuple[str, bool]:
    """The side that the numbers show, and whether the rows are confirmed."""
    patches = _numbers(form, picture, corners, _PLAY)
    seen = _unit(patches)
    units = _units(seen)
    matches = {s: units @ _units(_printed(form, s)).swapaxes(2, 3) for s in form.first_lines}

    def likeness(side: str) -> float:
        """The units are the same on both sides, so they fix the nudge and the tens decide."""
        placed = np.arange(len(seen)), np.trace(matches[side], axis1=2, axis2=3).argmax(axis=1)
        own, printed = (
            _unit(numbers - numbers.mean(axis=2, keepdims=True))
            for numbers in (seen[placed][:, None], _printed(form, side))
        )
        # Printings differ in their type, but in all of them lines 1 to 9 take less ink.
        single_digits = SINGLE_DIGIT_INK - _ink_of_first_lines(patches[placed])
        sign = 1 if form.first_lines[side] == 1 else -1
        return float((own * printed).sum(axis=3).mean() + 0.5 * sign * single_digits)

    side = max(form.first_lines, key=likeness)
    by_row = matches[side].reshape(-1, form.rows, form.rows)
    thirds = [
        [_typical(by_row[:, rows, rows + slip]).max() for slip in SLIPS]
        for rows in np.array_split(np.arange(2, form.rows - 2), 3)
    ]
    in_place, slipped = np.array(thirds)[:, 0], np.array(thirds)[:, 1:].max(axis=1)
    if (in_place > np.maximum(slipped, LEAST_MATCH)).all():
        return side, True
    # Numbers that clearly match in one third are to be believed in the others.
    disproved = (in_place > CLEARLY * slipped).any() and (slipped > CLEARLY * in_place).any()
    return side, not disproved and _ends_there(picture, corners)


def _ink_of_first_lines(patches: np.ndarray) -> float:
    """Against that of the later lines, given patches by [strip, row]."""
    pictures = patches.reshape(*patches.shape[:2], *_PATCH)
    pictures = pictures - pictures.min(axis=2, keepdims=True)
    ink = (pictures - pictures.min(axis=3, keepdims=True)).sum(axis=(2, 3))
    return float(np.median(ink[:, :9], axis=1).sum() / (np.median(ink[:, 9:29], axis=1).sum() + 1))


def _ends_there(picture: np.ndarray, corners: np.ndarray) -> bool:
    """Whether the column rules stop at the last row. The anchors have fixed the first."""
    uprights = cv2.dilate(thin_lines(picture.T.copy(), 2 * CHECK_PIXELS_PER_ROW), np.ones((3, 1)))

    def strength(rows_down: float) -> float:
        places = corners[-1] + (0, rows_down * CHECK_PIXELS_PER_ROW)
        x, y = np.round(places).astype(int).clip(0, np.subtract(uprights.shape, 1)).T
        return float(np.median(uprights[x, y]))

    above = strength(-1.5)
    return strength(-0.5) > 0.5 * above > 10 and strength(0.5) < 0.3 * above


def _typical(matches: np.ndarray) -> np.ndarray:
    """Without the best and worst rows: some printings ring a few numbers, and clerks cross some."""
    trim = matches.shape[1] // 5
    typical: np.ndarray = np.sort(matches)[:, trim : matches.shape[1] - trim].mean(axis=1)
    return typical


@cache
def _printed(form: Form, side: str) -> np.ndarray:
    ideal = transform(form.ideal_corners(), form.to_pixels(CHECK_PIXELS_PER_ROW))
    return _unit(_numbers(form, blank_ink(form, side, CHECK_PIXELS_PER_ROW), ideal, (0, 0)))


def _numbers(
    form: Form, picture: np.ndarray, corners: np.ndarray, play: tuple[int, int]
) -> np.ndarray:
    """Their pictures as vectors, by [strip, nudge, row]."""
    size = (_PATCH[1] + 2 * play[1], _PATCH[0] + 2 * play[0])
    strips = []
    for left, right in form.line_numbers:
        column = np.abs(form.column_rules - left).argmin()
        offset = ((left + right) / 2 - form.column_rules[column]) * CHECK_PIXELS_PER_ROW
        centres = (corners[1:, column] + corners[:-1, column]) / 2 + (offset, 0)
        patches = [cv2.getRectSubPix(picture, size, tuple(centre)) for centre in centres]
        blurred = np.array([cv2.GaussianBlur(patch, (3, 3), 0) for patch in patches], "f4")
        nudged = sliding_window_view(blurred, _PATCH, (1, 2))
        strips.append(nudged.reshape(form.rows, -1, np.prod(_PATCH)).transpose(1, 0, 2))
    return np.array(strips)


def _units(numbers: np.ndarray) -> np.ndarray:
    """Less what neighbouring rows share, such as the rules and the tens."""
    before, after, two_before, two_after = (np.roll(numbers, by, 2) for by in (1, -1, 2, -2))
    # The median of the four, so that one ringed number does not mark its neighbours.
    low = np.maximum(np.minimum(before, after), np.minimum(two_before, two_after))
    high = np.minimum(np.maximum(before, after), np.maximum(two_before, two_after))
    return _unit(numbers - (low + high) / 2)


def _unit(vectors: np.ndarray) -> np.ndarray:
    centred = vectors - vectors.mean(axis=3, keepdims=True)
    unit: np.ndarray = centred / (np.linalg.norm(centred, axis=3, keepdims=True) + 1e-3)
    return unit
