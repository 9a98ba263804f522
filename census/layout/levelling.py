"""Sets a page's rows level and to a known height, and maps points between pictures."""

import cv2
import numpy as np

from census.layout.cells import ink_of, rescale

LARGEST_SKEW_DEGREES = 10
_SIDE = 768


class Spectrum:
    """Evenly ruled rows leave a peak, which gives their height and their skew."""

    def __init__(self, grey: np.ndarray) -> None:
        self.page_width, self._scale = grey.shape[1], _SIDE / max(grey.shape)
        ink = ink_of(rescale(grey, self._scale), 8).astype("f4")
        down = np.fft.rfft(ink, 2 * _SIDE, axis=0)[: _SIDE // 2 + 100]
        power = np.abs(np.fft.fftshift(np.fft.fft(down, _SIDE), axes=1)) ** 2
        near_level = slice(_SIDE // 2 - 48, _SIDE // 2 + 48)
        self._down = np.arange(len(power))[:, None] / (2 * _SIDE)
        self._across = np.fft.fftshift(np.fft.fftfreq(_SIDE))[None, near_level]
        self._power = cv2.GaussianBlur(power[:, near_level], (3, 3), 0)
        self._power *= np.abs(self._across) < self._down * np.tan(np.radians(LARGEST_SKEW_DEGREES))

    def row_pattern(self, lowest: float, highest: float, rank: int = 0) -> tuple[float, float]:
        """Row height in pixels and skew in degrees, from the strongest peak or a weaker one."""
        frequency = self._down * self._scale
        power = self._power * ((frequency > 1 / highest) & (frequency < 1 / lowest))
        for _ in range(rank + 1):
            if not power.any():  # a featureless page
                return highest, 0
            row, column = np.unravel_index(power.argmax(), power.shape)
            y, x = self._down[row, 0], self._across[0, column]
            power[np.abs(self._down[:, 0] / y - 1) < 0.06] = 0
        return 1 / np.hypot(x, y) / self._scale, -np.degrees(np.arctan2(x, y))


def levelled(
    grey: np.ndarray, row_height: float, degrees: float, pixels_per_row: int
) -> tuple[np.ndarray, np.ndarray]:
    """The page's ink with its rows level and of a set height, and the map back to the page."""
    scale = pixels_per_row / row_height
    ink = ink_of(rescale(grey, scale), pixels_per_row)
    height, width = ink.shape
    rotation = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
    to_page = scaling(1 / scale) @ np.linalg.inv(np.vstack([rotation, (0, 0, 1)]))
    return cv2.warpAffine(ink, rotation, (width, height)), to_page


def scaling(scale: float) -> np.ndarray:
    """The map between the pixel centres of a picture and of its resized copy."""
    shift = (scale - 1) / 2
    return np.array([[scale, 0, shift], [0, scale, shift], [0, 0, 1]])


def transform(points: np.ndarray, mapping: np.ndarray) -> np.ndarray:
    return cv2.perspectiveTransform(points.reshape(-1, 1, 2), mapping).reshape(points.shape)


def turn(points: np.ndarray, shape: tuple[int, ...], turns: int) -> np.ndarray:
    """Where points of a picture lie after anticlockwise quarter turns."""
    height, width = shape
    for _ in range(turns % 4):
        points = np.stack([points[..., 1], width - 1 - points[..., 0]], axis=-1)
        height, width = width, height
    return points
