"""Page to grid: registers the form, follows its rules and checks the result."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from census.layout import anchors, rules
from census.layout.anchors import CHECK_PIXELS_PER_ROW, Guess
from census.layout.cells import ink_of, rescale
from census.layout.form import Form, quad_of_box
from census.layout.levelling import scaling, transform
from census.layout.line_numbers import side_of

Finder = Callable[[Sequence[Form], np.ndarray], Iterator[Guess]]
SMALLEST_ROW_PIXELS = 10
COLUMN_HEADING_ROWS = 5.8
LEAST_HEADING_SHARE = 0.65  # of the anchors among the column headings
LEAST_RULE_CLARITY = 0.2
FAINT_RULE_CLARITY = 0.08


class NoGridError(Exception):
    """Registration gave up. `form_seen` tells a damaged schedule from some other page."""

    def __init__(self, cause: str, form_seen: bool = True) -> None:
        super().__init__(cause)
        self.form_seen = form_seen


@dataclass(frozen=True)
class Grid:
    form: Form
    corners: np.ndarray  # [row rule, column rule] -> x, y on the page
    side: str
    unclear_rows: frozenset[int]  # from 0: those whose rules could not be followed
    page_size: tuple[int, int]
    heading: dict[str, np.ndarray]  # the corners of each of its entries
    unruled: bool = False  # a keyer placed it, and the page's rules do not bear that out

    def doubt(self, row: int, column: int) -> str:
        """Why a cell's place cannot be trusted, if it cannot."""
        if self._off_the_scan[row, column]:
            return "the cell runs off the scan"
        if self.unruled:
            return "the printed rules do not match the corners that were given"
        return "the row's rules could not be followed" if row in self.unclear_rows else ""

    def heading_doubt(self, entry: str) -> str:
        quad = self.heading[entry]
        off = (quad < 0).any() or (quad > self.page_size).any()
        return "the entry runs off the scan" if off else ""

    @cached_property
    def _off_the_scan(self) -> np.ndarray:
        off = ((self.corners < -2) | (self.corners > np.add(self.page_size, 2))).max(axis=2)
        return off[1:, 1:] | off[1:, :-1] | off[:-1, 1:] | off[:-1, :-1]


def find_grid(forms: Sequence[Form], grey: np.ndarray, finder: Finder) -> Grid:
    which = f"the {forms[0].year}" if len(forms) == 1 else "any known"
    refusal = NoGridError(f"the printed words of {which} schedule were not found", False)
    for form, guess in finder(forms, grey):
        try:
            return _checked_grid(form, grey, guess)
        except NoGridError as error:
            refusal = error if error.form_seen else refusal
    raise refusal


def grid_within(form: Form, grey: np.ndarray, corners: np.ndarray) -> Grid:
    """The grid of a table whose corners, clockwise from its top left, a keyer has given."""

    def fitted(left: float, right: float) -> np.ndarray:
        table = quad_of_box((left, 0, right, form.rows)).astype("f4")
        return cv2.getPerspectiveTransform(table, corners.astype("f4"))

    rules_at = form.column_rules
    ink, _, scale = _ink_for_checks(form, grey, fitted(0, rules_at[-1]))
    # A person may well count the narrow columns at the edges in, or out.
    options = [
        _settled(form, ink, scaling(scale) @ fitted(left, right))
        for left in (-1, *rules_at[:2])
        for right in rules_at[-2:]
    ]
    to_ink = max(options, key=lambda to: _ruled_corners(form, anchors.rectify(form, ink, to))[2])
    return _ruled_grid(form, grey, ink, to_ink, scale, vouched_for=True)


def _settled(form: Form, ink: np.ndarray, to_ink: np.ndarray) -> np.ndarray:
    to_picture = form.to_pixels(CHECK_PIXELS_PER_ROW)
    ideal, picture = transform(form.ideal_corners(), to_picture), anchors.rectify(form, ink, to_ink)
    settled = rules.settle(picture, ideal[0, :, 0], ideal[:, 0, 1], CHECK_PIXELS_PER_ROW)
    better: np.ndarray = to_ink @ np.linalg.inv(to_picture) @ settled @ to_picture
    return better


