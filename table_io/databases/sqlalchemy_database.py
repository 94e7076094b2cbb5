"""Any other database for which a SQLAlchemy driver is installed."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
import sqlalchemy as sa
from sqlglot import exp

from table_io.arrow_types import ANY_DECIMAL
from table_io.databases.base import Batches, Column, Database, Name

_BATCH_ROWS = 20_000
_SETUP = {
    "mysql": ("SET SESSION TRANSACTION READ ONLY", "SET time_zone = '+00:00'"),
    "snowflake": ("ALTER SESSION SET TIMEZONE = 'UTC'",),
    "sqlite": ("PRAGMA query_only = on",),
}
"""What makes a session read-only and in UTC. Otherwise only SELECT is sent, and no COMMIT."""
_TYPES = {
    sa.Boolean: pa.bool_(),
    sa.SmallInteger: pa.int16(),
    sa.BigInteger: pa.int64(),
    sa.Integer: pa.int32(),
    sa.REAL: pa.float32(),
    sa.Float: pa.float64(),
    sa.Date: pa.date32(),
    sa.Time: pa.time64("us"),
    sa.String: pa.string(),
    sa.JSON: pa.json_(),
    sa.LargeBinary: pa.binary(),
    sa.VARBINARY: pa.binary(),
}
"""The first that matches is taken, so a subclass stands before its base."""
_NESTED = ("ARRAY", "MAP", "OBJECT", "ROW", "STRUCT", "VARIANT")
"""The names that drivers give to their own types for nested values."""
_ONLY_64_BITS = ("sqlite", "bigquery", "oracle")
"""In these, INTEGER and REAL are as wide as any of their numbers."""


@dataclass(frozen=True)
class SQLAlchemyDatabase(Database):
    engine: sa.Engine = field(repr=False, compare=False)

    def batches(self, sql: str, schema: pa.Schema | None = None) -> Batches:
        with self._connection() as connection:
            result = connection.execution_options(stream_results=True).exec_driver_sql(sql)
            names = schema.names if schema else list(result.keys())
            types = schema.types if schema else [None] * len(names)
            # Types that are inferred from the values could differ between batches.
            for rows in result.partitions(_BATCH_ROWS) if schema else [result.all()]:
                columns = list(zip(*rows, strict=True)) or [()] * len(names)
                yield pa.record_batch(list(map(_array, columns, types)), names)
            if schema:
                yield pa.RecordBatch.from_pylist([], schema)

    def table_names(self) -> list[tuple[str, str]]:
        with self._connection() as connection:
            inspector = sa.inspect(connection)
            return sorted(
                (schema, name)
                for schema in inspector.get_schema_names()
                if schema.lower() != "information_schema"
                for name in {*inspector.get_table_names(schema), *inspector.get_view_names(schema)}
            )

    def primary_key(self, name: Name) -> tuple[str, ...]:
        with self._connection() as connection:
            key = sa.inspect(connection).get_pk_constraint(name[1], name[0])
        return tuple(key["constrained_columns"])

    def quote(self, *name: str) -> str:
        if self.engine.dialect.requires_name_normalize:  # as where names are stored in capitals
            name = tuple(map(self.engine.dialect.denormalize_name, name))
        return ".".join(exp.to_identifier(part, quoted=True).sql(self.dialect) for part in name)

    def _find(self, name: Name) -> Name:
        """Try the name as it is written first, since a warehouse lists its tables slowly."""
        if len(name) < 3:
            with self._connection() as connection:
                inspector = sa.inspect(connection)
                schema = name[0] if name[1:] else inspector.default_schema_name
                if schema and inspector.has_table(name[-1], schema):
                    return schema, name[-1]
        return super()._find(name)

    def _defaults(self) -> tuple[str, Sequence[str]]:
        with self._connection() as connection:
            schema = sa.inspect(connection).default_schema_name
        return (self.engine.url.database or "").partition("/")[0], [schema] if schema else []

    def _columns(self, name: Name) -> tuple[list[Column], dict[str, str | None]]:
        with self._connection() as connection:
            listed = sa.inspect(connection).get_columns(name[1], name[0])
        return [self._column(each["name"], each["type"]) for each in listed], {}

    def _column(self, name: str, declared: sa.types.TypeEngine[Any]) -> Column:
        sql = self.quote(name)
        as_text = exp.cast(exp.Var(this=sql), "text").sql(self.dialect)
        kind = next((kind for base, kind in _TYPES.items() if isinstance(declared, base)), None)
        if self.dialect in _ONLY_64_BITS:
            kind = {pa.int32(): pa.int64(), pa.float32(): pa.float64()}.get(kind, kind)
        if isinstance(declared, sa.DateTime):
            kind = pa.timestamp("us", "UTC" if declared.timezone else None)
        elif type(declared).__name__ in _NESTED:
            kind = pa.json_()
        elif isinstance(declared, sa.CHAR):  # without its padding, as PostgreSQL compares it
            sql = f"RTRIM({as_text})"
        elif kind is None and isinstance(declared, sa.Numeric):
            digits = declared.precision or 0
            kind = pa.decimal128(digits, declared.scale or 0) if 0 < digits <= 38 else ANY_DECIMAL
        elif kind is None:
            kind, sql = pa.string(), as_text
        return Column(pa.field(name, kind), repr(declared), sql)

    @contextmanager
    def _connection(self) -> Iterator[sa.Connection]:
        # Not every driver's errors are those that SQLAlchemy wraps.
        with self._reporting(Exception), self.engine.connect() as connection:
            connection.execution_options(no_parameters=True)
            for statement in _SETUP.get(self.dialect, ()):
                connection.exec_driver_sql(statement).close()
            yield connection


def _array(values: Sequence[Any], kind: pa.DataType | None) -> pa.Array:
    if kind == pa.json_():
        values = [
            v if v is None or isinstance(v, str) else json.dumps(v, default=str) for v in values
        ]
        return pa.array(values, pa.string()).cast(kind)
    return pa.array(values) if kind is None else pa.array(values).cast(kind)
