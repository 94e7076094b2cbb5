"""Give each column its declared type if all its values fit, and otherwise infer one.

The rows are read once here, to settle every type. A table that is too large to hold is read
again whenever its rows are asked for.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice

import pyarrow as pa
import pyarrow.compute as pc

from table_io.arrow_types import column_type
from table_io.crs import LON_LAT
from table_io.readers.casts import arrow_type, cast_column, suggested_type
from table_io.readers.cells import Cells, Stream
from table_io.readers.context import ReadContext
from table_io.readers.locale_detection import Locale, missing_as_null
from table_io.readers.prefetch import in_parallel
from table_io.table import Table, cast_failures_of
from table_io.types import NUMERIC_TYPES, ColumnType

MAX_CACHED_BYTES = 256 << 20
"""A table up to this size stays in memory. A larger one is parsed again each time."""
_BATCHES_KEPT = 2
"""This many first batches are cached, since they settle most questions about a column."""

_Types = Mapping[str, ColumnType | None]
"""Each column's type, or None for a text column that has no value."""


def typed_table(cells: Cells, context: ReadContext) -> Table:
    if marks := context.format.missing:
        cells = replace(cells, batches=partial(_without_marks, cells.batches, marks))
    cells = replace(cells, batches=_cache_first_batches(cells.batches))
    locale = Locale(cells, context)
    castable = [
        f.name for f in cells.schema if f.name not in cells.geometry and column_type(f.type)
    ]
    declared = {name: context.declared[name] for name in castable if name in context.declared}
    kinds = {**declared, **_infer_types([n for n in castable if n not in declared], locale)}
    names = [n for n in cells.schema.names if n not in cells.unnamed or kinds[n] is not None]

    table, failures = _table(names, kinds, locale), dict[str, str]()
    cached: list[pa.RecordBatch] | None = []
    size = 0
    for batch in _table(names, kinds, locale, list(declared)).batches():
        for name in declared:
            if name not in failures and len(text := batch[cast_failures_of(name)].drop_null()):
                failures[name] = text[0].as_py()
        batch = batch.select(range(len(names)))
        if cached is not None and (size := size + batch.nbytes) < MAX_CACHED_BYTES:
            cached.append(batch)
        else:
            cached = None
    if failures:
        as_found = {n: k for n, k in kinds.items() if n not in failures}
        table = _table(names, {**as_found, **_infer_types(list(failures), locale)}, locale)
        as_declared = _table(names, kinds, locale, list(failures))
        table = replace(table, cast_failures=failures, as_declared=as_declared)
    elif cached:
        table = replace(table, parts=[Table.of(pa.table(batch)).parts[0] for batch in cached])
    from_wkt = [n for n, kind in declared.items() if kind == "geometry" and n not in failures]
    geometry = {**cells.geometry, **dict.fromkeys(from_wkt, LON_LAT)}
    return replace(table, geometry=geometry, from_wkt=frozenset(from_wkt))


def _without_marks(batches: Stream, marks: Sequence[str]) -> Iterator[pa.RecordBatch]:
    for batch in batches():
        arrays = [
            missing_as_null(each, marks)
            if column_type(each.type) in ("string", *NUMERIC_TYPES)
            else each
            for each in batch.columns
        ]
        yield pa.record_batch(arrays, schema=batch.schema)


def _cache_first_batches(batches: Stream) -> Stream:
    """Return the stream with its first batches cached, so that they are parsed only once."""
    start = list(islice(opened := batches(), _BATCHES_KEPT))
    unread = iter([opened])

    def rest() -> Iterator[pa.RecordBatch]:
        if len(start) == _BATCHES_KEPT:
            yield from next(unread, None) or islice(batches(), _BATCHES_KEPT, None)

    return lambda: chain(start, rest())


def _infer_types(names: list[str], locale: Locale) -> _Types:
    """Infer a type for each of these columns that is text. The others are left out."""
    cells = locale.cells
    found: dict[str, set[ColumnType]] = {
        name: set() for name in names if cells.schema.field(name).type == pa.string()
    }
    has_words, has_long = set[str](), set[str]()

    def inspect(batch: pa.RecordBatch) -> None:
        for name, kinds in found.items():
            if "string" not in kinds and (kind := suggested_type(name, batch[name], locale)):
                kinds.add(kind)
                if kind == "int64" and pc.max(pc.binary_length(batch[name])).as_py() > 15:
                    has_long.add(name)
            if name in cells.unnamed and batch[name].null_count < len(batch):
                has_words.add(name)

    for _ in in_parallel(inspect, cells.batches() if found else ()):
        pass

    def fits(name: str, kind: ColumnType) -> bool:
        target = arrow_type(name, kind, locale)
        failures = (cast_column(name, each, kind, target, locale)[1] for each in cells.column(name))
        return all(each.null_count == len(each) for each in failures)

    def widest(name: str, kinds: set[ColumnType]) -> ColumnType | None:
        if len(kinds) < 2:
            return next(iter(kinds), "string" if name in has_words else None)
        if not kinds <= {"int64", "float64", "decimal"}:
            return "timestamp" if kinds == {"date", "timestamp"} else "string"
        if "decimal" not in kinds and (name not in has_long or fits(name, "float64")):
            return "float64"
        return "decimal" if fits(name, "decimal") else "string"

    return {name: widest(name, kinds) for name, kinds in found.items()}


def _table(
    names: list[str], kinds: _Types, locale: Locale, with_failures: Sequence[str] = ()
) -> Table:
    """Return a lazily cast table. Each column in `with_failures` gets its `cast_failures_of`."""
    cells = locale.cells
    types = {
        name: arrow_type(name, kind, locale)
        if (kind := kinds.get(name))
        else cells.schema.field(name).type
        for name in names
    } | {cast_failures_of(name): pa.string() for name in with_failures}
    schema = pa.schema(
        pa.field(name, kind, metadata=locale.grouping_metadata(name, kind))
        for name, kind in types.items()
    )
    sources = {cast_failures_of(name): name for name in with_failures}

    def converted(columns: Sequence[str], batch: pa.RecordBatch) -> pa.RecordBatch:
        arrays = {}
        for name in dict.fromkeys(sources.get(each, each) for each in columns):
            if kind := kinds.get(name):
                arrays[name], arrays[cast_failures_of(name)] = cast_column(
                    name, batch[name], kind, types[name], locale
                )
            else:
                arrays[name] = missing_as_null(batch[name]) if name in kinds else batch[name]
        fields = pa.schema(map(schema.field, columns))
        return pa.record_batch([arrays[name] for name in columns], schema=fields)

    def part(columns: Sequence[str] | None) -> Iterator[pa.RecordBatch]:
        wanted = list(types) if columns is None else columns
        return in_parallel(partial(converted, wanted), cells.batches())

    return Table(schema, [part], exact_types=False)
