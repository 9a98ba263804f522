"""Averages many sheets into a picture of the print alone, from which anchors are matched.

python -m census.training.blank_form SHEETS
"""

import sys
from pathlib import Path

import cv2
import numpy as np

from census.layout.cells import InkMap
from census.layout.form import BLANK_PIXELS_PER_ROW, Form, load_form
from census.spreadsheet import read_rows
from census.truth import Sheet, list_sheets


def write_blanks(form: Form, folder: Path) -> None:
    manifest = read_rows(folder / "manifest.csv", ("file", "sheet"))
    side_of = {folder / row["file"]: row["sheet"].rstrip("?")[-1] for row in manifest}
    sheets = [sheet for sheet in list_sheets(folder) if sheet.year == form.year]
    pictures = np.stack([_rectified(form, sheet) for sheet in sheets])
    for _ in range(2):
        average = np.median(pictures, axis=0).astype("u1")
        pictures = np.stack([_bent_to(picture, average) for picture in pictures])
    # Below the median, so that handwriting which several sheets share still drops out.
    shared = np.quantile(pictures, 0.36, axis=0)
    table = form.window(
        (-0.3, 0.3, form.column_rules[-1] + 0.3, form.rows - 0.08), BLANK_PIXELS_PER_ROW
    )
    shared[table] = 0
    for side in form.first_lines:
        blank = shared.copy()
        on_side = pictures[[side_of[sheet.image] == side for sheet in sheets]]
        for left, right in form.line_numbers:
            strip = form.window((left - 0.3, 0, right + 0.3, form.rows), BLANK_PIXELS_PER_ROW)
            blank[strip] = np.median(on_side, axis=0)[strip]
        levels = (blank * 1.3 - 25).clip(0, 255) // 32 * 36
        cv2.imwrite(
            str(form.blank_path(side)), ~levels.astype("u1"), [cv2.IMWRITE_PNG_COMPRESSION, 9]
        )


def _rectified(form: Form, sheet: Sheet) -> np.ndarray:
    _, corners = sheet.grid()
    grey = cv2.imread(str(sheet.image), cv2.IMREAD_GRAYSCALE)
    assert grey is not None
    page = InkMap.of(grey, corners)
    to_form, _ = cv2.findHomography(
        corners.reshape(-1, 2) * page.scale, form.ideal_corners().reshape(-1, 2)
    )
    warp = form.to_pixels(BLANK_PIXELS_PER_ROW) @ to_form
    return cv2.warpPerspective(page.ink, warp, form.size(BLANK_PIXELS_PER_ROW))


def _bent_to(picture: np.ndarray, target: np.ndarray) -> np.ndarray:
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM).calc(target, picture, None)  # type: ignore[call-overload]
    flow = cv2.blur(flow.clip(-6, 6), (121, 61))
    rows, columns = np.indices(picture.shape, "f4")
    return cv2.remap(picture, columns + flow[..., 0], rows + flow[..., 1], cv2.INTER_LINEAR)


if __name__ == "__main__":
    write_blanks(load_form(), Path(sys.argv[1]))
