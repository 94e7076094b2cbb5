"""The SQL table that a dataset becomes."""

from collections.abc import Iterable

import pyarrow as pa
from psycopg import sql
from pydantic import BaseModel, ConfigDict

from data_package.dataset import Dataset
from data_package.postgres.connection import Database
from data_package.postgres.postgis import geometry_type
from descriptions.model import Column
from table_io.errors import CannotRun

MAX_NAME_BYTES = 63

_TYPES = {
    pa.large_string(): "text",
    pa.bool_(): "boolean",
    pa.int16(): "smallint",
    pa.int32(): "integer",
    pa.int64(): "bigint",
    pa.float32(): "real",
    pa.float64(): "double precision",
    pa.date32(): "date",
}


class Layout(BaseModel):
    """Stored with each load, so that the next one can tell our work from the users'."""

    model_config = ConfigDict(frozen=True)

    types: dict[str, str]
    key: tuple[str, ...]
    required: frozenset[str]
    references: frozenset[tuple[tuple[str, ...], str]]
    """Each foreign key's columns, and the table that it refers to."""

    def has_shape_of(self, other: "Layout") -> bool:
        return (self.types, self.key) == (other.types, other.key)

    def columns_sql(self) -> sql.Composed:
        return sql.SQL(", ").join(
            sql.SQL("{} {}").format(sql.Identifier(name), sql.SQL(kind))
            for name, kind in self.types.items()
        )


def layout_of(database: Database, dataset: Dataset) -> Layout:
    description = dataset.description
    for name in (dataset.name, *dataset.rows.column_names):
        require_whole_name(name)
    return Layout(
        types={column.name: _type(database, dataset, column) for column in dataset.columns},
        key=description.key,
        required=frozenset(c.name for c in dataset.columns if not c.nullable) | {*description.key},
        references=frozenset((r.columns, r.dataset) for r in description.references),
    )


def require_whole_name(name: str) -> None:
    if not 0 < len(name.encode()) <= MAX_NAME_BYTES:
        raise CannotRun(
            f"PostgreSQL cannot hold the name {name!r}: a name takes 1 to {MAX_NAME_BYTES} bytes"
        )


def names_sql(names: Iterable[str], *qualifier: str) -> sql.Composed:
    return sql.SQL(", ").join(sql.Identifier(*qualifier, name) for name in names)


def _type(database: Database, dataset: Dataset, column: Column) -> str:
    stored = dataset.rows[column.name].type
    if column.type == "geometry":
        return geometry_type(database, dataset, column.name)
    if column.type == "timestamp":
        return "timestamptz" if stored.tz else "timestamp"
    return _TYPES[stored]
