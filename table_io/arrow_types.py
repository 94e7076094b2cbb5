"""Which of our types each of Arrow's stands for."""

import pyarrow as pa
import pyarrow.compute as pc

from table_io.types import ColumnType

_TYPES: dict[pa.DataType, ColumnType] = {
    pa.null(): "string",
    pa.string(): "string",
    pa.large_string(): "string",
    pa.string_view(): "string",
    pa.bool_(): "bool",
    pa.int16(): "int16",
    pa.int32(): "int32",
    pa.int64(): "int64",
    pa.float32(): "float32",
    pa.float64(): "float64",
    pa.date32(): "date",
}


def column_type(kind: pa.DataType) -> ColumnType | None:
    if pa.types.is_dictionary(kind):
        kind = kind.value_type
    return "timestamp" if pa.types.is_timestamp(kind) else _TYPES.get(kind)


def comparable(values: pa.Array) -> pa.Array:
    """The values however they were encoded, with NaN as null."""
    if pa.types.is_dictionary(values.type):
        values = values.cast(values.type.value_type)
    if values.type == pa.string_view():
        return values.cast(pa.large_string())
    if values.type in (pa.float32(), pa.float64()) and pc.any(nan := pc.is_nan(values)).as_py():
        return pc.if_else(nan, None, values)
    return values
