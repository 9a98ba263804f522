"""One page's work, as sent to a worker. Unpickling it loads no database code."""

import gc
from dataclasses import dataclass

from census.results import Page, Placement
from census.scans.sources import Source
from census.settings import Settings


def warm_up(settings: Settings) -> None:
    from census.page import prepare

    prepare(settings)
    gc.freeze()  # or every full collection walks all that the libraries loaded


@dataclass(frozen=True)
class PageJob:
    source: Source
    number: int
    sha256: str
    settings: Settings
    placement: Placement | None = None

    def run(self) -> Page:
        from census.page import read_page  # numba and onnxruntime load in the workers only

        return read_page(self.source, self.number, self.settings, self.placement)
