"""Move rows by COPY.

A reader whose snapshot is older than a new table would find it empty, unless its rows are frozen.
"""

import pyarrow as pa
import pyarrow.csv
from psycopg import sql

from data_package.postgres.catalog import Relation
from data_package.postgres.ddl import names_sql

ROWS_AT_ONCE = 4096


def copy_rows(table: Relation, rows: pa.Table, freeze: bool = False) -> None:
    """Copy rows into a table. `freeze` works only on a table created in this transaction."""
    command = sql.SQL("COPY {} ({}) FROM STDIN (FORMAT csv, FREEZE {})")
    # Arrow quotes all text and writes a null as nothing, which is just how COPY tells them apart.
    options = pyarrow.csv.WriteOptions(include_header=False)
    names = rows.column_names
    with table.database.cursor().copy(command.format(table.name, names_sql(names), freeze)) as copy:
        for batch in rows.to_batches(ROWS_AT_ONCE):
            columns = [_hex(c) if c.type == pa.large_binary() else c for c in batch.columns]
            text = pa.BufferOutputStream()
            pyarrow.csv.write_csv(pa.record_batch(columns, names), text, options)
            copy.write(text.getvalue().to_pybytes())


def freeze_rows(table: Relation) -> None:
    """Write a table's rows again, so that every reader sees them as they now stand."""
    cursor, name = table.database.cursor(), table.name
    with cursor.copy(sql.SQL("COPY {} TO STDOUT (FORMAT binary)").format(name)) as copy:
        rows = b"".join(copy)
    table.run("TRUNCATE ONLY {table}")
    with cursor.copy(sql.SQL("COPY {} FROM STDIN (FORMAT binary, FREEZE)").format(name)) as copy:
        copy.write(rows)


def _hex(wkb: pa.LargeBinaryArray) -> pa.Array:
    """Encode WKB as hexadecimal text, which PostGIS reads and gives the column's SRID."""
    return pa.array([value and value.hex() for value in wkb.to_pylist()], pa.string())
