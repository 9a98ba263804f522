"""Turns scanned US census sheets into a table of people. docs/python.md shows the API."""

from importlib import import_module
from typing import TYPE_CHECKING

from census.api import export, export_queue, import_queue, key, read, report, retriage, run, status
from census.errors import CensusError, UsageError
from census.results import Cell, Outcome, Page, Reading, Status

if TYPE_CHECKING:
    from census.batch import Progress
    from census.keying.queue_import import Exchange
    from census.store.summary import Summary

__all__ = [
    "Cell", "CensusError", "Exchange", "Outcome", "Page", "Progress", "Reading", "Status",
    "Summary", "UsageError", "export", "export_queue", "import_queue", "key", "read", "report",
    "retriage", "run", "status",
]  # fmt: skip
_HOMES = {"Progress": "batch", "Exchange": "keying.queue_import", "Summary": "store.summary"}


def __getattr__(name: str) -> object:
    """These load when first used, so that workers and `--help` start quickly."""
    if name not in _HOMES:
        raise AttributeError(f"module 'census' has no attribute {name!r}")
    return getattr(import_module(f"census.{_HOMES[name]}"), name)
