"""Finds a ruled table on a scan of a form that has no definition yet."""

from itertools import pairwise

import cv2
import numpy as np

from census.layout import rules
from census.layout.form import BLANK_PIXELS_PER_ROW as PIXELS
from census.layout.form import Box, size_of, to_pixels
from census.layout.levelling import Spectrum, levelled, transform

ROWS_ON_THE_PAGE = (1.05, 2.7)  # its height, as a multiple of the table's
NARROWEST_COLUMN = 0.55
FEWEST_RULES = 4
SLIP_ROWS = 6


class NoTableError(Exception):
    pass


def find_table(grey: np.ndarray, rows: int) -> np.ndarray:
    """The map to the page from a space of row heights, with the table's top at 0."""
    lowest, highest = (len(grey) / rows / times for times in ROWS_ON_THE_PAGE[::-1])
    ink, to_page = levelled(grey, *_row_pattern(Spectrum(grey), lowest, highest), PIXELS)
    width = ink.shape[1]
    ys = _row_rules(rules.row_profile(ink, 0.4 * width, 0.6 * width, PIXELS), rows)
    to_ink = _settled(ink, ys[0], ys[-1], rows)
    # Lines of print in the heading pass for rules, but its columns differ from the table's.
    extent = (0, -SLIP_ROWS, width / PIXELS, rows + SLIP_ROWS)
    slip = _first_row(flattened(ink, to_ink, extent, PIXELS), rows) - SLIP_ROWS
    middle = width / PIXELS / 2
    top, bottom = transform(np.array([[middle, slip], [middle, slip + rows]]), to_ink)[:, 1]
    return to_page @ _settled(ink, top, bottom, rows)


def flattened(ink: np.ndarray, to_ink: np.ndarray, extent: Box, pixels_per_row: int) -> np.ndarray:
    warp = to_pixels(extent, pixels_per_row) @ np.linalg.inv(to_ink)
    return cv2.warpPerspective(ink, warp, size_of(extent, pixels_per_row))


def _row_pattern(spectrum: Spectrum, lowest: float, highest: float) -> tuple[float, float]:
    height, degrees = spectrum.row_pattern(lowest, highest)
    # Thin rules also leave a peak at half their spacing.
    double = spectrum.row_pattern(1.5 * height, 2.6 * height)
    return (
        double if abs(double[0] / height - 2) < 0.03 and double[0] < highest else (height, degrees)
    )


def _row_rules(profile: np.ndarray, rows: int) -> np.ndarray:
    """The chain of evenly spaced lines with fewest gaps; the lowest such, below any heading."""
    around = cv2.blur(profile[None], (PIXELS, 1))[0]
    strength = (profile - around) / (np.percentile(profile - around, 94) + 1e-6)
    gain = np.minimum(strength, 0.6) + 0.1 * strength.clip(0, 2)
    total, steps = gain, []
    gaps = np.arange(PIXELS - 2, PIXELS + 3)
    for _ in range(rows):
        options = np.full((len(gaps), len(gain)), -np.inf)
        for option, gap in zip(options, gaps, strict=True):
            option[gap:] = total[:-gap] - 0.1 * (gap - PIXELS) ** 2
        steps.append(gaps[options.argmax(axis=0)])
        total = options.max(axis=0) + gain
    if not total.max() > 0.3 * rows:
        raise NoTableError(f"{rows} evenly ruled rows were not found")
    chain = [int((total + 0.3 * np.arange(len(total)) / PIXELS).argmax())]
    for step in reversed(steps):
        chain.append(chain[-1] - step[chain[-1]])
    return np.array(chain[::-1], float)


def _settled(ink: np.ndarray, top: float, bottom: float, rows: int) -> np.ndarray:
    ys = np.linspace(top, bottom, rows + 1)
    band = np.ascontiguousarray(ink[max(round(top), 0) : round(ys[4])].T)
    profile = rules.row_profile(band, 0, band.shape[1], PIXELS)
    if len(xs := _peaks(profile, 0.55 * float(np.percentile(profile, 98.5)))) < FEWEST_RULES:
        raise NoTableError("no ruled columns were found")
    placing = np.array([[PIXELS, 0, 0], [0, ys[1] - ys[0], top], [0, 0, 1]])
    settled: np.ndarray = rules.settle(ink, xs, ys, PIXELS) @ placing
    return settled


