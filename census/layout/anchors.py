"""Finds the form on a page from its printed words: by their look, or by reading them."""

import difflib
import shutil
from collections.abc import Iterator
from functools import cache

import cv2
import numpy as np

from census.alphabet import squeeze
from census.layout.cells import ink_of, rescale
from census.layout.form import Anchor, Form, blank_ink

SEARCH_PIXELS_PER_ROW = 10
CHECK_PIXELS_PER_ROW = 16
READING_PIXELS_PER_ROW = 32
LARGEST_SKEW_DEGREES = 10
FORM_FILLS = (0.45, 1.15)  # the least and most of the picture's width that the form may take
FEWEST_MATCHES = 7
CLEAR_MATCH = 0.5
_SPECTRUM_SIDE = 768

Match = tuple[Anchor, tuple[float, float]]  # and where its centre lies on the page


def by_appearance(form: Form, grey: np.ndarray) -> Iterator[np.ndarray]:
    """Guesses at the map from form space to the page, likeliest first."""
    for row_height, degrees in _row_patterns(form, grey):
        ink, to_page = _levelled(grey, row_height, degrees, SEARCH_PIXELS_PER_ROW)
        if (fit := _fit(_search(form, _softened(ink)), 0.5 * SEARCH_PIXELS_PER_ROW)) is not None:
            yield to_page @ fit


def by_reading(form: Form, grey: np.ndarray) -> Iterator[np.ndarray]:
    """The same from Tesseract's reading of the page, if it is installed."""
    if not shutil.which("tesseract"):
        return
    import pytesseract

    ink, to_page = _levelled(grey, *next(_row_patterns(form, grey)), READING_PIXELS_PER_ROW)
    # Whatever the margins, this band holds only handwriting, which Tesseract is slow to reject.
    top = max(len(ink) - (form.rows + 2) * READING_PIXELS_PER_ROW, 0)
    ink[top : (form.rows + 10) * READING_PIXELS_PER_ROW] = 0
    page = 255 - ink
    try:
        words = pytesseract.image_to_data(
            page, config="--psm 11 -c tessedit_do_invert=0", output_type="dict", timeout=60
        )
    except RuntimeError:  # timed out, or lacks its English data
        return
    anchors = {squeeze(anchor.text): anchor for anchor in form.anchors}
    boxes = zip(*(words[key] for key in ("text", "left", "top", "width", "height")), strict=True)
    matches = [
        (anchors[word], (left + wide / 2, top + tall / 2))
        for text, left, top, wide, tall in boxes
        for word in difflib.get_close_matches(squeeze(text), anchors, 1, 0.75)
    ]
    if (fit := _fit(matches, 0.4 * READING_PIXELS_PER_ROW)) is not None:
        yield to_page @ fit


def refine(form: Form, ink: np.ndarray, to_ink: np.ndarray) -> tuple[np.ndarray, list[Anchor]]:
    """Match each anchor close to where a guess puts it; give the better map and those found."""
    to_picture = form.to_pixels(CHECK_PIXELS_PER_ROW)
    picture = _softened(rectify(form, ink, to_ink))
    matches = []
    for anchor in form.anchors:
        left, top, right, bottom = _surroundings(anchor)
        reach = 3.0 if top > 0 else 1.2  # the foot may be only extrapolated so far
        window = form.window(
            (left - 2, top - reach, right + 2, bottom + reach), CHECK_PIXELS_PER_ROW
        )
        score, centre = _best_place(form, anchor, CHECK_PIXELS_PER_ROW, picture, window)
        if score > CLEAR_MATCH:
            matches.append((anchor, centre))
    tolerance = 0.35 * CHECK_PIXELS_PER_ROW
    if (fit := _fit(matches, tolerance)) is None:
        return to_ink, []
    found = [anchor for anchor, _ in _agreeing(matches, fit, tolerance)]
    return to_ink @ np.linalg.inv(to_picture) @ fit, found


def rectify(form: Form, ink: np.ndarray, to_ink: np.ndarray) -> np.ndarray:
    """The page as a picture of the form."""
    warp = form.to_pixels(CHECK_PIXELS_PER_ROW) @ np.linalg.inv(to_ink)
    return cv2.warpPerspective(ink, warp, form.size(CHECK_PIXELS_PER_ROW))


def scaling(scale: float) -> np.ndarray:
    """The map between the pixel centres of a picture and of its resized copy."""
    shift = (scale - 1) / 2
    return np.array([[scale, 0, shift], [0, scale, shift], [0, 0, 1]])


def transform(points: np.ndarray, mapping: np.ndarray) -> np.ndarray:
    return cv2.perspectiveTransform(points.reshape(-1, 1, 2), mapping).reshape(points.shape)


