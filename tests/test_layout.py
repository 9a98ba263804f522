import cv2
import numpy as np
import pytest
from conftest import SAMPLE, SHARED, needs, needs_shared

from census.layout import anchors, grid
from census.layout.form import YEARS, load_form
from census.layout.grid import NoGridError, find_grid
from census.layout.levelling import transform
from census.layout.upright import RefusedPageError, register
from census.results import Outcome
from census.spreadsheet import read_rows
from census.truth import list_sheets

SHEETS = list_sheets(SHARED / "sheets") if SHARED.is_dir() else []
SHEETS_1930 = [sheet for sheet in SHEETS if sheet.year == 1930]
each_1930_sheet = pytest.mark.parametrize(
    "sheet", SHEETS_1930 or [None], ids=lambda s: s and s.image.stem
)
needs_tesseract = needs("tesseract")


def load(path):
    return cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)


def assert_on_the_rules(found, truth):
    row_height = np.median(np.diff(truth[..., 1], axis=0))
    if found.shape != truth.shape:  # the transcriptions' grids leave out the line numbers
        found = found[:, 1:-1]
    misses = np.abs(found - truth)[:, 4:26] / row_height
    assert misses.max() < 0.4
    assert (
        np.quantile(misses[..., 1], 0.995) < 0.3
    )  # the scorer's tolerance, and the promised share


@needs_shared
@each_1930_sheet
@pytest.mark.parametrize(
    "finder", [anchors.by_appearance, pytest.param(anchors.by_reading, marks=needs_tesseract)]
)
def test_each_route_registers_real_sheets(sheet, finder):
    found = find_grid([load_form()], load(sheet.image), finder)
    assert_on_the_rules(found.corners, sheet.grid()[1])
    manifest = read_rows(SHARED / "sheets" / "manifest.csv", ("file", "sheet"))
    assert found.side == next(
        row["sheet"][-1] for row in manifest if sheet.image.name in row["file"]
    )


@needs_shared
@each_1930_sheet
@pytest.mark.parametrize(
    ("width", "degrees", "stretch", "keystone"),
    [(1400, 0, 0, 0), (8000, 1, 0, 0), (3500, -4, 0.05, 0), (3500, 2, -0.04, 0.04)],
)
def test_size_skew_stretch_keystone_and_streaks(sheet, width, degrees, stretch, keystone):
    grey = load(sheet.image)
    scale = width / grey.shape[1]
    grey = cv2.resize(
        grey,
        None,
        fx=scale,
        fy=scale,
        interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR,
    )
    height = len(grey)
    warp = np.eye(3)
    if degrees:
        warp[:2] = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 0.88)
        warp[1] *= 1 + stretch
        warp[2, 1] = keystone / height
        grey = cv2.warpPerspective(grey, warp, (width, height))
        for x, shade in ((0.2, 0), (0.43, 255), (0.7, 30)):
            grey[:, int(x * width) :][:, : width // 600] = shade
        grey[int(0.52 * height) :][:3] = 0
    truth = transform(sheet.grid()[1].astype(float) * scale, warp)
    assert_on_the_rules(find_grid([load_form()], grey, anchors.by_appearance).corners, truth)


@needs_shared
@pytest.mark.parametrize("year", YEARS)
def test_the_year_and_side_are_told_from_the_print_alone(year):
    manifest = read_rows(SHARED / "sheets" / "manifest.csv", ("file", "sheet"))
    sides = {row["file"].partition("/")[2]: row["sheet"][-1] for row in manifest}
    for sheet in (sheet for sheet in SHEETS if sheet.year == year):
        found = register([load_form(year) for year in YEARS], load(sheet.image)).grid
        assert found.form.year == year
        assert sides[sheet.image.name] in (found.side, *"?0123456789")
        columns, truth = sheet.grid()
        own = [field.column + 1 for field in found.form.columns.values()]
        misses = (
            found.corners[:, own] - truth[:, [columns.index(n) + 1 for n in found.form.columns]]
        )
        assert (
            np.abs(misses).max(axis=(0, 1))
            < (truth[1, 4, 1] - truth[0, 4, 1]) * np.array([0.45, 0.3])
        ).all()


@needs_shared
def test_as_1930_every_other_form_is_refused(monkeypatch):
    monkeypatch.setattr(anchors, "has_tesseract", lambda: False)
    other_years = [sheet.image for sheet in SHEETS if sheet.year != 1930]
    for path in (*other_years, *(SHARED / "sheets" / "other").glob("1*")):
        with pytest.raises(RefusedPageError) as refusal:
            register([load_form()], load(path))
        assert refusal.value.outcome in (Outcome.NOT_THIS_FORM, Outcome.NEEDS_A_PERSON), path


@needs_tesseract
def test_reading_takes_over_where_appearance_fails(monkeypatch):
    expected = register([load_form()], load(SAMPLE)).grid.corners
    monkeypatch.setattr(anchors, "by_appearance", lambda *_: iter(()))
    assert_on_the_rules(register([load_form()], load(SAMPLE)).grid.corners, expected)


@pytest.mark.parametrize("slip", [-1, 1])
def test_line_numbers_catch_rows_that_have_slipped(monkeypatch, slip):
    follow = grid._ruled_corners

    def slipping(form, picture):
        corners, *clarity = follow(form, picture)
        corners[34:, :, 1] += slip * anchors.CHECK_PIXELS_PER_ROW
        return corners, *clarity

    monkeypatch.setattr(grid, "_ruled_corners", slipping)
    with pytest.raises(NoGridError, match="line numbers"):
        find_grid([load_form()], load(SAMPLE), anchors.by_appearance)


def test_rows_under_a_blot_are_doubted():
    grey = load(SAMPLE)
    corners = register([load_form()], grey).grid.corners
    grey[int(corners[20, :, 1].min()) : int(corners[24, :, 1].max())] = 0
    found = register([load_form()], grey).grid
    assert all(found.doubt(row, 4) for row in (20, 21, 22, 23))
    assert not found.doubt(10, 4)


@pytest.mark.parametrize("shade", [0, 128, 255])
def test_an_empty_frame_is_blank(shade):
    grain = np.random.default_rng(0).normal(shade, 2, (1500, 2000)).clip(0, 255).astype("u1")
    with pytest.raises(RefusedPageError) as refusal:
        register([load_form()], grain)
    assert refusal.value.outcome is Outcome.BLANK
