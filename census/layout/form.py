"""A schedule's definition, from pipelines/.

Form space is measured in row heights, from the top left corner of the table's first row.
"""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from census.layout.cells import cut_width
from census.resources import PIPELINES

Box = tuple[float, float, float, float]  # left, top, right, bottom
BLANK_PIXELS_PER_ROW = 24


@dataclass(frozen=True)
class Anchor:
    text: str
    box: Box

    @property
    def centre(self) -> tuple[float, float]:
        left, top, right, bottom = self.box
        return (left + right) / 2, (top + bottom) / 2


@dataclass(frozen=True)
class Field:
    name: str
    column: int
    grammar: str
    classifier: bool  # whether a ConvNet reads it, beside the line reader
    max_error: float
    width: int  # of its cells as the networks see them


@dataclass(frozen=True, eq=False)
class Form:
    year: int
    rows: int
    first_lines: dict[str, int]  # by side
    extent: Box
    line_numbers: list[tuple[float, float]]  # left and right of each strip that prints them
    column_rules: np.ndarray
    anchors: tuple[Anchor, ...]
    fields: dict[str, Field]

    def blank_path(self, side: str) -> Path:
        return PIPELINES / f"{self.year}-blank-{side}.png"

    def to_pixels(self, pixels_per_row: float) -> np.ndarray:
        """The map from form space to a picture of the whole form at that size."""
        left, top = (-pixels_per_row * edge - 0.5 for edge in self.extent[:2])
        return np.array([[pixels_per_row, 0, left], [0, pixels_per_row, top], [0, 0, 1]])

    def size(self, pixels_per_row: float) -> tuple[int, int]:
        left, top, right, bottom = self.extent
        return round((right - left) * pixels_per_row), round((bottom - top) * pixels_per_row)

    def window(self, box: Box, pixels_per_row: float) -> tuple[slice, slice]:
        """Where a box lies in such a picture."""
        origin = self.extent[:2] * 2
        left, top, right, bottom = (
            max(round((edge - start) * pixels_per_row), 0)
            for edge, start in zip(box, origin, strict=True)
        )
        return slice(top, bottom), slice(left, right)

    def ideal_corners(self) -> np.ndarray:
        return np.stack(np.meshgrid(self.column_rules, np.arange(self.rows + 1.0)), axis=-1)


@cache
def blank_ink(form: Form, side: str, pixels_per_row: int) -> np.ndarray:
    """The form's print alone, as ink on 0."""
    grey = cv2.imdecode(np.fromfile(form.blank_path(side), "u1"), cv2.IMREAD_GRAYSCALE)
    assert grey is not None
    return cv2.resize(255 - grey, form.size(pixels_per_row), interpolation=cv2.INTER_AREA)


@cache
def load_form(year: int = 1930) -> Form:
    spec = tomllib.loads((PIPELINES / f"{year}.toml").read_text("utf-8"))
    table = spec["table"]
    columns, rules = list(table["columns"]), np.array([0, *table["columns"].values()])
    fields = {}
    for name, field in spec["fields"].items():
        column = columns.index(name)
        width = cut_width(rules[column + 1] - rules[column])
        classifier = "convnet" in field["readers"]
        fields[name] = Field(name, column, field["grammar"], classifier, field["max_error"], width)
    return Form(
        year,
        table["rows"],
        table["first_lines"],
        tuple(spec["extent"]),
        table["line_numbers"],
        rules,
        tuple(Anchor(anchor["text"], tuple(anchor["box"])) for anchor in spec["anchors"]),
        fields,
    )
