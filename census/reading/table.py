"""Reads a table's columns, and weighs each cell against the others."""

from collections.abc import Mapping

import numpy as np

from census.layout.cells import InkMap
from census.layout.form import Field
from census.reading import context, home_maker
from census.reading.column_reader import ColumnReader
from census.reading.evidence import Evidence

Row = dict[str, Evidence]


def read_table(
    reader: ColumnReader, page: InkMap, corners: np.ndarray, fields: Mapping[str, Field]
) -> list[Row]:
    columns = {
        name: reader.read(field.kind, page, column_quads(corners, field.column))
        for name, field in fields.items()
    }
    if "name" in columns and "relation" in columns:
        names, relations = ([c.candidates for c in columns[f]] for f in ("name", "relation"))
        for row in home_maker.marked_rows(names, relations):
            columns["name"][row].candidates = home_maker.without_mark(names[row])
            columns["name"][row].note_ink()
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    context.weigh(
        [{name: cell.candidates for name, cell in row.items()} for row in rows],
        {name: field.kind for name, field in fields.items()},
    )
    return rows


def column_quads(corners: np.ndarray, column: int) -> np.ndarray:
    left, right = corners[:, column], corners[:, column + 1]
    return np.stack([left[:-1], right[:-1], right[1:], left[1:]], axis=1)
