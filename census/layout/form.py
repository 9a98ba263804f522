"""A schedule's definition, from pipelines/ or from `census form`.

Form space is measured in row heights, from the top left corner of the table's first row.
"""

import hashlib
import re
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from census.errors import TableError, UsageError
from census.kinds import HEADING_FIELDS, RESERVED_NAMES, Kind, kinds
from census.resources import PIPELINES

Box = tuple[float, float, float, float]  # left, top, right, bottom
BLANK_PIXELS_PER_ROW = 24
YEARS = (1930, 1940, 1920, 1910, 1900, 1950)
ROW_LIMITS = (12, 200)
LONGEST_SIDE_ROWS = 300
_ENTRIES = (
    "year rows first_lines extent line_numbers heading_lifts district_by_county columns anchors "
    "heading"
)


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
    column: int  # from 0; below 0 in the heading
    kind: Kind


@dataclass(frozen=True, eq=False)
class Form:
    name: str  # the year, if it is shipped
    text: str
    path: Path
    year: int
    rows: int
    first_lines: dict[str, int]  # by side
    extent: Box
    line_numbers: list[tuple[float, float]]  # left and right of each strip that prints them
    column_rules: np.ndarray
    anchors: tuple[Anchor, ...]
    heading: dict[str, Box]
    heading_lifts: list[float]  # where printings set the heading at different heights
    district_by_county: bool
    fields: dict[str, Field]  # those of the heading first

    @property
    def columns(self) -> dict[str, Field]:
        return {name: field for name, field in self.fields.items() if field.column >= 0}

    def blank_path(self, side: str) -> Path:
        return self.path.with_name(f"{self.path.stem}-blank-{side}.png")

    def to_pixels(self, pixels_per_row: float) -> np.ndarray:
        return to_pixels(self.extent, pixels_per_row)

    def size(self, pixels_per_row: float) -> tuple[int, int]:
        return size_of(self.extent, pixels_per_row)

    def window(self, box: Box, pixels_per_row: float) -> tuple[slice, slice]:
        return window_of(self.extent, box, pixels_per_row)

    def ideal_corners(self) -> np.ndarray:
        return np.stack(np.meshgrid(self.column_rules, np.arange(self.rows + 1.0)), axis=-1)


def to_pixels(extent: Box, pixels_per_row: float) -> np.ndarray:
    """The map from form space to a picture of `extent` at that size."""
    left, top = (-pixels_per_row * edge - 0.5 for edge in extent[:2])
    return np.array([[pixels_per_row, 0, left], [0, pixels_per_row, top], [0, 0, 1]])


def size_of(extent: Box, pixels_per_row: float) -> tuple[int, int]:
    left, top, right, bottom = extent
    return round((right - left) * pixels_per_row), round((bottom - top) * pixels_per_row)


def window_of(extent: Box, box: Box, pixels_per_row: float) -> tuple[slice, slice]:
    """Where a box lies in such a picture."""
    left, top, right, bottom = (
        max(round((edge - start) * pixels_per_row), 0)
        for edge, start in zip(box, extent[:2] * 2, strict=True)
    )
    return slice(top, bottom), slice(left, right)


def quad_of_box(box: Box) -> np.ndarray:
    left, top, right, bottom = box
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], float)


@cache
def blank_ink(form: Form, side: str, pixels_per_row: int) -> np.ndarray:
    """The form's print alone, as ink on 0."""
    grey = cv2.imdecode(np.fromfile(form.blank_path(side), "u1"), cv2.IMREAD_GRAYSCALE)
    if grey is None:
        raise UsageError(f"{form.blank_path(side)}: not a picture.")
    return cv2.resize(255 - grey, form.size(pixels_per_row), interpolation=cv2.INTER_AREA)


@cache
def load_form(year: int = 1930) -> Form:
    if year not in YEARS:
        known = ", ".join(map(str, sorted(YEARS)))
        raise UsageError(f"No form is shipped for {year}, only for {known}. See `census form`.")
    path = PIPELINES / f"{year}.toml"
    return parse_form(path.read_text("utf-8"), path, str(year))


