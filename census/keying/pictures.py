"""Pictures of cells and sheets, upright, cut from the scans."""

from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw

from census.layout.levelling import turn
from census.layout.upright import positive
from census.results import Box
from census.scans.decode import load_page
from census.scans.sources import Source
from census.store.records import StoredPage

SHEET_PIXELS = 3200
OUTLINE = "#e4572e"


class Pictures:
    """Of one page."""

    def __init__(self, page: StoredPage) -> None:
        self._read = page.read
        page.source.check_unchanged(page.sha256)
        self._image = _upright(page.source, page.sha256, page.read.page, page.read.turns)

    def sheet(self) -> Image.Image:
        return self._image.reduce(-(-max(self._image.size) // SHEET_PIXELS))

    def cell(self, box: Box, row_pixels: int, around: tuple[float, float]) -> Image.Image:
        """The cell outlined, with so many row heights beside it and above and below."""
        edges = upright_box(self._read.size, self._read.turns, box) * (self._image.size * 2)
        row = max(edges[3] - edges[1], 1)
        margins = np.multiply(around, row)
        window = np.round([*(edges[:2] - margins), *(edges[2:] + margins)]).astype(int)
        crop, scale = self._image.crop(tuple(window.tolist())), row_pixels / row
        size = (round(crop.width * scale), round(crop.height * scale))
        picture = crop.resize(size, Image.Resampling.BILINEAR).convert("RGB")
        outline = (edges - np.tile(window[:2], 2)) * scale + np.array([-3, -3, 3, 6])
        ImageDraw.Draw(picture).rectangle(outline.tolist(), outline=OUTLINE, width=2)
        return picture


def upright_box(size: tuple[int, int], turns: int, box: Box) -> np.ndarray:
    """A box on the scan, as shares of the upright picture's width and height."""
    corners = turn(np.reshape(box, (2, 2)), size[::-1], turns) / (size[::-1] if turns % 2 else size)
    return np.concatenate([corners.min(axis=0), corners.max(axis=0)])


def on_the_scan(size: tuple[int, int], turns: int, shares: np.ndarray) -> np.ndarray:
    """Points given as shares of the upright picture, in the scan's own pixels."""
    upright = size[::-1] if turns % 2 else size
    return turn(shares * upright, upright[::-1], -turns)


@lru_cache(maxsize=8)
def _upright(source: Source, sha256: str, page: int, turns: int) -> Image.Image:
    return Image.fromarray(np.rot90(positive(load_page(source, page).grey), turns))
