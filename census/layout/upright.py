"""Finds the grid on a page that may be turned or in negative, or says what else the page is."""

from dataclasses import dataclass

import cv2
import numpy as np

from census.layout import anchors
from census.layout.cells import ink_of, rescale
from census.layout.form import Form
from census.layout.grid import Grid, NoGridError, find_grid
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
        height, width = self.grey.shape
        for _ in range(self.turns):
            points = np.stack([height - 1 - points[..., 1], points[..., 0]], axis=-1)
            height, width = width, height
        return points


class RefusedPageError(Exception):
    def __init__(self, outcome: Outcome, cause: str) -> None:
        super().__init__(cause)
        self.outcome = outcome


def register(form: Form, grey: np.ndarray) -> UprightPage:
    """EXIF tags are often wrong, so the print alone decides which way is up."""
    thumbnail = rescale(grey, _THUMBNAIL_PIXELS / max(grey.shape))
    height, width = thumbnail.shape
    middle = thumbnail[height // 4 : -height // 4, width // 4 : -width // 4]
    # Ink is the minority, so it pulls the mean to its side of the median.
    if middle.mean() > np.median(middle) + 1:
        grey, middle = ~grey, ~middle
    darkest = np.percentile(ink_of(cv2.blur(middle, (2, 2)), 16), 99)
    likely = (0, 2, 1, 3) if width >= height else (1, 3, 0, 2)
    attempts = [(anchors.by_appearance, turns) for turns in likely]
    refusals = []
    for finder, turns in (
        [*attempts, (anchors.by_reading, likely[0])] if np.ptp(thumbnail) > 8 else ()
    ):
        turned = np.ascontiguousarray(np.rot90(grey, turns))
        try:
            return UprightPage(turned, turns, find_grid(form, turned, finder))
        except NoGridError as refusal:
            refusals.append(refusal)
    if seen := next((refusal for refusal in refusals if refusal.form_seen), None):
        raise RefusedPageError(Outcome.NEEDS_A_PERSON, str(seen))
    if not refusals or darkest < BLANK_BELOW_INK:
        raise RefusedPageError(Outcome.BLANK, "there is no print or writing on it")
    if darkest < FADED_BELOW_INK:
        raise RefusedPageError(Outcome.NEEDS_A_PERSON, "too faint to tell which form it is")
    raise RefusedPageError(Outcome.NOT_THIS_FORM, str(refusals[0]))
