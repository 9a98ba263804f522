"""The tables and the codebook as one xlsx workbook."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import xlsxwriter

from census.errors import CensusError
from census.exports.columns import Column
from census.exports.tables import Rows, Tables, Write, codebook
from census.files import partial_of

ROWS_PER_SHEET = 1_048_576  # a spreadsheet's limit; a longer table goes on in another sheet


class _Sheets:
    def __init__(self, book: xlsxwriter.Workbook, name: str, columns: Sequence[Column]) -> None:
        self._book, self._name, self._columns, self._count = book, name, columns, 0
        self._begin()

    def _begin(self) -> None:
        self._count, self._row = self._count + 1, 1
        name = f"{self._name} {self._count}" if self._count > 1 else self._name
        self._sheet = self._book.add_worksheet(name)
        self._sheet.freeze_panes(1, 0)
        self._sheet.write_row(0, 0, [column.name for column in self._columns])

    def add(self, values: Sequence[object]) -> None:
        if self._row == ROWS_PER_SHEET:
            self._begin()
        for at, (column, value) in enumerate(zip(self._columns, values, strict=True)):
            if isinstance(value, str) and not (column.type == "integer" and value.isdigit()):
                if value:  # as a string, it can never run as a formula
                    self._sheet.write_string(self._row, at, value)
            elif value is not None:
                self._sheet.write_number(self._row, at, float(value))  # type: ignore[arg-type]
        self._row += 1


@contextmanager
def workbook_file(folder: Path, tables: Tables) -> Iterator[Write]:
    with partial_of(path := folder / "census.xlsx") as partial:
        options = {"constant_memory": True, "use_zip64": True, "tmpdir": folder}
        book = xlsxwriter.Workbook(partial, options)
        sheets = {name: _Sheets(book, name, tables[name]) for name in ("people", "pages", "cells")}
        notes = book.add_worksheet("codebook")
        for row, line in enumerate(codebook(tables)):
            notes.write_row(row, 0, line)

        def write(rows: Rows) -> None:
            for table, own in rows.items():
                for row in own:
                    sheets[table].add(row)

        try:
            yield write
        finally:
            try:
                book.close()
            except xlsxwriter.exceptions.FileCreateError as error:
                raise CensusError(f"{path}: cannot be written: {error}.") from error
