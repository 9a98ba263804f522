"""Finds the grid on a page that may be turned or in negative, or says what else the page is."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from census.layout import anchors
from census.layout.cells import ink_of, rescale
from census.layout.form import Form
from census.layout.grid import Grid, NoGridError, find_grid, grid_within
from census.layout.levelling import turn
from census.results import Outcome

_THUMBNAIL_PIXELS = 1500
BLANK_BELOW_INK = 14
FADED_BELOW_INK = 90


@dataclass(frozen=True)
class UprightPage:
    grey: np.ndarray
    turns: int
    grid: Grid

    def to_scan(self, points: np.ndarray) -> np.ndarray:
        """Where points on the upright page lie on the scan as it was stored."""
        return turn(points, self.grey.shape, -self.turns)


class RefusedPageError(Exception):
    def __init__(self, outcome: Outcome, cause: str) -> None:
        super().__init__(cause)
        self.outcome = outcome


def positive(grey: np.ndarray) -> np.ndarray:
    """Ink is the minority, so it pulls the mean to its side of the median."""
    middle = _middle(grey)[:: 1 + len(grey) // 600, :: 1 + len(grey) // 600]
    return ~grey if middle.mean() > np.median(middle) + 1 else grey


def _middle(grey: np.ndarray) -> np.ndarray:
    height, width = grey.shape
    return grey[height // 4 : -height // 4, width // 4 : -width // 4]


def register_within(form: Form, grey: np.ndarray, corners: np.ndarray) -> UprightPage:
    """By a keyer's corners, in the scan's own pixels. The first two show which way is up."""
    x, y = corners[1] - corners[0]
    turns = round(np.arctan2(y, x) / (np.pi / 2)) % 4
    turned = np.ascontiguousarray(np.rot90(positive(grey), turns))
    try:
        return UprightPage(
            turned, turns, grid_within(form, turned, turn(corners, grey.shape, turns))
        )
    except NoGridError as refusal:
        raise RefusedPageError(Outcome.NEEDS_A_PERSON, str(refusal)) from refusal


def register(forms: Sequence[Form], grey: np.ndarray) -> UprightPage:
    """EXIF tags are often wrong, so the print alone decides which way is up."""
    grey = positive(grey)
    # Most schedules are wider than high; those of 1950 are a little higher.
    likely = (0, 2, 1, 3) if grey.shape[1] >= 0.8 * len(grey) else (1, 3, 0, 2)
    attempts = [(anchors.by_appearance, turns) for turns in likely]
    refusals = []
    for finder, turns in (
        [*attempts, (anchors.by_reading, likely[0])] if np.ptp(grey[::3, ::3]) > 8 else ()
    ):
        turned = np.ascontiguousarray(np.rot90(grey, turns))
        try:
            return UprightPage(turned, turns, find_grid(forms, turned, finder))
        except NoGridError as refusal:
            refusals.append(refusal)
    if seen := next((refusal for refusal in refusals if refusal.form_seen), None):
        raise RefusedPageError(Outcome.NEEDS_A_PERSON, str(seen))
    thumbnail = rescale(grey, _THUMBNAIL_PIXELS / max(grey.shape))
    darkest = np.percentile(ink_of(cv2.blur(_middle(thumbnail), (2, 2)), 16), 99)
    if not refusals or darkest < BLANK_BELOW_INK:
        raise RefusedPageError(Outcome.BLANK, "there is no print or writing on it")
    if darkest < FADED_BELOW_INK:
        raise RefusedPageError(Outcome.NEEDS_A_PERSON, "too faint to tell which form it is")
    raise RefusedPageError(Outcome.NOT_THIS_FORM, str(refusals[0]))
