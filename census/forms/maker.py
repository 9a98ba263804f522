"""`census form`: scans of a ruled form to a definition, its blank pictures and a preview."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from census.errors import UnreadableScanError, UsageError
from census.forms import blank, proposal
from census.forms.preview import draw_preview
from census.forms.table import (
    NoTableError,
    align_columns,
    column_profile,
    column_rules,
    find_table,
    flattened,
)
from census.layout.anchors import FEWEST_MATCHES
from census.layout.cells import InkMap
from census.layout.form import BLANK_PIXELS_PER_ROW as PIXELS
from census.layout.form import ROW_LIMITS, Anchor, Box, parse_form
from census.layout.levelling import scaling, transform
from census.layout.upright import positive
from census.layout.words import has_tesseract
from census.scans.decode import load_page
from census.scans.sources import Source, find_sources

MOST_SCANS = 20
LEAST_LIKENESS = 0.45
MARGIN_ROWS = 3.5
TALLEST_HEADING_ROWS = 20


@dataclass(frozen=True)
class MadeForm:
    path: Path
    preview: Path
    columns: int
    anchors: int
    passed_over: list[str]  # scans that were of no use, each with the cause


@dataclass(frozen=True)
class _Scan:
    name: str
    side: str
    page: InkMap
    to_ink: np.ndarray  # from form space

    def picture(self, extent: Box, pixels_per_row: int = PIXELS) -> np.ndarray:
        return flattened(self.page.ink, self.to_ink, extent, pixels_per_row)

    def whole_width(self, rows: int) -> Box:
        return 0, 0, self.page.ink.shape[1] / proposal.READING_PIXELS_PER_ROW, rows


def make_form(
    fronts: Sequence[Path], backs: Sequence[Path], year: int, rows: int, path: Path
) -> MadeForm:
    if path.exists():
        raise UsageError(f"{path}: exists already. Choose another --out, or remove it.")
    if not ROW_LIMITS[0] <= rows <= ROW_LIMITS[1]:
        raise UsageError(f"A form has {ROW_LIMITS[0]} to {ROW_LIMITS[1]} rows, not {rows}.")
    if not has_tesseract():
        raise UsageError("Making a form needs Tesseract, which is not on the PATH.")
    sources = [
        (side, source)
        for side, paths in (("A", fronts), ("B", backs))
        for folder in paths
        for source in find_sources(folder)
    ]
    if len(sources) > MOST_SCANS:
        raise UsageError(f"{len(sources)} scans were given. Pick at most {MOST_SCANS} clean ones.")
    passed_over: list[str] = []
    scans = [scan for pair in sources if (scan := _scan(*pair, rows, passed_over))]
    try:
        scans, rules = _laid_together(scans, rows, passed_over)
    except NoTableError as error:
        raise UsageError("\n".join([f"{fronts[0]}: {error}.", *passed_over])) from error
    top = max(
        np.median([_top_of_page(scan, rules[-1] / 2) for scan in scans]), -TALLEST_HEADING_ROWS
    )
    extent = (
        -MARGIN_ROWS,
        float(np.floor(top)),
        round(rules[-1] + MARGIN_ROWS),
        rows + MARGIN_ROWS,
    )
    unbent = np.stack([scan.picture(extent) for scan in scans])
    pictures = blank.bent_together(unbent)
    shared = blank.shared_print(pictures)
    readings = [
        proposal.read_print(scan.picture(extent, proposal.READING_PIXELS_PER_ROW), extent, rows)
        for scan in scans
    ]
    anchors = proposal.propose_anchors(readings, shared, list(pictures), extent, rows)
    if len(anchors) <= FEWEST_MATCHES:
        raise UsageError(f"{fronts[0]}: only {len(anchors)} printed words could serve as anchors.")
    strips = blank.line_number_strips(pictures, extent, rows, rules[-1])
    first_lines = {scan.side: 1 if scan.side == "A" else rows + 1 for scan in scans}
    text = _definition(year, rows, first_lines, extent, strips, rules, anchors)
    form = parse_form(text, path, path.stem)
    path.parent.mkdir(parents=True, exist_ok=True)
    for side in first_lines:
        of_side = unbent[[scan.side == side for scan in scans]]
        picture = blank.blank_of_side(shared, of_side, extent, rows, first_lines[side], strips)
        cv2.imencode(".png", picture, [cv2.IMWRITE_PNG_COMPRESSION, 9])[1].tofile(
            form.blank_path(side)
        )
    draw_preview(form, pictures[0]).save(preview := path.with_name(f"{path.stem}-preview.png"))
    path.write_text(text, "utf-8")
    return MadeForm(path, preview, len(rules) - 1, len(anchors), passed_over)


def _scan(side: str, source: Source, rows: int, passed_over: list[str]) -> _Scan | None:
    try:
        grey = positive(load_page(source, 1).grey)
        to_page = find_table(grey, rows)
    except (UnreadableScanError, NoTableError) as error:
        passed_over.append(f"{source.image}: {error}")
        return None
    corners = transform(np.stack(np.meshgrid([8.0, 30], np.arange(rows + 1.0)), -1), to_page)
    page = InkMap.of(grey, corners, proposal.READING_PIXELS_PER_ROW)
    return _Scan(source.image, side, page, scaling(page.scale) @ to_page)


def _laid_together(
    scans: list[_Scan], rows: int, passed_over: list[str]
) -> tuple[list[_Scan], np.ndarray]:
    """The scans in one space, whose origin is the table's corner, and the column rules there."""
    if not scans:
        raise NoTableError("no scan shows an upright table")
    extent = scans[0].whole_width(rows)
    model, alike = column_profile(scans[0].picture(extent)), []
    for scan in scans:
        profile = column_profile(scan.picture(scan.whole_width(rows)))
        mapping, likeness = align_columns(profile, model)
        if likeness > LEAST_LIKENESS:
            alike.append(replace(scan, to_ink=scan.to_ink @ mapping))
        else:
            passed_over.append(f"{scan.name}: its columns are not those of {scans[0].name}")
    rules = column_rules([scan.picture(extent) for scan in alike])
    to_corner = np.array([[1, 0, rules[0]], [0, 1, 0], [0, 0, 1]])
    alike = [replace(scan, to_ink=scan.to_ink @ to_corner) for scan in alike]
    return _rows_agreed(alike, rules[-1] - rules[0]), rules - rules[0]


