import os
import shutil

import cv2
import numpy as np
import pytest
from conftest import SAMPLE, SHARED, needs_shared

from census.layout import anchors, grid
from census.layout.anchors import transform
from census.layout.form import load_form
from census.layout.grid import NoGridError, find_grid
from census.layout.upright import RefusedPageError, register
from census.results import Outcome
from census.spreadsheet import read_rows
from census.truth import list_sheets

SHEETS = list_sheets(SHARED / "sheets") if SHARED.is_dir() else []
SHEETS_1930 = [sheet for sheet in SHEETS if sheet.year == 1930]
each_1930_sheet = pytest.mark.parametrize(
    "sheet", SHEETS_1930 or [None], ids=lambda s: s and s.image.stem
)
needs_tesseract = pytest.mark.skipif(not shutil.which("tesseract"), reason="Tesseract is absent")
os.environ["OMP_THREAD_LIMIT"] = "1"


def load(path):
    return cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)


def assert_on_the_rules(found, truth):
    row_height = np.median(np.diff(truth[..., 1], axis=0))
    across, down = np.abs(found - truth)[:, 4:26].max(axis=(0, 1)) / row_height
    assert across < 0.4
    assert down < 0.3


@needs_shared
@each_1930_sheet
@pytest.mark.parametrize(
    "finder", [anchors.by_appearance, pytest.param(anchors.by_reading, marks=needs_tesseract)]
)
def test_each_route_registers_real_sheets(sheet, finder):
    found = find_grid(load_form(), load(sheet.image), finder)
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
    assert_on_the_rules(find_grid(load_form(), grey, anchors.by_appearance).corners, truth)


@needs_shared
def test_other_forms_are_refused():
    one_a_year = {sheet.year: sheet.image for sheet in SHEETS if sheet.year != 1930}
    for path in (*one_a_year.values(), *(SHARED / "sheets" / "other").glob("1*")):
        with pytest.raises(RefusedPageError) as refusal:
            register(load_form(), load(path))
        assert refusal.value.outcome in (Outcome.NOT_THIS_FORM, Outcome.NEEDS_A_PERSON), path


@needs_tesseract
def test_reading_takes_over_where_appearance_fails(monkeypatch):
    expected = register(load_form(), load(SAMPLE)).grid.corners
    monkeypatch.setattr(anchors, "by_appearance", lambda *_: iter(()))
    assert_on_the_rules(register(load_form(), load(SAMPLE)).grid.corners, expected)


@pytest.mark.parametrize("slip", [-1, 1])
def test_line_numbers_catch_rows_that_have_slipped(monkeypatch, slip):
    follow = grid._ruled_corners

    def slipping(form, picture):
        corners, clarity = follow(form, picture)
        corners[34:, :, 1] += slip * anchors.CHECK_PIXELS_PER_ROW
        return corners, clarity

    monkeypatch.setattr(grid, "_ruled_corners", slipping)
    with pytest.raises(NoGridError, match="line numbers"):
        find_grid(load_form(), load(SAMPLE), anchors.by_appearance)


def test_rows_under_a_blot_are_doubted():
    grey = load(SAMPLE)
    corners = register(load_form(), grey).grid.corners
    grey[int(corners[20, :, 1].min()) : int(corners[24, :, 1].max())] = 0
    found = register(load_form(), grey).grid
    assert all(found.doubt(row, 4) for row in (20, 21, 22, 23))
    assert not found.doubt(10, 4)


@pytest.mark.parametrize("shade", [0, 128, 255])
def test_an_empty_frame_is_blank(shade):
    grain = np.random.default_rng(0).normal(shade, 2, (1500, 2000)).clip(0, 255).astype("u1")
    with pytest.raises(RefusedPageError) as refusal:
        register(load_form(), grain)
    assert refusal.value.outcome is Outcome.BLANK
