"""Labelled cells from transcribed sheets, cut afresh with new distortions at each use."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from census.alphabet import fold, name_symbols, tagged_name
from census.errors import UnreadableScanError, UsageError
from census.kinds import HEADING_ROW
from census.layout.anchors import by_appearance
from census.layout.cells import InkMap, aspect, cut_width, quad_of
from census.layout.form import load_form
from census.layout.grid import NoGridError, find_grid
from census.training.synthetic import film
from census.truth import UNREADABLE, Sheet, alternatives, holds_person

_UNRELIABLE_FIELDS = {"street", "house"}  # written along the column, over many rows


@dataclass(frozen=True, eq=False)
class RealCell:
    sheet: Sheet
    page: InkMap
    quad: np.ndarray
    row: int
    field: str
    label: str  # as transcribed

    @property
    def text(self) -> str:
        return alternatives(self.label)[0]

    @property
    def symbols(self) -> str:
        return name_symbols(self.text) if self.field == "name" else fold(self.text)

    @property
    def target(self) -> str:
        """What a line reader is taught to give."""
        return tagged_name(self.text) if self.field == "name" and self.text else self.symbols

    @property
    def width(self) -> int:
        return cut_width(aspect(self.quad))

    def cut(self, width: int | None = None) -> np.ndarray:
        return self.page.cut(self.quad, width or self.width)

    def distorted(self, rng: np.random.Generator, width: int | None = None) -> np.ndarray:
        height = self.quad[3, 1] - self.quad[0, 1]
        left, right = rng.normal(0, 0.09, 2)
        slant, rise, tilt, growth = rng.normal(0, (0.12, 0.06, 0.025, 0.08))
        moves = [
            (left + slant, rise - growth + tilt),
            (right + slant, rise - growth - tilt),
            (right - slant, rise + growth / 2 - tilt),
            (left - slant, rise + growth / 2 + tilt),
        ]
        width = width or round(self.width * rng.uniform(0.72 if self.width > 100 else 0.85, 1.1))
        return roughen(rng, self.page.cut(self.quad + height * np.array(moves), width))


def roughen(rng: np.random.Generator, cell: np.ndarray) -> np.ndarray:
    if rng.random() < 0.6:
        cell = film.repen(rng, cell)
    if rng.random() < 0.5:
        cell = film.respace(rng, cell)
    if rng.random() < 0.2:
        cell = film.fade(rng, cell)
    return film.damage(rng, film.warp(rng, cell, rng.uniform(0, 1.4)), 0.6)


@cache
def scan_of(sheet: Sheet) -> tuple[InkMap, dict[str, np.ndarray]]:
    """A sheet's ink, and the corners of its heading's entries if its form finds them."""
    grey = cv2.imdecode(np.fromfile(sheet.image, "u1"), cv2.IMREAD_GRAYSCALE)
    if grey is None:
        raise UnreadableScanError(f"{sheet.image}: not an image.")
    heading = {}
    with suppress(NoGridError, UsageError):
        heading = find_grid([load_form(sheet.year)], grey, by_appearance).heading
    return InkMap.of(grey, sheet.grid()[1]), heading


def cells_of(sheet: Sheet) -> list[RealCell]:
    """The heading's entries, and every cell of the rows that hold a person or nothing."""
    (page, heading), (columns, corners) = scan_of(sheet), sheet.grid()
    return [
        RealCell(sheet, page, heading[field], HEADING_ROW, field, label)
        for field, label in sheet.heading
        if field in heading
    ] + [
        RealCell(sheet, page, quad_of(corners, row - 1, columns.index(field)), row, field, label)
        for row, labels in sheet.rows().items()
        if holds_person(labels) or not any(labels.values())
        for field, label in labels.items()
        if field in columns and field not in _UNRELIABLE_FIELDS and label != UNREADABLE
    ]


class Drawer:
    """Draws cells so that a value which one writer repeats all down a sheet counts less."""

    def __init__(self, cells: Sequence[RealCell], balance: float = 0.0) -> None:
        by_writer = Counter((cell.sheet.writer, cell.symbols) for cell in cells)
        overall = Counter(cell.symbols for cell in cells)
        self._cells = cells
        self._totals = np.cumsum([
            by_writer[cell.sheet.writer, cell.symbols] ** -0.6 * overall[cell.symbols] ** -balance
            for cell in cells
        ])  # fmt: skip

    def draw(self, rng: np.random.Generator) -> RealCell:
        return self._cells[np.searchsorted(self._totals, rng.random() * self._totals[-1])]
