"""Averages scans into a picture of the print alone, and finds the line numbers on it."""

from collections.abc import Sequence

import cv2
import numpy as np

from census.layout.form import BLANK_PIXELS_PER_ROW as PIXELS
from census.layout.form import Box, window_of

STRIP_ROWS = 0.8


def bent_together(pictures: np.ndarray) -> np.ndarray:
    """Paper curls and printings differ, so each picture is bent onto their median."""
    for _ in range(2 if len(pictures) > 1 else 0):
        average = np.median(pictures, axis=0).astype("u1")
        pictures = np.stack([_bent_to(picture, average) for picture in pictures])
    return pictures


def _bent_to(picture: np.ndarray, target: np.ndarray) -> np.ndarray:
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM).calc(target, picture, None)  # type: ignore[call-overload]
    flow = cv2.blur(flow.clip(-6, 6), (121, 61))
    rows, columns = np.indices(picture.shape, "f4")
    return cv2.remap(picture, columns + flow[..., 0], rows + flow[..., 1], cv2.INTER_LINEAR)


def shared_print(pictures: np.ndarray) -> np.ndarray:
    """Below the median, so that handwriting which several sheets share still drops out."""
    shared: np.ndarray = np.quantile(pictures, 0.36, axis=0).astype("u1")
    return shared


def line_number_strips(
    pictures: np.ndarray, extent: Box, rows: int, width: float
) -> list[tuple[float, float]]:
    """At each side of the table, the strip with most ink in every row, apart from the rules."""
    table = np.median(pictures, axis=0).astype("u1")[window_of(extent, (0, 0, 1, rows), PIXELS)[0]]
    marks = cv2.subtract(table, cv2.morphologyEx(table, cv2.MORPH_OPEN, np.ones((PIXELS, 1))))
    by_row = marks[: rows * PIXELS].reshape(rows, PIXELS, -1)[:, 5:-4].mean(axis=1)
    steady = np.quantile(cv2.blur(by_row, (round(0.6 * PIXELS), 1)), 0.25, axis=0)
    xs = extent[0] + (np.arange(len(steady)) + 0.5) / PIXELS
    ends = [
        (steady * (np.abs(xs - middle) < 1.9)).argmax() for middle in (-1.0, width + 0.6)
    ]  # fmt: skip
    return [
        (round(xs[end] - STRIP_ROWS / 2, 2), round(xs[end] + STRIP_ROWS / 2, 2))
        for end in ends
        if steady[end] > 0.4 * steady[ends].max()
    ]


def _evenness(strip: np.ndarray) -> float:
    """High where every row has a clear number and none has a blot or a clerk's mark."""
    middles = strip[: len(strip) // PIXELS * PIXELS].reshape(-1, PIXELS, strip.shape[1])[:, 4:-4]
    contrast = middles[:, :, 5:-5].std(axis=1).mean(axis=1)
    return float(np.quantile(contrast, 0.2) - contrast.std())


def _laid_over(strips: list[np.ndarray]) -> np.ndarray:
    """Printings set the numbers at different places, so each is first moved onto the clearest."""
    clearest, moved = max(strips, key=_evenness)[:, 6:-6], []
    for strip in strips:
        padded = np.pad(strip, ((3, 3), (6, 6)))
        x, y = cv2.minMaxLoc(cv2.matchTemplate(padded, clearest, cv2.TM_CCOEFF_NORMED))[3]
        moved.append(np.roll(strip, (3 - y, 12 - x), axis=(0, 1)))
    return np.median(moved, axis=0)


def _by_digits(strip: np.ndarray, first_line: int) -> np.ndarray:
    """Rebuild each number from all that share its tens or its units, which drops stray marks."""
    patches = strip.reshape(-1, PIXELS, strip.shape[1])
    lines = first_line + np.arange(len(patches))
    pairs = (lines > 9) & (lines < 100)
    middle = round(
        np.average(np.arange(strip.shape[1]), weights=patches[pairs].std(axis=0).sum(0) + 1e-6)
    )
    rebuilt = patches.copy()
    for digits, half in ((lines // 10, slice(middle)), (lines % 10, slice(middle, None))):
        for digit in np.unique(digits[pairs]):
            same = pairs & (digits == digit)
            rebuilt[same, :, half] = np.median(patches[same, :, half], axis=0)
    return rebuilt.reshape(strip.shape)


def blank_of_side(
    shared: np.ndarray,
    of_side: np.ndarray,
    extent: Box,
    rows: int,
    first_line: int,
    strips: Sequence[tuple[float, float]],
) -> np.ndarray:
    """Dark on white in few shades, which packs small. The table's inside is left empty."""
    blank = shared.copy()
    blank[window_of(extent, (0, 0.3, 1, rows - 0.08), PIXELS)[0]] = 0
    for left, right in strips:
        strip = window_of(extent, (left - 0.3, 0, right + 0.3, rows), PIXELS)
        blank[strip] = _by_digits(_laid_over([picture[strip] for picture in of_side]), first_line)
    return ~((blank * 1.3 - 25).clip(0, 255) // 32 * 36).astype("u1")
