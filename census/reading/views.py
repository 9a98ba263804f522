"""Other ways to show cut cells to a reader."""

from dataclasses import dataclass

import cv2
import numpy as np

from census.layout.cells import CELL_HEIGHT


@dataclass(frozen=True)
class View:
    stretch: float = 1
    shear: float = 0  # above 0, it stands a forward slant up

    def of(self, cells: np.ndarray) -> np.ndarray:
        matrix = np.array([[self.stretch, self.shear, -self.shear * CELL_HEIGHT / 2], [0, 1, 0]])
        size = (round(cells.shape[2] * self.stretch / 8) * 8, CELL_HEIGHT)
        return np.stack([cv2.warpAffine(cell, matrix, size) for cell in cells])
