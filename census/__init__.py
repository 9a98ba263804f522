"""Turns scanned US census sheets into a table of people. docs/python.md shows the API."""

from importlib import import_module
from typing import TYPE_CHECKING

from census.errors import CensusError, UsageError
from census.results import Cell, Outcome, Page, Reading, Status

if TYPE_CHECKING:
    from census.api import (
        export,
        export_queue,
        import_queue,
        read,
        report,
        run,
        status,
    )
    from census.batch import Progress
    from census.keying.exchange import Exchange
    from census.store.summary import Summary

__all__ = [
    "Cell", "CensusError", "Exchange", "Outcome", "Page", "Progress", "Reading", "Status",
    "Summary", "UsageError", "export", "export_queue", "import_queue", "read", "report", "run",
    "status",
]  # fmt: skip


def __getattr__(name: str) -> object:
    """The API loads when first used, so that workers and `--help` start quickly."""
    if name not in __all__:
        raise AttributeError(f"module 'census' has no attribute {name!r}")
    return getattr(import_module("census.api"), name)