def _row_patterns(form: Form, grey: np.ndarray) -> Iterator[tuple[float, float]]:
    """Row height and skew, from the two strongest peaks that even rules leave in the spectrum."""
    scale = _SPECTRUM_SIDE / max(grey.shape)
    ink = ink_of(rescale(grey, scale), 8)
    power = np.abs(
        np.fft.fft(np.fft.rfft(ink.astype("f4"), 2 * _SPECTRUM_SIDE, axis=0), _SPECTRUM_SIDE)
    )
    power = cv2.GaussianBlur(np.fft.fftshift(power, axes=1) ** 2, (3, 3), 0)
    down = np.arange(len(power))[:, None] / (2 * _SPECTRUM_SIDE)
    across = np.fft.fftshift(np.fft.fftfreq(_SPECTRUM_SIDE))[None]
    narrowest, widest = (fill * ink.shape[1] / form.size(1)[0] for fill in FORM_FILLS)
    power *= (down > 1 / widest) & (down < 1 / narrowest)
    power *= np.abs(across) < down * np.tan(np.radians(LARGEST_SKEW_DEGREES))
    for _ in range(2):
        row, column = np.unravel_index(power.argmax(), power.shape)
        if row == 0:  # a featureless page
            row, column = np.intp(2 * _SPECTRUM_SIDE / widest), np.intp(_SPECTRUM_SIDE // 2)
        y, x = down[row, 0], across[0, column]
        yield 1 / np.hypot(x, y) / scale, -np.degrees(np.arctan2(x, y))
        power[np.abs(down[:, 0] / y - 1) < 0.06] = 0


def _levelled(
    grey: np.ndarray, row_height: float, degrees: float, pixels_per_row: int
) -> tuple[np.ndarray, np.ndarray]:
    """The page's ink with its rows level and of a set height, and the map back to the page."""
    scale = pixels_per_row / row_height
    ink = ink_of(rescale(grey, scale), pixels_per_row)
    height, width = ink.shape
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
    to_page = scaling(1 / scale) @ np.linalg.inv(np.vstack([turn, (0, 0, 1)]))
    return cv2.warpAffine(ink, turn, (width, height)), to_page


def _softened(ink: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(ink, (3, 3), 0.7)


def _surroundings(anchor: Anchor) -> tuple[float, float, float, float]:
    """A word alone is too small to be distinctive, so its neighbours are matched with it."""
    x, y = anchor.centre
    half_width = max(2.4, (anchor.box[2] - anchor.box[0]) / 2 + 0.2)
    y = max(y, 51.55) if y > 0 else y
    return x - half_width, y - 0.9, x + half_width, y + 0.9


@cache
def _template(form: Form, anchor: Anchor, pixels_per_row: int) -> tuple[np.ndarray, np.ndarray]:
    """An anchor's picture, and its centre within that."""
    rows, columns = form.window(_surroundings(anchor), pixels_per_row)
    centre = transform(np.array(anchor.centre), form.to_pixels(pixels_per_row))
    picture = _softened(blank_ink(form, "A", pixels_per_row)[rows, columns])
    return picture, centre - (columns.start, rows.start)


def _best_place(
    form: Form, anchor: Anchor, pixels_per_row: int, ink: np.ndarray, window: tuple[slice, slice]
) -> tuple[float, tuple[float, float]]:
    template, centre = _template(form, anchor, pixels_per_row)
    area = ink[window]
    if area.shape[0] < template.shape[0] or area.shape[1] < template.shape[1]:
        return 0, (0, 0)
    _, score, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(area, template, cv2.TM_CCOEFF_NORMED))
    return score, (x + window[1].start + centre[0], y + window[0].start + centre[1])


def _search(form: Form, ink: np.ndarray) -> list[Match]:
    """Look for each anchor wherever it can be while the table is still on the page."""
    spare_height, spare_width = (
        max(have / SEARCH_PIXELS_PER_ROW - need, 0)
        for have, need in zip(ink.shape, (form.rows, form.column_rules[-1]), strict=True)
    )
    matches = []
    for anchor in form.anchors:
        x, y = anchor.centre
        box = np.array([x - 9, y, x + spare_width + 9, y + spare_height + 3])
        left, top, right, bottom = (box.clip(0) * SEARCH_PIXELS_PER_ROW).astype(int)
        window = (slice(top, bottom), slice(left, right))
        score, centre = _best_place(form, anchor, SEARCH_PIXELS_PER_ROW, ink, window)
        if score > 0.45:
            matches.append((anchor, centre))
    return matches


def _points(matches: list[Match]) -> tuple[np.ndarray, np.ndarray]:
    return np.array([anchor.centre for anchor, _ in matches]), np.array([at for _, at in matches])


def _agreeing(matches: list[Match], fit: np.ndarray, tolerance: float) -> list[Match]:
    printed, seen = _points(matches)
    misses = np.linalg.norm(transform(printed, fit) - seen, axis=1)
    return [match for match, miss in zip(matches, misses, strict=True) if miss < tolerance]


def _fit(matches: list[Match], tolerance: float) -> np.ndarray | None:
    """The map that most matches agree with: projective if the foot supports one, else affine."""
    if len(matches) < FEWEST_MATCHES:
        return None
    printed, seen = _points(matches)
    projective, _ = cv2.findHomography(printed, seen, cv2.RANSAC, tolerance)
    if projective is not None:
        agreeing = _agreeing(matches, projective, tolerance)
        foot = [anchor.centre[0] for anchor, _ in agreeing if anchor.centre[1] > 0]
        if len(agreeing) >= FEWEST_MATCHES and len(foot) > 1 and np.ptp(foot) > 20:
            return projective if _plausible(projective) else None
    affine, agree = cv2.estimateAffine2D(printed, seen, ransacReprojThreshold=tolerance)
    if affine is None or agree.sum() < FEWEST_MATCHES:
        return None
    return fit if _plausible(fit := np.vstack([affine, (0, 0, 1)])) else None


def _plausible(fit: np.ndarray) -> bool:
    """Whether a square of the form stays roughly square, and the right way round."""
    square = transform(np.array([[0.0, 0], [60, 0], [60, 60], [0, 60]]), fit)
    sides = np.linalg.norm(square - np.roll(square, 1, axis=0), axis=1)
    return bool(sides.max() < 1.3 * sides.min() and (square[2] > square[0]).all())
