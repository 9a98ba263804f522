"""Finds the form on a page from its printed words: by their look, or by reading them."""

import difflib
from collections.abc import Iterator, Sequence
from functools import cache

import cv2
import numpy as np

from census.alphabet import squeeze
from census.layout.form import Anchor, Box, Form, blank_ink
from census.layout.levelling import Spectrum, levelled, transform
from census.layout.words import has_tesseract, printed_words

SEARCH_PIXELS_PER_ROW = 10
CHECK_PIXELS_PER_ROW = 16
READING_PIXELS_PER_ROW = 32
FORM_FILLS = (0.45, 1.15)  # the least and most of the picture's width that the form may take
STRETCHES = np.arange(0.83, 1.19, 0.004)  # of a scan's width against its height
FORMS_SEARCHED = 2
LEAST_COLUMN_LIKENESS = 0.32
FEWEST_MATCHES = 7
CLEAR_MATCH = 0.5

Match = tuple[Anchor, tuple[float, float]]  # and where its centre lies on the page
Guess = tuple[Form, np.ndarray]


def by_appearance(forms: Sequence[Form], grey: np.ndarray) -> Iterator[Guess]:
    """Guesses at the form and at the map from its space to the page, likeliest first."""
    for form, _, ink, to_page in _likely_forms(forms, grey, peaks=2):
        if (fit := _fit(_search(form, ink), SEARCH_PIXELS_PER_ROW, 0.5)) is not None:
            yield form, to_page @ fit


def by_reading(forms: Sequence[Form], grey: np.ndarray) -> Iterator[Guess]:
    """The same from Tesseract's reading of the page, if it is installed."""
    for form, pattern, *_ in _likely_forms(forms, grey, peaks=1) if has_tesseract() else ():
        ink, to_page = levelled(grey, *pattern, READING_PIXELS_PER_ROW)
        # This band holds only handwriting, which Tesseract is slow to reject.
        ink[round(0.3 * len(ink)) : round(0.78 * len(ink))] = 0
        anchors = {squeeze(anchor.text): anchor for anchor in form.anchors}
        matches = [
            (anchors[same], word.centre)
            for word in printed_words(ink)
            for same in difflib.get_close_matches(squeeze(word.text), anchors, 1, 0.75)
        ]
        if (fit := _fit(matches, READING_PIXELS_PER_ROW, 0.4)) is not None:
            yield form, to_page @ fit


