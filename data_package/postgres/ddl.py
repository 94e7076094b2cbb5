"""The SQL table that a dataset becomes."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime

import pyarrow as pa
import shapely
from psycopg import sql
from pydantic import BaseModel, ConfigDict

from data_package.dataset import Dataset
from data_package.postgres.connection import Database
from descriptions import (
    TODO,
    Column,
    ForeignKey,
    InPeriod,
    Length,
    Matches,
    NotNull,
    Rule,
    Unique,
    strict_rules,
)
from ridescore_core import CannotRun, printable
from table_io import shapes_of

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
_Names = tuple[str, ...]


class TableLayout(BaseModel):
    """A table's definition, stored with each load so that the next can tell what users added."""

    model_config = ConfigDict(frozen=True)

    types: dict[str, str]
    key: tuple[str, ...]
    required: frozenset[str]
    references: frozenset[tuple[_Names, str] | tuple[_Names, str, _Names]]
    """Each foreign key's columns, the table that it refers to, and any columns but its key."""
    constraints: frozenset[str] = frozenset()
    """The SQL of each UNIQUE and CHECK constraint."""

    def extends(self, other: "TableLayout") -> bool:
        """Return whether the other's table becomes this one by gaining columns, if any."""
        return self.key == other.key and self.types.items() >= other.types.items()

    def columns_sql(self) -> sql.Composed:
        return sql.SQL(", ").join(
            sql.SQL("{} {}").format(sql.Identifier(name), sql.SQL(kind))
            for name, kind in self.types.items()
        )


def layout_of(database: Database, dataset: Dataset, datasets: Mapping[str, Dataset]) -> TableLayout:
    """Return the table's layout, or raise if PostgreSQL cannot store the dataset unaltered."""
    rules = strict_rules(dataset.description)
    for name in (dataset.name, *dataset.rows.schema.names):
        require_whole_name(name)
    for name in dataset.rows.schema.names:
        if loss := _loss(dataset, name):
            raise CannotRun(printable(f"{dataset.name}.{name} has {loss} and publish again"))
    return TableLayout(
        types={column.name: _type(database, dataset, column) for column in dataset.columns},
        key=dataset.description.key,
        required=frozenset(r.columns[0] for r in rules if r.constraint == NotNull()),
        references=frozenset(_references(rules, datasets)),
        constraints=frozenset(each.as_string() for rule in rules for each in _constraints(rule)),
    )


def _references(
    rules: Iterable[Rule], datasets: Mapping[str, Dataset]
) -> Iterator[tuple[_Names, str] | tuple[_Names, str, _Names]]:
    """Yield the foreign keys. PostgreSQL needs a unique constraint on just the target's columns."""
    for rule in rules:
        match rule.constraint:
            case ForeignKey(other, ()):
                yield rule.columns, other
            case ForeignKey(other, to):
                there = strict_rules(datasets[other].description)
                if any(r.constraint == Unique() and set(r.columns) == set(to) for r in there):
                    yield rule.columns, other, to


def _constraints(rule: Rule) -> Iterator[sql.Composed]:
    """Yield a rule as constraints, if it is one that PostgreSQL is sure to judge as we do."""
    column = names_sql(rule.columns)
    tests: dict[str, object] = {}
    match rule.constraint:
        case Unique() if rule.check == "unique":
            yield sql.SQL("UNIQUE ({})").format(column)
        case Length(fewest, most):
            tests = {"char_length({}) >= {}": fewest, "char_length({}) <= {}": most}
        case InPeriod(low, high):
            # A timestamp column with no zone ignores the one that is given here.
            ends = (f"{end}+00" if isinstance(end, datetime) else end for end in (low, high))
            tests = dict(zip(("{} >= {}", "{} <= {}"), ends, strict=True))
        case Matches(pattern) as matches if matches.is_portable:
            tests = {"{} ~ {}": f"^(?:{pattern})$"}
    for test, value in tests.items():
        if value is not None:
            yield sql.SQL("CHECK ({})").format(sql.SQL(test).format(column, value))


def require_whole_name(name: str) -> None:
    if not 0 < len(name.encode()) <= MAX_NAME_BYTES:
        raise CannotRun(
            f"PostgreSQL cannot hold the name {name!r}: a name takes 1 to {MAX_NAME_BYTES} bytes"
        )


def names_sql(names: Iterable[str], *qualifier: str) -> sql.Composed:
    return sql.SQL(", ").join(sql.Identifier(*qualifier, name) for name in names)


def _type(database: Database, dataset: Dataset, column: Column) -> str:
    if column.type == "geometry":
        return _geometry_type(database, dataset, column.name)
    if column.type == "timestamp":
        return "timestamptz" if dataset.rows.schema.field(column.name).type.tz else "timestamp"
    return _TYPES[column.type]


def _geometry_type(database: Database, dataset: Dataset, column: str) -> str:
    """Return a type such as `geometry(LineString, 4326)`. Mixed types give plain `Geometry`."""
    described = dataset.geometry
    types = described["types"] if described and described["column"] == column else []
    kind = types[0] if len(types) == 1 and TODO not in types else "Geometry"
    filled = (batch[0].drop_null() for batch in dataset.rows.batches([column]))
    first = shapes_of(next(filter(len, filled), pa.array([], pa.large_binary()))[:1])
    dimensions = "Z" * int(shapely.has_z(first).any()) + "M" * int(shapely.has_m(first).any())
    return f"geometry({kind}{dimensions}, {_srid(database, dataset, column)})"


def _srid(database: Database, dataset: Dataset, column: str) -> int:
    crs = dataset.table.geometry.get(column)
    if crs is None:
        return 0
    query = "SELECT min(srid) FROM spatial_ref_sys WHERE auth_name || ':' || auth_srid = %s"
    [(srid,)] = database.execute(query, [crs])
    if srid is None:
        raise CannotRun(f"PostGIS has no SRID for the CRS of {dataset.name}.{column}")
    return int(srid)


def _loss(dataset: Dataset, column: str) -> str | None:
    """Say what PostgreSQL would silently alter in a column, and what to do about it."""
    # `rows` keeps nanoseconds only where microseconds would not be exact.
    if getattr(dataset.rows.schema.field(column).type, "unit", None) == "ns":
        return "times finer than a microsecond, which PostgreSQL would round: round them yourself"
    if isinstance(dataset.table.schema.field(column).type, pa.JsonType):
        batches = dataset.rows.batches([column])
        for text in (t for each in batches for t in each[0].drop_null().unique().to_pylist()):
            if keys := _repeated_keys(text):
                return f"JSON that repeats the key {keys[0]!r}, and jsonb keeps one: remove it"
    return None


def _repeated_keys(text: str) -> list[str]:
    keys: list[str] = []

    def note(pairs: list[tuple[str, object]]) -> None:
        keys.extend(key for key, count in Counter(key for key, _ in pairs).items() if count > 1)

    with suppress(ValueError, RecursionError):  # The server says what is wrong with such text.
        json.loads(text, object_pairs_hook=note)
    return keys
