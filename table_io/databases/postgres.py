"""A PostgreSQL database, read in transactions that are read-only and never committed."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import psycopg
import pyarrow as pa
import pyarrow.compute as pc

from table_io.arrow_types import ANY_DECIMAL
from table_io.databases.base import Batches, Column, Database, Name
from table_io.databases.postgres_csv import JSON, SHAPES, TYPES, parse_rows

# Spelled out, so that no setting of a server or a role can pass for a change in the data.
_SETTINGS = {"TimeZone": "UTC", "DateStyle": "ISO", "extra_float_digits": "1"}
_SETTINGS |= {"IntervalStyle": "postgres", "bytea_output": "hex"}
_SETTINGS |= {"standard_conforming_strings": "on"}  # A backslash in a literal is then only text.
_SETTINGS |= {"row_security": "off"}  # A policy that would hide rows is then an error.
_TABLES = """
    SELECT n.nspname, c.relname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition
      AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
    ORDER BY 1, 2
"""
_TYPE_NAMES = """
    SELECT t.typname, t.typnamespace::regnamespace::text, format_type(t.oid, c.modifier)
    FROM unnest(%s::oid[], %s::int[]) WITH ORDINALITY c (type, modifier, position)
    JOIN pg_type t ON t.oid = c.type ORDER BY c.position
"""
_KEY = """
    SELECT a.attname FROM pg_constraint k
    JOIN pg_attribute a ON a.attrelid = k.conrelid AND a.attnum = ANY (k.conkey)
    WHERE k.conrelid = %s::regclass AND k.contype = 'p' ORDER BY a.attnum
"""
_IN_ARROWS_RANGE = "CASE WHEN {0} BETWEEN '0001-01-01' AND '9999-12-31 23:59:59' THEN {0} END"
_DUMPED_AS = {
    **dict.fromkeys(("date", "timestamp", "timestamptz"), _IN_ARROWS_RANGE),
    "geometry": "{1}.ST_CurveToLine({0})",
}
"""By type: the SQL that dumps a column, from its name and the schema of its type."""


class ResultColumn(NamedTuple):
    name: str
    kind: str
    """The short name of its type, or of the base type of its domain."""
    type_schema: str
    declared: str


@dataclass(frozen=True)
class Postgres(Database):
    options: Mapping[str, Any] = field(repr=False)
    """The arguments of `psycopg.connect`."""

    def batches(self, sql: str, schema: pa.Schema | None = None) -> Batches:
        with self._cursor() as cursor:
            schema = schema or pa.schema(map(_field, _result_columns(cursor, sql)))
            yield pa.RecordBatch.from_pylist([], schema)
            parsed_as = {str(i): _parsed_as(kind) for i, kind in enumerate(schema.types)}
            with cursor.copy(f"COPY ({sql}) TO STDOUT (FORMAT csv)") as rows:
                for batch in parse_rows(rows, parsed_as):
                    yield pa.record_batch(list(map(_converted, batch, schema)), schema=schema)

    def table_names(self) -> list[tuple[str, str]]:
        with self._cursor() as cursor:
            return cursor.execute(_TABLES).fetchall()

    def primary_key(self, name: Name) -> tuple[str, ...]:
        with self._cursor() as cursor:
            return tuple(column for (column,) in cursor.execute(_KEY, [self.quote(*name)]))

    def default_schema(self) -> str:
        return "public"  # whatever the role's search path, so that a history stays with its table

    def dump(
        self, name: Name, key: Sequence[str], path: Path, rows: int, size: int, seconds: float
    ) -> None:
        from table_io.databases.dumps import write_csv_dump

        table = self.quote(*name)
        order = ", ".join(self.quote("t", column) for column in key) or "md5(ROW(t.*)::text)"
        with self._cursor(statement_timeout=f"{seconds * 1000:.0f}") as cursor:
            columns = _result_columns(cursor, f"SELECT * FROM {table}")
            values = ", ".join(
                _DUMPED_AS.get(c.kind, "{0}").format(self.quote("t", c.name), c.type_schema)
                for c in columns
            )
            query = f"SELECT {values} FROM {table} t ORDER BY {order} LIMIT {rows}"
            with cursor.copy(f"COPY ({query}) TO STDOUT (FORMAT csv)") as copied:
                types = {column.name: (column.kind, column.declared) for column in columns}
                write_csv_dump(path, types, map(bytes, copied), size)

    @contextmanager
    def _cursor(self, **settings: str) -> Iterator[psycopg.Cursor]:
        with (
            self._reporting(psycopg.Error, pa.ArrowException),
            closing(psycopg.connect(**self.options)) as connection,
        ):
            connection.read_only = True
            cursor = connection.cursor()
            settings |= _SETTINGS
            cursor.execute(
                "SELECT set_config(k, v, true) FROM unnest(%s::text[], %s::text[]) s (k, v)",
                [list(settings), list(settings.values())],
            )
            yield cursor

    def _defaults(self) -> tuple[str, Sequence[str]]:
        with self._cursor() as cursor:
            (row,) = cursor.execute("SELECT current_database(), current_schemas(false)::text[]")
        return row

    def _columns(self, name: Name) -> tuple[list[Column], dict[str, str | None]]:
        columns, geometry, table = [], {}, self.quote(*name)
        with self._cursor() as cursor:
            for column in _result_columns(cursor, f"SELECT * FROM {table}"):
                sql, postgis = self.quote(column.name), column.type_schema
                if column.kind in SHAPES:
                    srid = f"SELECT {postgis}.ST_SRID({sql}) FROM {table} WHERE {sql} IS NOT NULL"
                    geometry[column.name] = _crs(cursor, column.declared, srid)
                    sql = f"{postgis}.ST_AsBinary({sql})"
                elif column.kind.startswith("_"):
                    sql = f"CAST(to_jsonb({sql}) AS text)"
                elif column.kind in JSON or (
                    _field(column).type == pa.string() and column.kind not in ("text", "varchar")
                ):
                    sql = f"CAST({sql} AS text)"
                columns.append(Column(_field(column), column.declared, sql))
        return columns, geometry


def _result_columns(cursor: psycopg.Cursor, sql: str) -> list[ResultColumn]:
    """Return the columns of a query's result, without running it."""
    result = cursor.execute(f"SELECT * FROM ({sql}) q LIMIT 0").pgresult
    assert result
    names = [column.name for column in cursor.description or ()]
    types = [[of(i) for i in range(len(names))] for of in (result.ftype, result.fmod)]
    found = cursor.execute(_TYPE_NAMES, types)
    return [ResultColumn(name, *row) for name, row in zip(names, found, strict=True)]


