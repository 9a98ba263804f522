"""Pictures of queued cells, cut from the scans."""

import numpy as np
from PIL import Image, ImageDraw

from census.errors import UnreadableScanError
from census.scans.decode import load_page
from census.scans.sources import Source
from census.store.records import StoredPage

ROW_PIXELS = 48
SHEET_PIXELS = 2400
OUTLINE = "#e4572e"


class Snippets:
    """Cuts from one page at a time."""

    def __init__(self) -> None:
        self._digests: dict[Source, str] = {}

    def open(self, page: StoredPage) -> None:
        if page.source not in self._digests:
            self._digests = {page.source: page.source.sha256()}
        if self._digests[page.source] != page.sha256:
            raise UnreadableScanError("the file has changed since it was read")
        scan = load_page(page.source, page.read.page)
        self._image, self._reduction, self._turns = (
            Image.fromarray(scan.grey),
            scan.reduction,
            page.read.turns,
        )

    def sheet(self) -> Image.Image:
        picture = self._image.rotate(90 * self._turns, expand=True)
        picture.thumbnail((SHEET_PIXELS, SHEET_PIXELS))
        return picture

    def cell(self, box: tuple[int, int, int, int]) -> Image.Image:
        """The cell outlined, with enough around it to show strokes that stray."""
        left, top, right, bottom = np.divide(box, self._reduction).tolist()
        row = max(min(right - left, bottom - top), 1)
        scale, margin = ROW_PIXELS / row, round(0.8 * ROW_PIXELS)
        crop = self._image.crop(
            (left - 0.8 * row, top - 0.8 * row, right + 0.8 * row, bottom + 0.8 * row)
        )
        picture = crop.resize((round(crop.width * scale), round(crop.height * scale))).convert(
            "RGB"
        )
        outline = (margin - 3, margin - 3, picture.width - margin + 3, picture.height - margin + 6)
        ImageDraw.Draw(picture).rectangle(outline, outline=OUTLINE, width=2)
        return picture.rotate(90 * self._turns, expand=True)
