"""Writes a run's files in one pass over its store."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack

from census.errors import UsageError
from census.exports.columns import columns_for
from census.exports.evaluation import Measurement
from census.exports.people import Carrier
from census.exports.report import write_report
from census.exports.tables import csv_files, rows_of
from census.store.records import StoredPage
from census.store.store import Store
from census.store.summary import Summary

FORMATS = ("csv", "parquet", "xlsx", "page", "alto")


def write_files(
    store: Store, formats: Collection[str] = (), measurement: Measurement | None = None
) -> Summary:
    """The CSV tables and the report, and any other `formats`."""
    if unknown := set(formats) - set(FORMATS):
        raise UsageError(f"Unknown format {min(unknown)!r}. Use some of: {', '.join(FORMATS)}.")
    return write_report(store, _written(store, formats), measurement)


def _written(store: Store, formats: Collection[str]) -> Iterator[StoredPage]:
    tables, carrier, kinds = columns_for(store.summary().cells), Carrier(store), [csv_files]
    # These libraries take longer to load than a sheet takes to read.
    if "parquet" in formats:
        from census.exports.parquet import parquet_files

        kinds.append(parquet_files)
    if "xlsx" in formats:
        from census.exports.workbook import workbook_file

        kinds.append(workbook_file)
    if flavours := [flavour for flavour in ("page", "alto") if flavour in formats]:
        from census.exports.layout_xml import write_xml
    with ExitStack() as files:
        writers = [files.enter_context(kind(store.folder, tables)) for kind in kinds]
        for page in store.pages():
            rows = rows_of(page, carrier, tables)
            for write in writers:
                write(rows)
            for flavour in flavours:
                write_xml(page, store.folder, flavour)
            yield page
