"""Stream Arrow rows to the server by COPY."""

import pyarrow as pa
import pyarrow.csv
from psycopg import sql

from ridescore_assets.package.postgres.connection import Database
from ridescore_assets.package.postgres.layout import names_sql

ROWS_AT_ONCE = 4096


def copy_rows(
    database: Database, target: sql.Identifier, rows: pa.Table, freeze: bool = False
) -> None:
    """`freeze` is for a table made in this transaction.

    It shows the rows even to a reader whose snapshot is older, who would find the table empty.
    """
    command = sql.SQL("COPY {} ({}) FROM STDIN (FORMAT csv, FREEZE {})")
    # Arrow quotes all text and writes a null as nothing, which is just how COPY tells them apart.
    options = pyarrow.csv.WriteOptions(include_header=False)
    names = rows.column_names
    with database.cursor().copy(command.format(target, names_sql(names), freeze)) as copy:
        for batch in rows.to_batches(ROWS_AT_ONCE):
            columns = [_hex(c) if c.type == pa.large_binary() else c for c in batch.columns]
            text = pa.BufferOutputStream()
            pyarrow.csv.write_csv(pa.record_batch(columns, names), text, options)
            copy.write(text.getvalue().to_pybytes())


def _hex(wkb: pa.LargeBinaryArray) -> pa.Array:
    """PostGIS reads WKB as hexadecimal text, and gives it the column's SRID."""
    return pa.array([value and value.hex() for value in wkb.to_pylist()], pa.string())
