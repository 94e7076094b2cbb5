"""Cells as a `Table`: each column as declared where all its values fit, and otherwise inferred.

The rows are read once here, to settle every type. A table that is too large to hold is read
again whenever its rows are asked for.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice

import pyarrow as pa

from table_io.arrow_types import column_type
from table_io.crs import LON_LAT
from table_io.readers.casts import arrow_type, fit, suggested_type
from table_io.readers.cells import Cells, Stream
from table_io.readers.locale_detection import Spelling, present
from table_io.readers.prefetch import in_parallel
from table_io.readers.request import Request
from table_io.table import Table, cast_failures_of
from table_io.types import ColumnType

HELD_BYTES = 256 << 20
"""Of a table's values. A larger one is parsed again, so that memory stays bounded."""
_BATCHES_KEPT = 2
"""The first, by which most questions about a column are settled."""

_WIDENINGS: dict[frozenset[ColumnType], ColumnType] = {
    frozenset(("int64", "float64")): "float64",
    frozenset(("int64", "decimal")): "decimal",
    frozenset(("float64", "decimal")): "decimal",
    frozenset(("int64", "float64", "decimal")): "decimal",
    frozenset(("date", "timestamp")): "timestamp",
}

_Kinds = Mapping[str, ColumnType | None]
"""None for a column of text that has no value."""


def typed_table(cells: Cells, request: Request) -> Table:
    cells = replace(cells, batches=_with_start_kept(cells.batches))
    spelling = Spelling(cells, request)
    loose = [f.name for f in cells.schema if f.name not in cells.geometry and column_type(f.type)]
    declared = {name: request.declared[name] for name in loose if name in request.declared}
    kinds = {**declared, **_inferred([name for name in loose if name not in declared], spelling)}
    names = [n for n in cells.schema.names if n not in cells.unnamed or kinds[n] is not None]

    table, misfits = _table(names, kinds, spelling), dict[str, str]()
    held: list[pa.RecordBatch] | None = []
    size = 0
    for batch in _table(names, kinds, spelling, list(declared)).batches():
        for name in declared:
            if name not in misfits and (text := batch[cast_failures_of(name)]).null_count < len(
                text
            ):
                misfits[name] = text.drop_null()[0].as_py()
        batch = batch.select(range(len(names)))
        if held is not None and (size := size + batch.nbytes) < HELD_BYTES:
            held.append(batch)
        else:
            held = None
    if misfits:
        as_found = {n: k for n, k in kinds.items() if n not in misfits}
        table = _table(names, {**as_found, **_inferred(list(misfits), spelling)}, spelling)
        as_declared = _table(names, kinds, spelling, list(misfits))
        table = replace(table, cast_failures=misfits, as_declared=as_declared)
    elif held:
        table = replace(table, parts=[partial(_held, batch) for batch in held])
    from_wkt = [n for n, kind in declared.items() if kind == "geometry" and n not in misfits]
    geometry = {**cells.geometry, **dict.fromkeys(from_wkt, LON_LAT)}
    return replace(table, geometry=geometry, from_wkt=frozenset(from_wkt))


def _with_start_kept(batches: Stream) -> Stream:
    """A small file is parsed once however often it is read, and so is a large one's start."""
    start = list(islice(opened := batches(), _BATCHES_KEPT))
    unread = iter([opened])

    def rest() -> Iterator[pa.RecordBatch]:
        if len(start) == _BATCHES_KEPT:
            yield from next(unread, None) or islice(batches(), _BATCHES_KEPT, None)

    return lambda: chain(start, rest())


def _held(batch: pa.RecordBatch, columns: Sequence[str] | None) -> Iterator[pa.RecordBatch]:
    yield batch if columns is None else batch.select(list(columns))


def _inferred(names: list[str], spelling: Spelling) -> _Kinds:
    """Of those that are text. The others keep the type that they came with."""
    cells = spelling.cells
    found: dict[str, set[ColumnType]] = {
        name: set() for name in names if cells.schema.field(name).type == pa.string()
    }
    has_words = set[str]()

    def survey(batch: pa.RecordBatch) -> None:
        for name, kinds in found.items():
            if "string" not in kinds and (kind := suggested_type(name, batch[name], spelling)):
                kinds.add(kind)
            if name in cells.unnamed and batch[name].null_count < len(batch):
                has_words.add(name)

    for _ in in_parallel(survey, cells.batches() if found else ()):
        pass
    return {
        name: _WIDENINGS.get(frozenset(kinds), "string")
        if len(kinds) > 1
        else next(iter(kinds), "string" if name in has_words else None)
        for name, kinds in found.items()
    }


def _table(names: list[str], kinds: _Kinds, spelling: Spelling, shown: Sequence[str] = ()) -> Table:
    """Read when it is asked for. The `shown` columns each have another, with their misfits."""
    cells = spelling.cells
    types = {
        name: arrow_type(name, kind, spelling)
        if (kind := kinds.get(name))
        else cells.schema.field(name).type
        for name in names
    } | {cast_failures_of(name): pa.string() for name in shown}
    schema = pa.schema(
        pa.field(name, kind, metadata=spelling.marks(name, kind)) for name, kind in types.items()
    )
    sources = {name: name for name in names} | {cast_failures_of(name): name for name in shown}

    def converted(columns: Sequence[str], batch: pa.RecordBatch) -> pa.RecordBatch:
        arrays = {}
        for name in dict.fromkeys(map(sources.__getitem__, columns)):
            if kind := kinds.get(name):
                arrays[name], arrays[cast_failures_of(name)] = fit(
                    name, batch[name], kind, types[name], spelling
                )
            else:
                arrays[name] = present(batch[name]) if name in kinds else batch[name]
        fields = pa.schema(map(schema.field, columns))
        return pa.record_batch([arrays[name] for name in columns], schema=fields)

    def part(columns: Sequence[str] | None) -> Iterator[pa.RecordBatch]:
        return in_parallel(
            partial(converted, list(types) if columns is None else columns), cells.batches()
        )

    return Table(schema, [part], exact_types=False)