def read_form(path: Path) -> Form:
    """A user's definition. Its name changes with its content, so an audit of it cannot go stale."""
    try:
        text = path.read_text("utf-8-sig")
        digest = hashlib.sha256(repr(tomllib.loads(text)).encode()).hexdigest()[:6]
        form = parse_form(text, path, f"{path.stem}-{digest}")
        for side in form.first_lines:
            blank_ink(form, side, BLANK_PIXELS_PER_ROW)
    except OSError as error:
        raise TableError(f"{error.filename}: {error.strerror}.") from error
    except ValueError as error:
        raise TableError(f"{path}: {error}.") from error
    if "name" not in form.columns or form.columns["name"].kind.name != "name":
        raise TableError(f'{path}: give one column name = "name" and kind = "name".')
    return form


@cache
def parse_form(text: str, path: Path, name: str) -> Form:
    try:
        spec = tomllib.loads(text)
        _refuse_unknown(spec, _ENTRIES)
        heading = {key: _box(box) for key, box in spec.get("heading", {}).items()}
        _refuse_unknown(heading, " ".join(HEADING_FIELDS))
        form = Form(
            name,
            text,
            path,
            int(spec["year"]),
            int(spec["rows"]),
            {side.upper(): int(line) for side, line in spec["first_lines"].items()},
            _box(spec["extent"]),
            [(float(left), float(right)) for left, right in spec["line_numbers"]],
            np.array([0, *(column["right"] for column in spec["columns"])], float),
            tuple(Anchor(str(anchor["text"]), _box(anchor["box"])) for anchor in spec["anchors"]),
            heading,
            [float(lift) for lift in spec.get("heading_lifts", ()) if heading],
            spec.get("district_by_county") is True,
            _fields(spec["columns"], heading),
        )
        _check(form)
    except KeyError as error:
        raise TableError(f"{path}: the form lacks {error}.") from error
    except (ValueError, TypeError, AttributeError) as error:
        raise TableError(f"{path}: {error}.") from error
    return form


def _refuse_unknown(table: dict[str, Any], known: str) -> None:
    if unknown := table.keys() - known.split():
        raise ValueError(f"{min(unknown)!r} is not one of {', '.join(known.split())}")


def _box(edges: list[float]) -> Box:
    left, top, right, bottom = map(float, edges)
    if not (0 < right - left < LONGEST_SIDE_ROWS and 0 < bottom - top < LONGEST_SIDE_ROWS):
        raise ValueError(f"{edges} is not a box given as left, top, right, bottom")
    return left, top, right, bottom


def _fields(columns: list[dict[str, Any]], heading: dict[str, Box]) -> dict[str, Field]:
    fields = {
        name: Field(name, index - len(HEADING_FIELDS), kinds()[name])
        for index, name in enumerate(HEADING_FIELDS)
        if name in heading
    }
    for index, column in enumerate(columns):
        _refuse_unknown(column, "right name kind")
        name, kind = (
            re.sub(r"[\s-]+", "_", column.get(key, "").strip().lower()) for key in ("name", "kind")
        )
        if not name and not kind:
            continue
        if not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", name):
            raise ValueError(f"column {index + 1} needs a name of plain letters and digits")
        if name in fields or name in RESERVED_NAMES:
            raise ValueError(f"the name {name!r} of column {index + 1} is taken")
        if (kind or name) not in (choices := [k for k in kinds() if k not in HEADING_FIELDS]):
            raise ValueError(f"column {name} needs one of the kinds {', '.join(choices)}")
        fields[name] = Field(name, index, kinds()[kind or name])
    return fields


def _check(form: Form) -> None:
    if not ROW_LIMITS[0] <= form.rows <= ROW_LIMITS[1]:
        raise ValueError(f"rows must be from {ROW_LIMITS[0]} to {ROW_LIMITS[1]}")
    if not (np.diff(form.column_rules) > 0.2).all() or not form.column_rules[-1] < form.extent[2]:
        raise ValueError("each column's `right` must be beyond the one before, within `extent`")
    if not form.first_lines or not form.line_numbers or not form.anchors:
        raise ValueError("first_lines, line_numbers and anchors must not be empty")
