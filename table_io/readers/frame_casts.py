"""Find the values that keep a frame's column of numbers from being numeric."""

from dataclasses import replace

import pyarrow as pa

from table_io.frames import frame_table
from table_io.readers.cells import Cells
from table_io.readers.context import Declared, ReadContext
from table_io.readers.type_inference import typed_table
from table_io.table import Table
from table_io.types import NUMERIC_TYPES


def open_frame(frame: object, declared: Declared) -> Table:
    """Open a frame with its own types, and note text among declared numbers as for a CSV file."""
    numeric = {name: kind for name, kind in declared.items() if kind in NUMERIC_TYPES}
    table = frame_table(frame, numeric)
    texts = {f.name for f in table.schema if table.type_of(f.name) == "string" and f.type != "null"}
    if not (suspects := {name: kind for name, kind in numeric.items() if name in texts}):
        return table
    # No type is inferred for a large string, so the other columns stay as they are.
    types = dict.fromkeys(texts, pa.large_string()) | dict.fromkeys(suspects, pa.string())
    schema = pa.schema((f.name, types.get(f.name, f.type)) for f in table.schema)
    cells = Cells(schema, lambda: (batch.cast(schema) for batch in table.batches()), table.geometry)
    typed = typed_table(cells, ReadContext(suspects, watching=True))
    return replace(table, cast_failures=typed.cast_failures, as_declared=typed.as_declared)