def _likely_forms(
    forms: Sequence[Form], grey: np.ndarray, peaks: int
) -> Iterator[tuple[Form, tuple[float, float], np.ndarray, np.ndarray]]:
    """Those ruled like the page: each with its row pattern, the levelled ink and the map back."""
    spectrum = Spectrum(grey)

    @cache
    def view(pattern: tuple[float, float]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        ink, to_page = levelled(grey, *pattern, SEARCH_PIXELS_PER_ROW)
        return (ink := _softened(ink)), to_page, _upright_lines(ink)

    for rank in range(peaks):
        patterns = {form: _row_pattern(spectrum, form, rank) for form in forms}
        likeness = {form: _column_likeness(form, view(patterns[form])[2]) for form in forms}
        for form in sorted(forms, key=likeness.__getitem__, reverse=True)[:FORMS_SEARCHED]:
            (match, stretch), (ink, to_page, _) = likeness[form], view(patterns[form])
            if match > LEAST_COLUMN_LIKENESS:
                unstretched = cv2.resize(ink, None, fx=1 / stretch, fy=1)
                yield form, patterns[form], unstretched, to_page @ np.diag([stretch, 1, 1])


def refine(form: Form, ink: np.ndarray, to_ink: np.ndarray) -> tuple[np.ndarray, list[Anchor]]:
    """Match each anchor close to where a guess puts it; give the better map and those found."""
    to_picture = form.to_pixels(CHECK_PIXELS_PER_ROW)
    picture = _softened(rectify(form, ink, to_ink))
    matches = []
    for anchor in form.anchors:
        left, top, right, bottom = surroundings(anchor, form.rows)
        reach = 3.0 if top > 0 else 1.2  # the foot may be only extrapolated so far
        window = form.window(
            (left - 2, top - reach, right + 2, bottom + reach), CHECK_PIXELS_PER_ROW
        )
        score, centre = _best_place(form, anchor, CHECK_PIXELS_PER_ROW, picture, window)
        if score > CLEAR_MATCH:
            matches.append((anchor, centre))
    if (fit := _fit(matches, CHECK_PIXELS_PER_ROW, 0.35)) is None:
        return to_ink, []
    found = [anchor for anchor, _ in _agreeing(matches, fit, 0.5 * CHECK_PIXELS_PER_ROW)]
    return to_ink @ np.linalg.inv(to_picture) @ fit, found


def heading_lift(form: Form, picture: np.ndarray) -> float:
    """How far above its usual place this printing has the heading, of those that the form lists."""
    if not form.heading_lifts:
        return 0
    top, bottom = (
        pick(box[at] for box in form.heading.values()) for pick, at in ((min, 1), (max, 3))
    )
    rows, columns = form.window((0, top, form.column_rules[-1], bottom + 1), CHECK_PIXELS_PER_ROW)
    printed = _softened(blank_ink(form, min(form.first_lines), CHECK_PIXELS_PER_ROW)[rows, columns])

    def match(lift: float) -> float:
        start = max(rows.start - round(lift * CHECK_PIXELS_PER_ROW) - 3, 0)
        area = _softened(picture[start : start + len(printed) + 6, columns])
        return float(cv2.matchTemplate(area, printed, cv2.TM_CCOEFF_NORMED).max())

    return max(form.heading_lifts, key=match)


def rectify(form: Form, ink: np.ndarray, to_ink: np.ndarray) -> np.ndarray:
    """The page as a picture of the form."""
    warp = form.to_pixels(CHECK_PIXELS_PER_ROW) @ np.linalg.inv(to_ink)
    return cv2.warpPerspective(ink, warp, form.size(CHECK_PIXELS_PER_ROW))


def _row_pattern(spectrum: Spectrum, form: Form, rank: int) -> tuple[float, float]:
    lowest, highest = (fill * spectrum.page_width / form.size(1)[0] for fill in FORM_FILLS)
    return spectrum.row_pattern(lowest, highest, rank)


def _upright_lines(ink: np.ndarray) -> np.ndarray:
    """Their profile in the clearest of a few bands, since a blot or a fold may spoil one."""
    profiles = []
    for share in (0.3, 0.42, 0.54):
        band = ink[round(share * len(ink)) :][: 6 * SEARCH_PIXELS_PER_ROW]
        lines = np.sqrt(np.sort(band, axis=0, kind="stable")[None, len(band) // 4].astype("f4"))
        profiles.append(np.minimum(lines, np.percentile(lines, 97)) - cv2.blur(lines, (15, 1)))
    return max(profiles, key=lambda profile: np.abs(profile).mean())


def _column_likeness(form: Form, profile: np.ndarray) -> tuple[float, float]:
    """How well the page's upright lines match the form's at best, and at what stretch."""
    widest = _combs(form)[-1].size
    padded = np.pad(profile, ((0, 0), (100, 100 + max(widest - profile.size, 0)))).astype("f4")
    matches = [cv2.matchTemplate(padded, comb, cv2.TM_CCOEFF_NORMED).max() for comb in _combs(form)]
    return float(max(matches)), float(STRETCHES[np.argmax(matches)])


@cache
def _combs(form: Form) -> list[np.ndarray]:
    """The column rules as a profile, at each stretch."""
    combs = []
    for stretch in STRETCHES:
        rules = 5 + form.column_rules * stretch * SEARCH_PIXELS_PER_ROW
        distances = np.abs(np.arange(round(rules[-1]) + 5)[:, None] - rules).min(axis=1)
        combs.append(np.exp(-(distances[None] ** 2) / 3).astype("f4"))
    return combs


def _softened(ink: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(ink, (3, 3), 0.7)


def surroundings(anchor: Anchor, rows: int) -> Box:
    """A word alone is too small to be distinctive, so its neighbours are matched with it."""
    x, y = anchor.centre
    half_width = max(2.4, (anchor.box[2] - anchor.box[0]) / 2 + 0.2)
    y = max(y, rows + 1.55) if y > 0 else min(y, -1.0)
    return x - half_width, y - 0.9, x + half_width, y + 0.9


@cache
def _template(form: Form, anchor: Anchor, pixels_per_row: int) -> tuple[np.ndarray, np.ndarray]:
    """An anchor's picture, and its centre within that."""
    rows, columns = form.window(surroundings(anchor, form.rows), pixels_per_row)
    centre = transform(np.array(anchor.centre), form.to_pixels(pixels_per_row))
    picture = _softened(blank_ink(form, min(form.first_lines), pixels_per_row)[rows, columns])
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


def _fit(matches: list[Match], pixels_per_row: int, tolerance_rows: float) -> np.ndarray | None:
    """The map that most matches agree with, on a picture whose rows are level."""
    if len(matches) < FEWEST_MATCHES:
        return None
    (printed, seen), tolerance = _points(matches), tolerance_rows * pixels_per_row
    projective, _ = cv2.findHomography(printed, seen, cv2.RANSAC, tolerance)
    if projective is not None:
        agreeing = _agreeing(matches, projective, tolerance)
        if len(agreeing) >= FEWEST_MATCHES and spans_the_foot([anchor for anchor, _ in agreeing]):
            return projective if _plausible(projective) else None
    affine, agree = cv2.estimateAffine2D(printed, seen, ransacReprojThreshold=tolerance)
    if affine is None or agree.sum() < FEWEST_MATCHES:
        return None
    fit = np.vstack([affine, (0, 0, 1)])
    if not _plausible(fit):
        return None
    # A heading is too shallow to show which way is down, or how far: the rows' height does that.
    pivot = printed[agree.ravel() > 0].mean(axis=0)
    down = np.array([-fit[1, 0], fit[0, 0]]) * pixels_per_row / np.hypot(*fit[:2, 0])
    fit[:2, 2] += (fit[:2, 1] - down) * pivot[1]
    fit[:2, 1] = down
    return fit


def spans_the_foot(anchors: Sequence[Anchor]) -> bool:
    foot = [anchor.centre[0] for anchor in anchors if anchor.centre[1] > 0]
    return len(foot) > 2 and bool(np.ptp(foot) > 20)


def _plausible(fit: np.ndarray) -> bool:
    """Whether a square of the form stays roughly square, and the right way round."""
    square = transform(np.array([[0.0, 0], [60, 0], [60, 60], [0, 60]]), fit)
    sides = np.linalg.norm(square - np.roll(square, 1, axis=0), axis=1)
    return bool(sides.max() < 1.3 * sides.min() and (square[2] > square[0]).all())
