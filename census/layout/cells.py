"""Cuts cells from a page, in the one shape that training and reading share."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

CELL_HEIGHT = 40
ROW_PIXELS = 26  # from rule to rule; the rest shows ascenders and descenders
TOP_MARGIN = 4
WIDE_PIXELS_PER_ROW = 28
NARROW_PIXELS_PER_ROW = 32  # stretched, so that "4 11/12" has a frame for each symbol
NARROW_BELOW_ROWS = 2.8
SIDE_MARGIN_ROWS = 0.3
_WORKING_ROW_PIXELS = 30


@dataclass(frozen=True)
class InkMap:
    """A page as ink (255) on even paper (0), at the size that cells are cut from."""

    ink: np.ndarray
    scale: float  # of `ink` against the scan

    @classmethod
    def of(
        cls, grey: np.ndarray, corners: np.ndarray, row_pixels: int = _WORKING_ROW_PIXELS
    ) -> "InkMap":
        """Even out the light, and the contrast within the table that `corners` outlines."""
        row_height = float(np.median(np.diff(corners[..., 1], axis=0)))
        scale = row_pixels / row_height
        ink = ink_of(rescale(grey, scale), row_pixels)
        left, top = np.maximum(corners.min(axis=(0, 1)) * scale, 0).astype(int)
        right, bottom = (corners.max(axis=(0, 1)) * scale).astype(int)
        paper, darkest = np.percentile(ink[top:bottom:3, left:right:3], (40, 98))
        gain = 235 / max(darkest - paper, 30)
        return cls(cv2.addWeighted(ink, gain, ink, 0, -paper * gain), scale)

    @cached_property
    def darker(self) -> "InkMap":
        return InkMap(cv2.convertScaleAbs(self.ink, alpha=5), self.scale)

    @property
    def row_pixels(self) -> float:
        """On the scan."""
        return _WORKING_ROW_PIXELS / self.scale

    def cut(self, quad: np.ndarray, width: int) -> np.ndarray:
        """The cell with corners `quad` (clockwise from top left), with its margins."""
        rows_wide = aspect(quad)
        margin = width * SIDE_MARGIN_ROWS / (rows_wide + 2 * SIDE_MARGIN_ROWS)
        left, right, bottom = margin, width - margin, TOP_MARGIN + ROW_PIXELS
        target = [[left, TOP_MARGIN], [right, TOP_MARGIN], [right, bottom], [left, bottom]]
        source = (quad + 0.5) * self.scale - 0.5
        warp = cv2.getPerspectiveTransform(source.astype("f4"), np.array(target, "f4"))
        return cv2.warpPerspective(self.ink, warp, (width, CELL_HEIGHT))


def rescale(grey: np.ndarray, scale: float) -> np.ndarray:
    # Halving is far quicker than area averaging at an odd ratio, and the rest cannot alias.
    while scale <= 0.6:
        even = grey[: grey.shape[0] // 2 * 2, : grey.shape[1] // 2 * 2]
        grey, scale = (
            cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
            scale * 2,
        )
    return cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_LINEAR)


def ink_of(grey: np.ndarray, row_height: float) -> np.ndarray:
    """How much darker each pixel is than the paper around it. Black film counts as paper."""
    reach = int(row_height / 8) * 2 + 1
    small = cv2.resize(grey, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    paper = cv2.blur(cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((reach, reach))), (3, 3))
    paper = cv2.resize(paper, grey.shape[::-1])
    return cv2.divide(cv2.subtract(paper, grey), np.maximum(paper, 40), scale=255)


def quad_of(corners: np.ndarray, row: int, column: int) -> np.ndarray:
    """A cell's corners, clockwise from top left. Rows and columns count from 0."""
    return corners[[row, row, row + 1, row + 1], [column, column + 1, column + 1, column]]


def aspect(quad: np.ndarray) -> float:
    return float(np.hypot(*(quad[1] - quad[0])) / np.hypot(*(quad[3] - quad[0])))


def cut_width(rows_wide: float, stretch: float = 1) -> int:
    """The width in pixels at which a cell that is so many row heights wide is read."""
    density = NARROW_PIXELS_PER_ROW if rows_wide < NARROW_BELOW_ROWS else WIDE_PIXELS_PER_ROW
    return round((rows_wide + 2 * SIDE_MARGIN_ROWS) * density * stretch / 8) * 8
