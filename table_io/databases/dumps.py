"""A copy of a table, which the weekly job keeps and may profile again with later code.

PostgreSQL's is a line of JSON with its columns' types, then its rows as CSV. Any other database's
is Parquet.
"""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import shapely

from table_io.arrow_types import ANY_DECIMAL
from table_io.databases.postgres_csv import BLOCK, JSON, SHAPES, TEXTS, TYPES, parse
from table_io.table import Table

_DECIMAL_DIGITS = r"^(?P<digits>-?\d{1,38}(?:\.\d{1,38}|$))"
_BEYOND_DECIMALS = r"^-?(Infinity|\d{39}|0\.0{30}0*[1-9])"
_ABOUT = b"ridescore:dump"
_OBJECTS_PER_BATCH, _USUAL = 1000, 0.9
"""A JSON column's type has the keys that this share of its objects hold, of those looked at."""


def write_csv_dump(
    path: Path, types: Mapping[str, tuple[str, str]], rows: Iterable[bytes], max_bytes: int
) -> None:
    """Write rows up to `max_bytes`. `types` has each column's short and declared type names."""

    def header(is_cut: bool, longest: int) -> bytes:
        """Return the first line, at a fixed length so that it can be overwritten at the end."""
        return f"[{is_cut:d}, {longest:20}, {json.dumps(types)}]\n".encode()

    is_cut, longest = False, 0
    with path.open("wb") as file:
        size = file.write(header(is_cut, longest))
        for row in rows:
            if is_cut := size + len(row) > max_bytes:
                break
            size, longest = size + file.write(row), max(longest, len(row))
        file.seek(0)
        file.write(header(is_cut, longest))


def write_parquet_dump(path: Path, table: Table, max_bytes: int) -> None:
    """Write batches until the file has `max_bytes`."""
    is_cut = False
    with path.open("wb") as file, pq.ParquetWriter(file, table.schema) as writer:
        for batch in filter(len, table.batches()):
            if is_cut := file.tell() > max_bytes:
                break
            writer.write_batch(batch)
        writer.add_key_value_metadata({_ABOUT: json.dumps([is_cut, table.geometry])})


def read_dump(path: Path, max_rows: int | None, exact: bool = True) -> tuple[Table, bool]:
    """Return the table, which is streamed, and whether it was truncated.

    A `numeric` column with a number that no decimal holds is read as floats. Unless `exact`, the
    table is read as early snapshots were: every `numeric` as floats, `char` with its padding, and
    no column with a declared type.
    """
    with path.open("rb") as file:
        is_parquet = file.peek().startswith(b"PAR1")
    table, rows, is_cut = _read_parquet_dump(path) if is_parquet else _read_csv_dump(path, exact)
    return (table, is_cut) if max_rows is None or rows <= max_rows else (table.head(max_rows), True)


def _read_csv_dump(path: Path, exact: bool) -> tuple[Table, int, bool]:
    with path.open("rb") as file:
        is_cut, _, types = json.loads(file.readline())
    kinds = {name: kind for name, (kind, _) in types.items()}
    rows, srids = 0, {name: 0 for name, kind in kinds.items() if kind in SHAPES}
    keys = {name: Counter[str | None]() for name, kind in kinds.items() if kind in JSON}
    decimals = {name for name, kind in kinds.items() if kind == "numeric" and exact}
    for batch in _batches(path, kinds):
        rows += len(batch)
        decimals -= {n for n in decimals if _exceeds_decimals(batch[n])}
        for name, srid in srids.items():
            srids[name] = shapely.get_srid(_shapes(batch[name])).max(initial=srid)
        for name, counts in keys.items():
            counts.update(_keys(batch[name]))

    def convert(name: str, values: pa.Array) -> pa.Array:
        if name in decimals:  # NaN becomes null, as a float's does.
            return pc.struct_field(pc.extract_regex(values, _DECIMAL_DIGITS), 0).cast(ANY_DECIMAL)
        return _converted(values, kinds[name], exact)

    def field(name: str) -> pa.Field:
        kind, declared = types[name]
        empty = convert(name, pa.array([], TYPES.get(kind, pa.string())))
        declared = exact and _declared(kind, declared, keys.get(name, Counter()))
        return pa.field(name, empty.type, metadata={"declared": declared} if declared else None)

    def part(columns: Sequence[str] | None) -> Iterator[pa.RecordBatch]:
        for batch in _batches(path, kinds):
            values = [convert(name, batch[name]) for name in kinds]
            converted = pa.record_batch(values, schema=schema)
            yield converted if columns is None else converted.select(list(columns))

    schema = pa.schema(map(field, kinds))
    geometry = {name: f"EPSG:{srid}" if srid else None for name, srid in srids.items()}
    return Table(schema, [part], geometry), rows, bool(is_cut)


def _read_parquet_dump(path: Path) -> tuple[Table, int, bool]:
    footer = pq.read_metadata(path)
    is_cut, geometry = json.loads(footer.metadata[_ABOUT])

    def part(columns: Sequence[str] | None) -> Iterator[pa.RecordBatch]:
        with pq.ParquetFile(path, pre_buffer=False) as file:
            yield from file.iter_batches(columns=columns)

    return Table(pq.read_schema(path), [part], geometry), footer.num_rows, is_cut


def _batches(path: Path, kinds: Mapping[str, str]) -> Iterator[pa.RecordBatch]:
    with path.open("rb") as file:
        _, longest, _ = json.loads(file.readline())
        start = file.tell()
    if not (longest and kinds):
        return
    with pa.OSFile(str(path)) as source:
        types = {name: TYPES.get(kind, pa.string()) for name, kind in kinds.items()}
        rows = source.get_stream(start, source.size() - start)
        yield from parse(rows, types, max(BLOCK, 2 * longest))


def _exceeds_decimals(numerals: pa.Array) -> bool:
    return bool(pc.match_substring_regex(numerals, _BEYOND_DECIMALS).true_count)


def _converted(values: pa.Array, kind: str, exact: bool) -> pa.Array:
    if kind in SHAPES:
        return pa.array(shapely.to_wkb(_shapes(values)), pa.binary())
    if kind == "numeric":
        return values.cast(pa.float64())
    return pc.utf8_rtrim(values, " ") if kind == "bpchar" and exact else values


def _shapes(values: pa.Array) -> object:
    return shapely.from_wkb(values.to_numpy(zero_copy_only=False), on_invalid="ignore")


def _keys(values: pa.Array) -> Iterator[str | None]:
    """Yield each JSON object's keys, and a None with which to count the objects."""
    for text in values.drop_null()[:_OBJECTS_PER_BATCH].to_pylist():
        if isinstance(value := json.loads(text), dict):
            yield from (None, *value)


def _declared(kind: str, declared: str, keys: Counter[str | None]) -> str | None:
    """Return the database's name for a type, if our own type does not identify it."""
    if kind in SHAPES or (kind in TYPES and not kind.startswith("timestamp")):
        return None
    if kind in TEXTS:
        return "text"
    usual = sorted(key for key, count in keys.items() if key and count >= _USUAL * keys[None])
    unqualified = re.sub(r"^.*\.", "", declared)  # Whether a schema is named depends on the role.
    return f"{unqualified} with the keys {', '.join(usual)}" if usual else unqualified
