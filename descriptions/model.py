"""The one model of a description, from which every schema and data dictionary is derived.

The model validates each field alone, and `consistency` checks that they agree with one another.
Docstrings here become the help that editors show through the JSON Schema.
"""

import math
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter

from descriptions.markers import TODO, unwritten_fields
from descriptions.tolerances import TOLERABLE, ColumnTolerance, Tolerable, Tolerance
from descriptions.yaml_io.fields import display_name
from table_io import DEFAULT_FORMAT, GEOMETRY_TYPES, Box, ColumnType, Format, crs_name

GRAMMAR_VERSION = 2
DATASET_NAME = r"^\w[\w.-]{0,99}$"
"""A dataset's name is also a file's name, so it can hold no folder."""

Bound = int | float | None
Value = str | bool | int | float


_NUMBER: TypeAdapter[int | float] = TypeAdapter(int | float)
VALUE_READERS: dict[str, TypeAdapter[Any]] = {
    "string": TypeAdapter(str),
    "bool": TypeAdapter(bool),
    "int16": TypeAdapter(Annotated[int, Field(ge=-(2**15), lt=2**15)]),
    "int32": TypeAdapter(Annotated[int, Field(ge=-(2**31), lt=2**31)]),
    "int64": TypeAdapter(Annotated[int, Field(ge=-(2**63), lt=2**63)]),
    "float32": TypeAdapter(float),
    "float64": TypeAdapter(float),
    "decimal": TypeAdapter(Annotated[int | float, Field(allow_inf_nan=False)]),
}
"""The types that can have `values`, and how each reads one from its text."""


def _one_or_many(value: object) -> object:
    return (value,) if isinstance(value, str) else value


def _range(value: object) -> object:
    if value is None or value == TODO:
        return value
    if not isinstance(value, list | tuple) or len(value) != 2:
        raise ValueError("expected two ends, such as [0, 100], or [0, null] to leave one open")
    if TODO in value:
        return TODO
    low, high = (None if end is None else _bound(end) for end in value)
    if low is not None and high is not None and low > high:
        raise ValueError(f"[{low}, {high}] is reversed; write [{high}, {low}]")
    return low, high


def _rows(value: object) -> object:
    ends: Any = _range(value)
    if ends == TODO or any(end and (end < 0 or end % 1) for end in ends or ()):
        raise ValueError("expected whole numbers of rows, such as [1000, null]")
    return ends


def _box(value: object) -> object:
    if value is None:
        return None
    if not isinstance(value, list | tuple) or len(value) != 4 or None in value:
        raise ValueError("expected four numbers: [west, south, east, north]")
    west, south, east, north = box = tuple(map(_bound, value))
    if west > east or south > north:
        raise ValueError(f"{list(box)} is reversed; the order is [west, south, east, north]")
    return box


def _bound(end: object) -> int | float:
    try:
        if math.isfinite(number := _NUMBER.validate_python(end)):
            return number
    except (ValueError, OverflowError):
        pass
    raise ValueError(f"{end!r} is not a number; write one such as 2.5, or null for an open end")


def _known_crs(crs: str) -> str:
    if crs != TODO and crs_name(crs) is None:
        raise ValueError(f"unknown CRS {crs!r}; give a code such as EPSG:4326, or WKT")
    return crs


def _keys_as_text(values: object) -> object:
    return {str(k): v for k, v in values.items()} if isinstance(values, dict) else values


DatasetName = Annotated[str, Field(pattern=DATASET_NAME)]
Names = Annotated[
    tuple[str, ...], BeforeValidator(_one_or_many, json_schema_input_type=str | list[str])
]
_GeometryType = Literal[(*GEOMETRY_TYPES, TODO)]  # type: ignore[valid-type]


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)


