"""Writes pages.csv, cells.csv and people.csv."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from census.exports import people
from census.results import Status
from census.spreadsheet import table_writer
from census.store.records import StoredPage

PAGE_COLUMNS = ("image", "page", "sha256", "outcome", "cause", "year")
CELL_COLUMNS = (
    "image", "page", "row", "line", "field", "value", "confidence", "status",
    "left", "top", "right", "bottom", "cell_id",
)  # fmt: skip


def write_tables(pages: Iterable[StoredPage], folder: Path) -> Iterator[StoredPage]:
    """Passes each page on, so that one pass over the store serves the report too."""
    with (
        table_writer(folder / "pages.csv", PAGE_COLUMNS) as write_page,
        table_writer(folder / "cells.csv", CELL_COLUMNS) as write_cell,
        table_writer(folder / "people.csv", people.COLUMNS) as write_person,
    ):
        for page in pages:
            read = page.read
            write_page((read.image, read.page, page.sha256, read.outcome, read.cause, read.year))
            for cell in (cell for row in page.rows() for cell in row):
                status = page.status(cell)
                write_cell((
                    read.image, read.page, cell.row, cell.line, cell.field, page.value(cell),
                    None if status is Status.KEYED else cell.confidence, status, *cell.box,
                    page.cell_id((cell.row, cell.field)),
                ))  # fmt: skip
            for person in people.people_of(page):
                write_person(person[column] for column in people.COLUMNS)
            yield page
