"""A source's pages as grey pictures."""

import io
import itertools
import threading
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import IO, TYPE_CHECKING

import cv2
import numpy as np
from PIL import Image, UnidentifiedImageError

from census.errors import UnreadableScanError
from census.scans.sources import Source

if TYPE_CHECKING:
    import pypdfium2

MOST_PIXELS = 120_000_000
MOST_PAGES = 10_000
SMALLEST_SIDE = 32
ENOUGH_PIXELS_ACROSS = 3000  # a JPEG of twice this width decodes at half size, four times as fast
PDF_PIXELS_ACROSS = 4000  # for a page that is not one picture
_ONE_PDF_AT_A_TIME = threading.Lock()  # PDFium is not safe for threads


@dataclass(frozen=True)
class Scan:
    grey: np.ndarray
    reduction: float = 1  # the image's own pixels to each of these

    @property
    def size(self) -> tuple[int, int]:
        return round(self.grey.shape[1] * self.reduction), round(len(self.grey) * self.reduction)


def count_pages(source: Source) -> int:
    if not source.image.lower().endswith((".tif", ".tiff", ".pdf")):
        return 1
    with _decoding(source) as file:
        if _is_pdf(source):
            with _open_pdf(file) as document:
                pages = len(document)
        else:
            pages = _count_frames(Image.open(file))
    if not 0 < pages <= MOST_PAGES:
        raise UnreadableScanError(f"it has no pages, or over the limit of {MOST_PAGES:,}")
    return pages


def load_page(source: Source, page: int) -> Scan:
    """Pages count from 1."""
    with _decoding(source) as file:
        if _is_pdf(source):
            with _open_pdf(file) as document:
                return Scan(_render(document[page - 1]))
        later = page > 1 and _kept_open(source, source.stamp(), threading.get_ident())
        image = later or Image.open(file)
        image.seek(page - 1)
        _check_size(*image.size)
        full_width, needed = image.width, ENOUGH_PIXELS_ACROSS / max(image.size)
        image.draft("L", (round(image.width * needed), round(image.height * needed)))
        if image.format == "JPEG2000" and needed <= 0.5:
            image.reduce = 1  # type: ignore[method-assign, assignment]
        grey = _to_grey(image)
        return Scan(grey, round(full_width / grey.shape[1]) if image.format != "TIFF" else 1)


@lru_cache(maxsize=1)
def _kept_open(source: Source, stamp: object, thread: int) -> Image.Image:
    """A TIFF's frames form a chain, and walking it for each would cost a reel quadratic time."""
    with source.open() as file:
        return Image.open(io.BytesIO(file.read()) if source.member else source.path)


@contextmanager
def _decoding(source: Source) -> Iterator[IO[bytes]]:
    with source.open() as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Pillow's, about sizes that are checked here
        try:
            # Decoders seek, which is slow in an archive.
            yield io.BytesIO(file.read()) if source.member else file
        except UnidentifiedImageError as error:
            raise UnreadableScanError("not an image, or its header is damaged") from error
        except Image.DecompressionBombError as error:
            raise UnreadableScanError(f"over the limit of {MOST_PIXELS:,} pixels") from error
        except (OSError, ValueError, TypeError, SyntaxError, EOFError, RuntimeError) as error:
            raise UnreadableScanError(f"damaged: {error}") from error


def _count_frames(image: Image.Image) -> int:
    """A frame with a damaged header counts, so that it is recorded as failed."""
    for frame in itertools.count(1):
        try:
            image.seek(frame)
        except EOFError:
            break
        except (OSError, ValueError, TypeError, SyntaxError):
            if image.tell() < frame:  # the chain of frames itself is broken
                return frame + 1
        if frame > MOST_PAGES:
            break
    return frame


def _check_size(width: int, height: int) -> None:
    if width * height > MOST_PIXELS:
        raise UnreadableScanError(f"{width} x {height} is over the limit of {MOST_PIXELS:,} pixels")
    if min(width, height) < max(SMALLEST_SIDE, max(width, height) / 20):
        raise UnreadableScanError(f"{width} x {height} pixels cannot be a sheet")


def _to_grey(image: Image.Image) -> np.ndarray:
    image.load()
    if image.mode.startswith(("I", "F")):
        # Pillow would clip these to white, and scanners often fill only 12 of the 16 bits.
        deep = np.asarray(image)
        deep = deep.astype("u2" if image.mode.startswith("I;16") else "f4", copy=False)
        return cv2.convertScaleAbs(deep, alpha=255 / max(float(deep.max()), 1e-6))
    return np.asarray(image if image.mode == "L" else image.convert("L"))


def _is_pdf(source: Source) -> bool:
    return source.image.lower().endswith(".pdf")


@contextmanager
def _open_pdf(file: IO[bytes]) -> "Iterator[pypdfium2.PdfDocument]":
    import pypdfium2

    with _ONE_PDF_AT_A_TIME, closing(pypdfium2.PdfDocument(file)) as document:
        yield document


def _render(page: "pypdfium2.PdfPage") -> np.ndarray:
    """At the resolution of the page's largest picture."""
    import pypdfium2

    scale = PDF_PIXELS_ACROSS / max(page.get_size())
    if pictures := list(page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])):
        largest = max(pictures, key=lambda picture: np.prod(picture.get_px_size()))
        _check_size(*largest.get_px_size())
        left, bottom, right, top = largest.get_bounds()
        scale = min(max(largest.get_px_size()) / max(right - left, top - bottom, 1), 2.5 * scale)
    return np.array(page.render(scale=scale * (1 - 1e-6), grayscale=True).to_numpy())
