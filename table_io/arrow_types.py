"""Map Arrow's types to the grammar's, and normalize values so that they can be compared."""

from contextlib import suppress
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc

from table_io.types import ColumnType

ANY_DECIMAL = pa.decimal256(76, 38)
"""The type of a database's decimals where it states no precision."""
_WIDER = {
    pa.string_view(): pa.large_string(),  # which few of Arrow's functions take
    pa.int8(): pa.int16(),
    pa.uint8(): pa.int16(),
    pa.uint16(): pa.int32(),
    pa.uint32(): pa.int64(),
    pa.uint64(): pa.decimal128(20, 0),  # No integer type of ours, or of SQL's, holds it.
    pa.float16(): pa.float32(),
    pa.date64(): pa.date32(),
    pa.time32("s"): pa.time64("us"),
    pa.time32("ms"): pa.time64("us"),
}
_TYPES: dict[pa.DataType, ColumnType] = {
    pa.null(): "string",
    pa.string(): "string",
    pa.large_string(): "string",
    pa.bool_(): "bool",
    pa.int16(): "int16",
    pa.int32(): "int32",
    pa.int64(): "int64",
    pa.float32(): "float32",
    pa.float64(): "float64",
    pa.date32(): "date",
}
_FAMILIES: dict[type, ColumnType] = {
    pa.Decimal128Type: "decimal",
    pa.Decimal256Type: "decimal",
    pa.Time64Type: "time",
    pa.TimestampType: "timestamp",
    pa.JsonType: "json",
}


def column_type(kind: pa.DataType) -> ColumnType | None:
    kind = decoded_type(kind)
    if isinstance(kind, pa.BaseExtensionType) or type(kind) in _FAMILIES:
        return _FAMILIES.get(type(kind))
    return "json" if pa.types.is_nested(kind) else _TYPES.get(kind)


def decoded_type(kind: pa.DataType) -> pa.DataType:
    """Return the type without dictionary encoding, widened to the nearest type of the grammar."""
    if pa.types.is_dictionary(kind):
        kind = kind.value_type
    if isinstance(kind, pa.Decimal32Type | pa.Decimal64Type):
        return pa.decimal128(kind.precision, kind.scale)
    return kind if isinstance(kind, pa.BaseExtensionType) else _WIDER.get(kind, kind)


def decoded(values: pa.Array) -> pa.Array:
    """Return the values in their `decoded_type`, with NaN as null."""
    if pa.types.is_dictionary(values.type):
        values = values.cast(values.type.value_type)
    if (kind := decoded_type(values.type)) != values.type:
        values = values.cast(kind)
    if pa.types.is_floating(kind) and pc.any(nan := pc.is_nan(values)).as_py():
        return pc.if_else(nan, None, values)
    return values


def comparable(values: pa.Array) -> pa.Array:
    """Return the `decoded` values, with lists and structs as JSON text."""
    values = decoded(values)
    return _json_text(values) if column_type(values.type) == "json" else values


def without_minus_zero(values: pa.Array) -> pa.Array:
    """Replace -0.0 with 0.0, since Arrow looks up, groups and joins floats by their bits."""
    is_float = pa.types.is_floating(values.type)
    return pc.add(values, pa.scalar(0, values.type)) if is_float else values


def decimal_text(values: pa.Array) -> pa.Array:
    """Return decimals as text that is the same at any scale: 1.50 is `1.5`, and 100 is `100`."""
    text = values.cast(pa.large_string())
    if values.type.scale > 0:  # A zero, as 0E-38, would send them all the slow way.
        text = pc.if_else(pc.starts_with(text, "0E"), "0.0", text)
    if pc.any(pc.match_substring(text, "E")).as_py():
        text = _text_array(values, [each and f"{Decimal(each):f}" for each in text.to_pylist()])
    return pc.utf8_rtrim(pc.utf8_rtrim(text, "0"), ".") if values.type.scale > 0 else text


def _json_text(values: pa.Array) -> pa.Array:
    """Return the values as JSON text with sorted keys. Text that came as JSON is unchanged."""
    if isinstance(values.type, pa.JsonType):
        return values.cast(values.type.storage_type).cast(pa.large_string())
    with suppress(OverflowError, ValueError):
        return _encode_json(values)
    return _encode_json(values.cast(_temporal_as_text(values.type)))  # for times that Python lacks


def _encode_json(values: pa.Array) -> pa.Array:
    import msgspec

    try:
        items = values.to_pylist(maps_as_pydicts="strict")
        items = msgspec.to_builtins(items, str_keys=True, builtin_types=[Decimal], enc_hook=str)
    except (KeyError, TypeError):  # A map that no JSON object can hold stays a list of pairs.
        items = values.to_pylist()
    encode = msgspec.json.Encoder(enc_hook=str, decimal_format="number", order="sorted").encode
    return _text_array(values, [None if item is None else encode(item).decode() for item in items])


def _temporal_as_text(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_struct(kind):
        return pa.struct({field.name: _temporal_as_text(field.type) for field in kind})
    if pa.types.is_map(kind):
        return pa.map_(_temporal_as_text(kind.key_type), _temporal_as_text(kind.item_type))
    if pa.types.is_nested(kind):
        return pa.large_list(_temporal_as_text(kind.value_type))
    return pa.string() if pa.types.is_temporal(kind) else kind


def _text_array(values: pa.Array, texts: list[str | None]) -> pa.Array:
    """Return the texts as an array, which is chunked if `values` is."""
    array = pa.array(texts, pa.large_string())
    return pa.chunked_array([array]) if isinstance(values, pa.ChunkedArray) else array