class Column(_Frozen):
    """One column of the dataset."""

    name: str
    """The column's name, exactly as the data spells it."""
    type: ColumnType
    """The column's type."""
    nullable: bool = True
    """Whether a value may be missing."""
    label: str | None = None
    """A short name, for a legend or popup."""
    unit: str | None = None
    """The physical unit, where the number has one."""
    description: str | None = None
    """What the value means."""
    source: str | None = None
    """Where the value comes from: the field that is read, or how it is derived."""
    values: Annotated[dict[str, str] | None, BeforeValidator(_keys_as_text)] = None
    """The only values that the column may hold, each with its meaning."""
    range: Annotated[tuple[Bound, Bound] | Literal["TODO"] | None, BeforeValidator(_range)] = None
    """For a numeric column: [lowest, highest], both included. null leaves an end open."""
    tolerate: ColumnTolerance = None
    """How many rows may break each of nullable, range and values: a count, or a share as 0.5%."""
    removed: bool = False
    """The data no longer carries this column. It keeps its prose and stays out of packages."""

    @property
    def bounds(self) -> tuple[Bound, Bound] | None:
        """The range that is enforced, which is None while the field says `TODO`."""
        return self.range if isinstance(self.range, tuple) else None

    @property
    def tolerances(self) -> dict[Tolerable, Tolerance]:
        """The tolerance of each of the column's rules that has one, by the name of its check."""
        stated = {"nulls": not self.nullable, "range": self.bounds, "values": self.values}
        given = self.tolerate
        each = given if isinstance(given, dict) else dict.fromkeys(TOLERABLE, given or 0)
        return {c: each[c] for c in TOLERABLE if stated[c] and each.get(c)}

    @property
    def permitted(self) -> tuple[Value, ...] | None:
        """The keys of `values` in the column's own type: 1 for `1`, True for `true`."""
        if self.values is None:
            return None
        return tuple(map(VALUE_READERS[self.type].validate_python, self.values))


class Geometry(_Frozen):
    """The dataset's main geometry. Its column needs no entry under `columns`."""

    column: str
    """The name of the geometry column."""
    type: Annotated[
        tuple[_GeometryType, ...],
        BeforeValidator(_one_or_many, json_schema_input_type=_GeometryType | list[_GeometryType]),
    ]
    """The permitted geometry type, or a list of them."""
    crs: Annotated[str, AfterValidator(_known_crs)]
    """The coordinate reference system: a code such as EPSG:4326, or WKT."""
    bounds: Annotated[Box | None, BeforeValidator(_box)] = None
    """The box in which every shape lies, in the CRS's units: [west, south, east, north]."""


class Reference(_Frozen):
    """Columns whose values, nulls aside, are all found in another dataset's key."""

    columns: Names
    """This dataset's columns, in the order of the other's key."""
    dataset: DatasetName
    """The other dataset."""
    tolerate: Tolerance | None = None
    """How many rows may name nothing there: a count, or a share such as 0.5%."""


class Description(_Frozen):
    """What a dataset's columns mean, how its rows are keyed, and how it relates to others."""

    dataset: DatasetName
    """The dataset's name, which is also this file's name."""
    title: str | None = None
    """A short name for people."""
    description: str | None = None
    """What a row stands for, and why the dataset exists."""
    format: Format = DEFAULT_FORMAT
    """How to read the dataset's file, where the file leaves that in doubt."""
    key: Names = ()
    """The columns that together identify a row."""
    rows: Annotated[tuple[int | None, int | None] | None, BeforeValidator(_rows)] = None
    """How many rows the whole dataset has: [fewest, most]. null leaves an end open."""
    geometry: Geometry | None = None
    references: tuple[Reference, ...] = ()
    """How this dataset attaches to others."""
    columns: tuple[Column, ...] = ()
    """One entry per column, in the data's order."""

    @property
    def expected_columns(self) -> tuple[Column, ...]:
        """The columns that the data must carry: none removed, and the geometry column too."""
        live = tuple(column for column in self.columns if not column.removed)
        if self.geometry is None or any(c.name == self.geometry.column for c in live):
            return live
        return (*live, Column(name=self.geometry.column, type="geometry"))

    def unwritten(self) -> list[str]:
        """Return the fields that are missing or still `TODO`, such as `speed_limit.unit`."""
        fields = self.model_dump()
        return [display_name(fields, loc) for loc, _ in unwritten_fields(fields)]
