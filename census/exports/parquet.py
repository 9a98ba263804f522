"""The tables as Parquet files."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from census.exports.columns import Column
from census.exports.tables import Rows, Tables, Write
from census.files import partial_of

ROWS_AT_ONCE = 30_000
_TYPES = {"text": pa.string(), "integer": pa.int32(), "fraction": pa.float64()}


@contextmanager
def parquet_files(folder: Path, tables: Tables) -> Iterator[Write]:
    waiting: dict[str, list[Sequence[object]]] = {table: [] for table in tables}
    with ExitStack() as files:
        writers = {
            table: files.enter_context(
                pq.ParquetWriter(
                    files.enter_context(partial_of(folder / f"{table}.parquet")), _schema(columns)
                )
            )
            for table, columns in tables.items()
        }

        def flush(least: int) -> None:
            for table, rows in waiting.items():
                if len(rows) >= least:
                    arrays = list(map(_typed, tables[table], zip(*rows, strict=True)))
                    writers[table].write_table(pa.table(arrays, schema=writers[table].schema))
                    rows.clear()

        def write(rows: Rows) -> None:
            for table, own in rows.items():
                waiting[table] += own
            flush(ROWS_AT_ONCE)

        yield write
        flush(1)


def _schema(columns: Sequence[Column]) -> pa.Schema:
    return pa.schema(
        pa.field(c.name, _TYPES[c.type], metadata={"description": c.description}) for c in columns
    )


def _typed(column: Column, values: Sequence[object]) -> pa.Array:
    if column.type == "integer":
        values = [(int(v) if v.isdigit() else None) if isinstance(v, str) else v for v in values]
    return pa.array(values, _TYPES[column.type])