def _first_row(picture: np.ndarray, rows: int) -> int:
    """Where the run of rows starts that is most alike in its columns and ruled above and below."""
    count = len(picture) // PIXELS
    uprights = cv2.dilate(_uprights(picture), np.ones((1, 5)))[PIXELS // 2 :: PIXELS][:count]
    usual = np.median(uprights, axis=0)
    columns = _peaks(usual, 0.25 * float(np.percentile(usual, 97))).astype(int)
    shown = (uprights[:, columns] > 0.4 * usual[columns]).mean(axis=1)
    lines = rules.thin_lines(cv2.blur(picture, (5, 1)), PIXELS)
    strength = np.median(cv2.dilate(lines, np.ones((5, 1))), axis=1)[::PIXELS][:count]
    ruled = np.minimum(strength / (0.5 * np.median(strength) + 1), 1)
    alike = np.minimum(shown[:-1] / (np.median(shown) + 1e-6), 0.85)
    score = 2 * alike + 0.5 * np.minimum(ruled[:-1], ruled[1:])
    totals = np.convolve(score, np.ones(rows), "valid")
    # A row of column numbers looks like any other, and stands above the first.
    return int((totals + 0.3 * np.arange(len(totals))).argmax())


def _uprights(picture: np.ndarray) -> np.ndarray:
    """Vertical lines that are longer than any letter's."""
    long = cv2.morphologyEx(cv2.blur(picture, (3, 3)), cv2.MORPH_OPEN, np.ones((PIXELS + 1, 1)))
    return cv2.morphologyEx(long, cv2.MORPH_TOPHAT, np.ones((1, PIXELS // 2)))


def _peaks(profile: np.ndarray, least: float) -> np.ndarray:
    reach = round(NARROWEST_COLUMN * PIXELS)
    kept: list[int] = []
    for at in np.argsort(-profile, kind="stable")[: np.count_nonzero(profile > least)]:
        if all(abs(at - other) > reach for other in kept):
            kept.append(at)
    return np.sort(kept).astype(float)


def column_profile(table: np.ndarray) -> np.ndarray:
    """For each pixel across an upright table, how clearly a rule runs down most of it."""
    steady = np.median(cv2.dilate(_uprights(table), np.ones((1, 3)))[::4], axis=0)
    return np.sqrt(cv2.blur(steady[None], (3, 1))[0].clip(0))


def align_columns(profile: np.ndarray, model: np.ndarray) -> tuple[np.ndarray, float]:
    """The map from the model scan's space to this one's, and how alike their columns are."""
    best, mapping, reach = -1.0, np.eye(3), len(model) // 3
    padded = np.pad(profile, (reach, reach + max(len(model) - len(profile), 0))).astype("f4")
    for scale in np.arange(0.9, 1.1, 0.001):
        resized = cv2.resize(model[None].astype("f4"), (round(len(model) * scale), 1))
        matches = cv2.matchTemplate(padded[None], resized, cv2.TM_CCOEFF_NORMED)[0]
        if (likeness := float(matches.max())) > best:
            best = likeness
            mapping[0] = resized.shape[1] / len(model), 0, (matches.argmax() - reach) / PIXELS
    return mapping, best


def column_rules(tables: list[np.ndarray]) -> np.ndarray:
    """In row heights, from pictures of several tables that lie exactly over each other."""
    profile = np.mean([column_profile(table) for table in tables], axis=0)
    found = _peaks(profile, 0.36 * float(np.percentile(profile, 95)))
    # The paper's edge is a line too, but no row rules reach it.
    lines = (rules.thin_lines(cv2.blur(table, (5, 1)), PIXELS) for table in tables)
    across = np.median(np.vstack([cv2.dilate(x, np.ones((7, 1)))[::PIXELS] for x in lines]), axis=0)
    ruled = across > 0.25 * np.percentile(across, 60)
    inside = np.array([ruled[int(a) : int(b)].mean() > 0.3 for a, b in pairwise(found)], bool)
    if len(inside := np.flatnonzero(inside)) < FEWEST_RULES:
        raise NoTableError("no ruled columns were found")
    return (found[inside[0] : inside[-1] + 2] + 0.5) / PIXELS