def _ink_for_checks(
    form: Form, grey: np.ndarray, to_page: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """The page's ink at a set size, the map to it, and its scale."""
    middle = form.column_rules[-1] / 2
    top, bottom = transform(np.array([[middle, 0], [middle, form.rows]]), to_page)
    row_height = float(np.hypot(*(bottom - top))) / form.rows
    if not row_height >= SMALLEST_ROW_PIXELS:
        raise NoGridError(f"the scan is too small to read: rows are {row_height:.0f} pixels high")
    scale = CHECK_PIXELS_PER_ROW / row_height
    return ink_of(rescale(grey, scale), CHECK_PIXELS_PER_ROW), scaling(scale) @ to_page, scale


def _checked_grid(form: Form, grey: np.ndarray, to_page: np.ndarray) -> Grid:
    ink, to_ink, scale = _ink_for_checks(form, grey, to_page)
    to_ink, found = anchors.refine(form, ink, to_ink)
    headings = {anchor for anchor in form.anchors if -COLUMN_HEADING_ROWS < anchor.centre[1] < 0}
    if not found or len(headings.intersection(found)) < LEAST_HEADING_SHARE * len(headings):
        raise NoGridError(f"the column headings are not those of the {form.year} schedule", False)
    if not anchors.spans_the_foot(found):
        to_ink = _settled(form, ink, to_ink)
    return _ruled_grid(form, grey, ink, to_ink, scale, vouched_for=False)


def _ruled_grid(
    form: Form,
    grey: np.ndarray,
    ink: np.ndarray,
    to_ink: np.ndarray,
    scale: float,
    vouched_for: bool,
) -> Grid:
    picture = anchors.rectify(form, ink, to_ink)
    corners, row_clarity, column_clarity = _ruled_corners(form, picture)
    side, confirmed = side_of(form, picture, corners)
    unruled = column_clarity < LEAST_RULE_CLARITY
    if unruled and not vouched_for:
        raise NoGridError(f"the columns are not ruled as on the {form.year} schedule")
    if not confirmed and not vouched_for:
        raise NoGridError("the printed line numbers do not confirm the rows")
    to_page = scaling(1 / scale) @ to_ink
    lift = (0, anchors.heading_lift(form, picture))
    faint = (row_clarity[:-1] + row_clarity[1:]) / 2 < FAINT_RULE_CLARITY
    return Grid(
        form,
        transform(corners, to_page @ np.linalg.inv(form.to_pixels(CHECK_PIXELS_PER_ROW))),
        side,
        frozenset(np.flatnonzero(faint).tolist()),
        grey.shape[::-1],
        {name: transform(quad_of_box(box) - lift, to_page) for name, box in form.heading.items()},
        unruled,
    )


def _ruled_corners(form: Form, picture: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """Where the rules cross in the picture, and how clear each row rule and the columns are."""
    corners = transform(form.ideal_corners(), form.to_pixels(CHECK_PIXELS_PER_ROW))
    xs, ys = corners[0, :, 0].copy(), corners[:, 0, 1].copy()
    row_shifts, row_clarity = _shifts(picture, ys, xs, stretches=14)
    column_shifts, column_clarity = _shifts(picture.T.copy(), xs, ys, stretches=10)
    read = [field.column + edge for field in form.columns.values() for edge in (0, 1)]
    corners[..., 0] += column_shifts.T
    corners[..., 1] += row_shifts
    return corners, row_clarity, float(column_clarity[read or slice(None)].mean())


def _shifts(
    picture: np.ndarray, rules_at: np.ndarray, crossings: np.ndarray, stretches: int
) -> tuple[np.ndarray, np.ndarray]:
    stations = np.linspace(crossings[0], crossings[-1], stretches + 1).astype(int)
    shifts, clarity = rules.follow(picture, rules_at, stations, CHECK_PIXELS_PER_ROW)
    middles = (stations[1:] + stations[:-1]) / 2
    return np.array([np.interp(crossings, middles, rule) for rule in shifts]), clarity.mean(axis=1)
