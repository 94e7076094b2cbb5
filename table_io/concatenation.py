"""Concatenate the rows of several tables."""

from collections.abc import Iterator, Sequence
from functools import partial

import pyarrow as pa

from ridescore_core import DataError
from table_io.arrow_types import decoded, decoded_type
from table_io.table import Part, Table


def concatenated(tables: Sequence[Table]) -> Table:
    """Return one table, with each column in a type that fits all parts, and null where absent."""
    if len(tables) == 1:
        return tables[0]
    schemas = [pa.schema((f.name, decoded_type(f.type)) for f in table.schema) for table in tables]
    try:
        schema = pa.unify_schemas(schemas, promote_options="permissive")
    except pa.ArrowException as error:
        raise DataError(f"its parts do not make one table: {error}") from None
    geometry: dict[str, str | None] = {}
    for name, crs in (each for table in tables for each in table.geometry.items()):
        if geometry.setdefault(name, crs) != crs:
            raise DataError(f"its parts have {name} in both {geometry[name]} and {crs}")
    parts = [partial(_widened, schema, table, part) for table in tables for part in table.parts]
    assumed = tuple(dict.fromkeys(sentence for table in tables for sentence in table.assumed))
    return Table(schema, parts, geometry, all(t.exact_types for t in tables), assumed=assumed)


def _widened(
    schema: pa.Schema, table: Table, part: Part, columns: Sequence[str] | None
) -> Iterator[pa.RecordBatch]:
    fields = list(schema if columns is None else map(schema.field, columns))
    present = {field.name: None for field in fields if field.name in table.schema.names}
    for batch in part(list(present) or table.schema.names[:1]):
        try:
            arrays = [
                decoded(batch[f.name]).cast(f.type)
                if f.name in present
                else pa.nulls(len(batch), f.type)
                for f in fields
            ]
        except pa.ArrowException as error:
            raise DataError(f"the parts do not make one table: {error}") from None
        yield pa.record_batch(arrays, schema=pa.schema(fields))