def _crs(cursor: psycopg.Cursor, declared: str, srids: str) -> str | None:
    """Return the CRS that a column's type states, or else the one that all its values have."""
    stated = declared.rstrip(")").partition(",")[2]
    found = [stated] if stated else [s for (s,) in cursor.execute(f"{srids} GROUP BY 1 LIMIT 2")]
    return f"EPSG:{found[0]}" if len(found) == 1 and found[0] else None


def _field(column: ResultColumn) -> pa.Field:
    kind = TYPES.get(column.kind, pa.string())
    if column.kind == "numeric":
        digits = column.declared.partition("(")[2].rstrip(")") or "0,0"
        precision, scale = map(int, digits.split(","))
        fits = 0 <= scale <= precision and 0 < precision <= 38
        kind = pa.decimal128(precision, scale) if fits else ANY_DECIMAL
    elif column.kind == "time":
        kind = pa.time64("us")
    elif column.kind in ("bytea", *SHAPES):
        kind = pa.binary()
    elif column.kind in JSON or column.kind.startswith("_"):
        kind = pa.json_()
    return pa.field(column.name, kind)


def _parsed_as(kind: pa.DataType) -> pa.DataType:
    is_plain = pa.types.is_boolean(kind) or pa.types.is_floating(kind) or pa.types.is_time(kind)
    return kind if is_plain or pa.types.is_integer(kind) else pa.string()


def _converted(values: pa.Array, to: pa.Field) -> pa.Array:
    """Cast parsed values. NaN is null, and an infinite date is stored as DuckDB stores one."""
    kind = to.type
    if pa.types.is_binary(kind):
        return pa.array([text and bytes.fromhex(text[2:]) for text in values.to_pylist()], kind)
    if pa.types.is_decimal(kind):
        values = pc.if_else(pc.equal(values, "NaN"), None, values)
    elif pa.types.is_date(kind) or pa.types.is_timestamp(kind):
        last = 2 ** (kind.bit_width - 1) - 1
        which = pc.index_in(values, pa.array(["infinity", "-infinity"]))
        finite = pc.if_else(which.is_null(), values, None).cast(kind)
        return pc.coalesce(finite, pa.array([last, -last], kind).take(which))
    return values.cast(kind)
