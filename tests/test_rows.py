import cv2
import numpy as np
import pytest
from conftest import SAMPLE, SHARED, needs_shared

import census
from census.layout.form import load_form
from census.layout.upright import register


def rows_read(path):
    (page,) = census.read(path, "OH")
    return {cell.row: cell.doubt for cell in page.cells if cell.field == "name"}


@pytest.mark.parametrize("contrast", [0.06, 0.12, 0.25])
def test_faded_rows_are_not_taken_for_empty_ones(tmp_path, contrast):
    grey = cv2.imread(str(SAMPLE), cv2.IMREAD_GRAYSCALE)
    corners = register([load_form()], grey).grid.corners.astype(int)
    faded = grey[corners[36, 10, 1] : corners[46, 10, 1], corners[40, 4, 0] : corners[40, 22, 0]]
    faded[:] = np.median(faded) + contrast * (faded - np.median(faded))
    cv2.imwrite(str(tmp_path / "faded.png"), grey)
    assert list(rows_read(tmp_path)) == list(range(1, 45))


@needs_shared
def test_an_empty_row_and_a_closing_note_hold_nobody():
    assert list(rows_read(SHARED / "sheets" / "1930" / "1930-61fc65fb.jpg")) == list(range(1, 49))
