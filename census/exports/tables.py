"""The rows of the tables of pages, cells and people, and their CSV files."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from census.exports import ipums
from census.exports.columns import Column
from census.exports.people import Carrier, heading_of
from census.results import Status
from census.spreadsheet import table_writer
from census.store.records import StoredPage

Tables = Mapping[str, Sequence[Column]]
Rows = Mapping[str, Sequence[Sequence[object]]]  # one page's, by table
Write = Callable[[Rows], None]


def rows_of(page: StoredPage, carrier: Carrier, tables: Tables) -> Rows:
    read, cells = page.read, []
    for cell in (cell for row in page.rows() for cell in row):
        status, value = page.settle(cell)
        cells.append((
            read.image, read.page, cell.row, cell.line, cell.field, value,
            None if status is Status.KEYED else cell.confidence, status.value, *cell.box,
            f"{page.key}-{cell.row}-{cell.field}",
        ))  # fmt: skip
    ipums.add_codes(people := carrier.people(page))
    (heading, waiting), (outcome, cause) = heading_of(page), page.outcome()
    about = {
        **heading,
        "image": read.image,
        "page": read.page,
        "sha256": page.sha256,
        "outcome": outcome.value,
        "cause": cause,
        "year": read.year,
        "pending": " ".join(waiting),
        "people": len(people),
        "cells_to_key": sum(cell[7] == Status.QUEUED for cell in cells),
        "same_as": page.same_as,
    }
    names = {table: [column.name for column in tables[table]] for table in ("pages", "people")}
    return {
        "pages": [list(map(about.get, names["pages"]))],
        "cells": cells,
        "people": [list(map(person.get, names["people"])) for person in people],
    }


def codebook(tables: Tables) -> list[tuple[str, ...]]:
    lines = [(table, *column) for table, columns in tables.items() for column in columns]
    return [("table", "column", "type", "description"), *lines]


@contextmanager
def csv_files(folder: Path, tables: Tables) -> Iterator[Write]:
    header, *lines = codebook(tables)
    with table_writer(folder / "codebook.csv", header) as write_line:
        for line in lines:
            write_line(line)
    with ExitStack() as files:
        writers = {
            table: files.enter_context(
                table_writer(folder / f"{table}.csv", [c.name for c in columns])
            )
            for table, columns in tables.items()
        }

        def write(rows: Rows) -> None:
            for table, write_row in writers.items():
                for row in rows[table]:
                    write_row(row)

        yield write
