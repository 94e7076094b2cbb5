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
    "string": "text",
    "bool": "boolean",
    "int16": "smallint",
    "int32": "integer",
    "int64": "bigint",
    "float32": "real",
    "float64": "double precision",
    "decimal": "numeric",
    "date": "date",
    "time": "time",
    "json": "jsonb",
}


class TableLayout(BaseModel):
    """Stored with each load, so that the next one can tell our work from the users'."""

    model_config = ConfigDict(frozen=True)

    types: dict[str, str]
    key: tuple[str, ...]
    required: frozenset[str]
    references: frozenset[tuple[tuple[str, ...], str]]
    """Each foreign key's columns, and the table that it refers to."""

    def extends(self, other: "TableLayout") -> bool:
        """Whether the other's table becomes this one by gaining columns, if any."""
        return self.key == other.key and self.types.items() >= other.types.items()

    def columns_sql(self) -> sql.Composed:
        return sql.SQL(", ").join(
            sql.SQL("{} {}").format(sql.Identifier(name), sql.SQL(kind))
            for name, kind in self.types.items()
        )


def layout_of(database: Database, dataset: Dataset) -> TableLayout:
    description = dataset.description
    for name in (dataset.name, *dataset.rows.column_names):
        require_whole_name(name)
    return TableLayout(
        types={column.name: _type(database, dataset, column) for column in dataset.columns},
        key=description.key,
        required=frozenset(c.name for c in dataset.columns if description.is_required(c)),
        references=frozenset(
            (r.columns, r.dataset) for r in description.references if not r.tolerate
        ),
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
    if stored == pa.time64("ns"):
        raise CannotRun(
            f"{dataset.name}.{column.name} has times finer than a microsecond, "
            "which PostgreSQL would round"
        )
    return _TYPES[column.type]
