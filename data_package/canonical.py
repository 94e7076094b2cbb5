"""Stream a dataset's columns in the canonical Arrow type of each one's declared type."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import pyarrow as pa

from descriptions import Column
from table_io import Table, comparable, without_minus_zero


def canonical_rows(table: Table, columns: Sequence[Column]) -> Table:
    """Return a table of these columns. Each is converted alike in every batch."""
    converters = {column.name: _converter(table, column) for column in columns}
    described = table.projected(list(converters))
    rows = described.converted(lambda name, values: converters[name](values))
    return replace(rows, geometry=described.geometry)


def _converter(table: Table, column: Column) -> Callable[[pa.Array], pa.Array]:
    stored = table.schema.field(column.name).type
    if pa.types.is_nested(stored) and (unusual := _unusual_json(table, column.name)):
        return lambda values: comparable(pa.concat_arrays([values, *unusual]))[: len(values)]
    kind = comparable(pa.nulls(0, stored)).type
    match column.type:
        case "string":
            kind = pa.large_string()
        case "geometry":
            kind = pa.large_binary()
        case "timestamp":  # Microseconds reach nearly every year, but may not be exact.
            zone = kind.tz and "UTC"
            fits = kind.unit == "us" or _fits(table, column.name, pa.timestamp("us", zone))
            kind = pa.timestamp("us" if fits else kind.unit, zone)
        case "time" if kind.unit == "us" or _fits(table, column.name, pa.time64("us")):
            kind = pa.time64("us")
    return lambda values: without_minus_zero(comparable(values).cast(kind))


def _fits(table: Table, name: str, kind: pa.DataType) -> bool:
    try:
        for batch in table.batches([name]):
            comparable(batch[0]).cast(kind)
    except pa.ArrowInvalid:
        return False
    return True


def _unusual_json(table: Table, name: str) -> list[pa.Array]:
    """Return a batch with a map that repeats a key, and one with a year that Python lacks, if any.

    Either one changes how its whole column is written as JSON, and the digest depends on that.
    """
    found: dict[type, pa.Array] = {}
    spelled = str(table.schema.field(name).type)
    if any(word in spelled for word in ("map<", "date", "timestamp", "duration")):
        for batch in table.batches([name]):
            try:
                batch[0].to_pylist(maps_as_pydicts="strict")
            except (KeyError, TypeError, OverflowError) as error:
                found.setdefault(type(error), batch[0])
    return list(found.values())
