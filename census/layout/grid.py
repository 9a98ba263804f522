"""Page to grid: registers the form, follows its rules and checks the result."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from census.layout import anchors, rules
from census.layout.anchors import CHECK_PIXELS_PER_ROW, scaling, transform
from census.layout.cells import ink_of, quad_of, rescale
from census.layout.form import Form, blank_ink

Finder = Callable[[Form, np.ndarray], Iterator[np.ndarray]]
SMALLEST_ROW_PIXELS = 10
LEAST_HEADING_SHARE = 0.65  # of the anchors among the column headings
LEAST_RULE_CLARITY = 0.2
FAINT_RULE_CLARITY = 0.05
LEAST_LINE_NUMBER_MATCH = 0.12


class NoGridError(Exception):
    """Registration gave up. `form_seen` tells a damaged schedule from some other page."""

    def __init__(self, cause: str, form_seen: bool = True) -> None:
        super().__init__(cause)
        self.form_seen = form_seen


@dataclass(frozen=True)
class Grid:
    corners: np.ndarray  # [row rule, column rule] -> x, y on the page
    side: str
    unclear_rows: frozenset[int]  # from 0: those whose rules could not be followed
    page_size: tuple[int, int]

    def doubt(self, row: int, column: int) -> str:
        """Why a cell's place cannot be trusted, if it cannot."""
        quad = quad_of(self.corners, row, column)
        if (quad < -2).any() or (quad > np.add(self.page_size, 2)).any():
            return "the cell runs off the scan"
        return "the row's rules could not be followed" if row in self.unclear_rows else ""


def find_grid(form: Form, grey: np.ndarray, finder: Finder) -> Grid:
    refusal = NoGridError(f"the {form.year} schedule's printed words were not found", False)
    for guess in finder(form, grey):
        try:
            return _checked_grid(form, grey, guess)
        except NoGridError as error:
            refusal = error if error.form_seen >= refusal.form_seen else refusal
    raise refusal


def _checked_grid(form: Form, grey: np.ndarray, to_page: np.ndarray) -> Grid:
    top, bottom = transform(np.array([[40.0, 0], [40, form.rows]]), to_page)
    row_height = float(np.hypot(*(bottom - top))) / form.rows
    if row_height < SMALLEST_ROW_PIXELS:
        raise NoGridError(f"the scan is too small to read: rows are {row_height:.0f} pixels high")
    scale = CHECK_PIXELS_PER_ROW / row_height
    ink = ink_of(rescale(grey, scale), CHECK_PIXELS_PER_ROW)
    to_ink, found = anchors.refine(form, ink, scaling(scale) @ to_page)
    headings = {anchor for anchor in form.anchors if -5 < anchor.centre[1] < 0}
    if len(headings.intersection(found)) < LEAST_HEADING_SHARE * len(headings):
        raise NoGridError(f"the column headings are not those of the {form.year} schedule", False)
    picture = anchors.rectify(form, ink, to_ink)
    corners, row_clarity = _ruled_corners(form, picture)
    side = _side(form, picture, corners)
    to_page = scaling(1 / scale) @ to_ink @ np.linalg.inv(form.to_pixels(CHECK_PIXELS_PER_ROW))
    faint = row_clarity < FAINT_RULE_CLARITY
    unclear = frozenset(np.flatnonzero(faint[:-1] & faint[1:]).tolist())
    return Grid(transform(corners, to_page), side, unclear, grey.shape[::-1])


def _ruled_corners(form: Form, picture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where the rules cross in the picture, and how clearly each row rule shows."""
    corners = transform(form.ideal_corners(), form.to_pixels(CHECK_PIXELS_PER_ROW))
    xs, ys = corners[0, :, 0].copy(), corners[:, 0, 1].copy()
    row_shifts, row_clarity = _shifts(picture, ys, xs, stretches=14)
    column_shifts, column_clarity = _shifts(picture.T.copy(), xs, ys, stretches=10)
    read = [field.column + edge for field in form.fields.values() for edge in (0, 1)]
    if column_clarity[read].mean() < LEAST_RULE_CLARITY:
        raise NoGridError(f"the columns are not ruled as on the {form.year} schedule")
    corners[..., 0] += column_shifts.T
    corners[..., 1] += row_shifts
    return corners, row_clarity


def _shifts(
    picture: np.ndarray, rules_at: np.ndarray, crossings: np.ndarray, stretches: int
) -> tuple[np.ndarray, np.ndarray]:
    stations = np.linspace(crossings[0], crossings[-1], stretches + 1).astype(int)
    shifts, clarity = rules.follow(picture, rules_at, stations, CHECK_PIXELS_PER_ROW)
    middles = (stations[1:] + stations[:-1]) / 2
    return np.array([np.interp(crossings, middles, rule) for rule in shifts]), clarity.mean(axis=1)


def _side(form: Form, picture: np.ndarray, corners: np.ndarray) -> str:
    """The side whose printed line numbers match, in the rows where the rules put them.

    The rules alone look the same a row up or down; the numbers do not.
    """
    ideal = transform(form.ideal_corners(), form.to_pixels(CHECK_PIXELS_PER_ROW))
    seen = _line_numbers(form, picture, corners)
    matches = {
        side: _number_matches(
            seen, _line_numbers(form, blank_ink(form, side, CHECK_PIXELS_PER_ROW), ideal)
        )
        for side in form.first_lines
    }
    side = max(matches, key=lambda side: np.trace(matches[side], axis1=1, axis2=2).max())
    for rows in np.array_split(np.arange(2, form.rows - 2), 3):
        by_slip = {
            slip: matches[side][:, rows, rows + slip].mean(axis=1).max() for slip in range(-2, 3)
        }
        if by_slip[0] < max(*by_slip.values(), LEAST_LINE_NUMBER_MATCH):
            raise NoGridError("the printed line numbers do not confirm the rows")
    return side


def _line_numbers(form: Form, picture: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """Pictures of the numbers, [strip, row], less what they all share, such as the rules."""
    strips = []
    for left, right in form.line_numbers:
        column = 0 if left < 0 else -1
        offset = ((left + right) / 2 - form.column_rules[column]) * CHECK_PIXELS_PER_ROW
        centres = (corners[1:, column] + corners[:-1, column]) / 2 + (offset, 0)
        size = (round(0.8 * CHECK_PIXELS_PER_ROW), round(0.7 * CHECK_PIXELS_PER_ROW))
        patches = [cv2.getRectSubPix(picture, size, tuple(centre)) for centre in centres]
        numbers = np.array([cv2.GaussianBlur(patch, (3, 3), 0) for patch in patches], "f4")
        numbers /= numbers.std(axis=(1, 2), keepdims=True) + 5
        strips.append(numbers - numbers.mean(axis=0))
    return np.array(strips)


def _number_matches(seen: np.ndarray, printed: np.ndarray) -> np.ndarray:
    """Correlation of each seen row with each printed row, for each strip and small nudge."""

    def unit(patches: np.ndarray) -> np.ndarray:
        flat = patches.reshape(len(patches), -1)
        flat = flat - flat.mean(axis=1, keepdims=True)
        scaled: np.ndarray = flat / (np.linalg.norm(flat, axis=1, keepdims=True) + 1e-3)
        return scaled

    # Printings differ by a pixel or two in where the numbers stand.
    nudges = [(y, x) for y in range(-2, 3) for x in range(-2, 3)]
    options = [
        unit(np.roll(strip, nudge, (1, 2))) @ unit(reference).T
        for strip, reference in zip(seen, printed, strict=True)
        for nudge in nudges
    ]
    return np.array(options)
