"""Turn JSON records into columns, each of the type that its values share, or else of text."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from typing import Any

import msgspec
import pyarrow as pa

from table_io.readers.context import ReadContext

_SHARED: tuple[set[type], ...] = ({str}, {bool}, {int}, {float}, {int, float}, set())
_encode = msgspec.json.Encoder(decimal_format="number").encode


def columns_of(
    slices: Iterable[list[dict[str, Any]]], context: ReadContext
) -> dict[str, pa.ChunkedArray]:
    chunks: dict[str, list[pa.Array]] = {}
    count = 0
    for records in slices:
        for name in dict.fromkeys(chain(chunks, *records)):
            values = [record.get(name) for record in records]
            array = _array(values, context.declared.get(name) == "json", context.verbatim)
            chunks.setdefault(name, [pa.nulls(count)]).append(array)
        count += len(records)
    return {name: _joined(arrays, context.verbatim) for name, arrays in chunks.items()}


def json_text(value: Any) -> str | None:
    return value if value is None or type(value) is str else _encode(value).decode()


def _array(values: list[Any], is_json: bool, verbatim: bool) -> pa.Array:
    kinds = set(map(type, values)) - {type(None)}
    if kinds and (kinds <= {list, dict} or (is_json and kinds != {str})) and not verbatim:
        return pa.array([None if v is None else _encode(v) for v in values], pa.json_())
    if kinds in _SHARED:
        with suppress(pa.ArrowException, OverflowError):
            return pa.array(values)
    return pa.array(map(json_text, values), pa.string())


def _joined(arrays: list[pa.Array], verbatim: bool) -> pa.ChunkedArray:
    kinds = {str(array.type): array.type for array in arrays if array.type != pa.null()}
    if verbatim and not kinds:
        return pa.chunked_array(arrays)
    if len(kinds) == 1 or kinds.keys() == {"int64", "double"}:
        kind = kinds.get("double") or kinds.popitem()[1]
        with suppress(pa.ArrowInvalid):  # An integer may be too large for a float to hold.
            return pa.chunked_array([_as(array, kind) for array in arrays])
    return pa.chunked_array([_as(array, pa.string()) for array in arrays])


def _as(array: pa.Array, kind: pa.DataType) -> pa.Array:
    return pa.nulls(len(array), kind) if array.type == pa.null() else array.cast(kind)
