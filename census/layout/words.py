"""Printed words, as Tesseract reads them."""

import shutil
from typing import NamedTuple

import numpy as np


class Word(NamedTuple):
    text: str
    left: int
    top: int
    width: int
    height: int
    conf: float  # from 0 to 100

    @property
    def centre(self) -> tuple[float, float]:
        return self.left + self.width / 2, self.top + self.height / 2


def has_tesseract() -> bool:
    return bool(shutil.which("tesseract"))


def printed_words(ink: np.ndarray) -> list[Word]:
    import pytesseract

    try:
        found = pytesseract.image_to_data(
            255 - ink, config="--psm 11 -c tessedit_do_invert=0", output_type="dict", timeout=60
        )
    except RuntimeError:  # timed out, or lacks its English data
        return []
    words = map(Word._make, zip(*(found[key] for key in Word._fields), strict=True))
    return [word for word in words if word.text.strip()]