def _rows_agreed(scans: list[_Scan], width: float) -> list[_Scan]:
    """A scan whose table was found a row or two out is moved to where the others have theirs."""

    def heading(scan: _Scan, slip: int) -> np.ndarray:
        return cv2.blur(scan.picture((0, slip - 5, width, slip + 1), 12), (3, 3)).ravel()

    usual = np.median([heading(scan, 0) for scan in scans], axis=0)
    slips = [
        max(range(-4, 5), key=lambda slip: np.corrcoef(heading(scan, slip), usual)[0, 1])
        for scan in scans
    ]
    return [
        replace(scan, to_ink=scan.to_ink @ np.array([[1, 0, 0], [0, 1, slip], [0, 0, 1]]))
        for scan, slip in zip(scans, slips, strict=True)
    ]


def _top_of_page(scan: _Scan, x: float) -> float:
    return -float(transform(np.array([x, 0.0]), scan.to_ink)[1]) / proposal.READING_PIXELS_PER_ROW


def _definition(
    year: int,
    rows: int,
    first_lines: dict[str, int],
    extent: Box,
    strips: list[tuple[float, float]],
    rules: np.ndarray,
    anchors: list[Anchor],
) -> str:
    sides = ", ".join(f"{side} = {line}" for side, line in first_lines.items())
    columns = "".join(
        f'    {{ right = {right:.2f}, name = "", kind = "" }},  # {number}\n'
        for number, right in enumerate(rules[1:], 1)
    )
    words = "".join(f'    {{ text = "{a.text}", box = {list(a.box)} }},\n' for a in anchors)
    return f"""\
# Lengths are in row heights, from the table's top left corner. Boxes are left, top, right, bottom.
year = {year}
rows = {rows}
first_lines = {{ {sides} }}  # by side
extent = {[float(edge) for edge in extent]}  # of the blank pictures
line_numbers = {np.array(strips).tolist()}  # left and right of each strip that prints them

# Name each column to read. Its kind may be left out where it is the same as the name.
columns = [
{columns}]

anchors = [
{words}]

# The boxes in which state, county, district and sheet are written, resting on their lines.
[heading]
"""
