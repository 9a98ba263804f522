"""Reads a table's columns, and weighs each cell against the others."""

from collections.abc import Mapping

import numpy as np

from census.kinds import PLACE_FIELDS
from census.layout.cells import InkMap
from census.layout.form import Field
from census.reading import context, home_maker
from census.reading.column_reader import ColumnReader
from census.reading.evidence import Evidence

Row = dict[str, Evidence]


def read_table(
    reader: ColumnReader, page: InkMap, corners: np.ndarray, fields: Mapping[str, Field]
) -> list[Row]:
    columns = _read_columns(reader, page, corners, fields)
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


def _read_columns(
    reader: ColumnReader, page: InkMap, corners: np.ndarray, fields: Mapping[str, Field]
) -> dict[str, list[Evidence]]:
    """The birthplaces are read as one long column, so that each teaches the writer's hand."""
    groups: dict[object, list[str]] = {}
    for name, field in fields.items():
        groups.setdefault(field.kind if name in PLACE_FIELDS else name, []).append(name)
    columns: dict[str, list[Evidence]] = {}
    rows = len(corners) - 1
    for names in groups.values():
        quads = np.concatenate([column_quads(corners, fields[name].column) for name in names])
        cells = reader.read(fields[names[0]].kind, page, quads)
        columns |= {name: cells[at * rows : (at + 1) * rows] for at, name in enumerate(names)}
    return {name: columns[name] for name in fields}


def column_quads(corners: np.ndarray, column: int) -> np.ndarray:
    left, right = corners[:, column], corners[:, column + 1]
    return np.stack([left[:-1], right[:-1], right[1:], left[1:]], axis=1)
