"""The one model of a description, from which every schema and data dictionary is derived.

The model validates each field alone, and `consistency` checks that they agree with one another.
Docstrings here become the help that editors show through the JSON Schema.
"""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationInfo,
)

from descriptions.markers import TODO, unwritten_fields
from descriptions.ranges import TEMPORAL_TYPES, Bound, Moment, counts_of, read_box, read_range
from descriptions.tolerances import TOLERABLE, ColumnTolerance, Tolerable, Tolerance
from descriptions.yaml_io.fields import display_name
from table_io import DEFAULT_FORMAT, GEOMETRY_TYPES, Box, ColumnType, Format, crs_name

GRAMMAR_VERSION = 3
DATASET_NAME = r"^\w[\w.-]{0,99}$"
"""A dataset's name is also a file's name, so it can hold no folder."""

Value = str | bool | int | float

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


def _range(value: object, column: ValidationInfo) -> object:
    if "type" not in column.data:  # The ends cannot be read until the type is put right.
        return None
    return read_range(value, column.data["type"])


def _re2(pattern: str) -> str:
    import pyarrow as pa
    import pyarrow.compute as pc

    try:
        for form in (pattern, f"^(?:{pattern})$"):
            pc.match_substring_regex(pa.array([""]), form)
    except pa.ArrowInvalid as error:
        why = str(error).removeprefix("Invalid regular expression: ")
        raise ValueError(f"not a pattern in RE2's syntax: {why}") from None
    return pattern


def _check_name(name: str) -> str:
    if not (name.isascii() and name.isidentifier() and len(name) <= 100):
        raise ValueError("expected up to 100 letters, digits and '_', such as ends_after_start")
    return name


def _known_crs(crs: str) -> str:
    if crs != TODO and crs_name(crs) is None:
        raise ValueError(f"unknown CRS {crs!r}; give a code such as EPSG:4326, or WKT")
    return crs


def _meanings(values: object) -> object:
    if isinstance(values, list | tuple):
        if any(isinstance(value, list | dict | None) for value in values):
            raise ValueError("expected a list such as [open, closed], or each as `value: meaning`")
        values = dict.fromkeys(values)
    return {str(k): v for k, v in values.items()} if isinstance(values, dict) else values


DatasetName = Annotated[str, Field(pattern=DATASET_NAME)]
Names = Annotated[
    tuple[str, ...], BeforeValidator(_one_or_many, json_schema_input_type=str | list[str])
]
_Scalar = str | float | bool
_End = float | str | None
_Counts = tuple[int | None, int | None] | None
_GeometryType = Literal[(*GEOMETRY_TYPES, TODO)]  # type: ignore[valid-type]


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)


class Column(_Frozen):
    """One column of the dataset."""

    name: str
    """The column's name, exactly as the data spells it."""
    like: str | None = None
    """Another column, as dataset.column, from which this one takes what it does not say."""
    type: ColumnType
    """The column's type."""
    nullable: bool = True
    """Whether a value may be missing."""
    optional: bool = False
    """Whether the whole column may be absent."""
    unique: bool = False
    """Whether no value may repeat. Nulls may."""
    label: str | None = None
    """A short name, for a legend or popup."""
    unit: str | None = None
    """The physical unit, where the number has one."""
    description: str | None = None
    """What the value means."""
    source: str | None = None
    """Where the value comes from: the field that is read, or how it is derived."""
    values: Annotated[
        dict[str, str | None] | None,
        BeforeValidator(_meanings, json_schema_input_type=dict[str, str] | list[_Scalar] | None),
    ] = None
    """The only values that the column may hold: a list, or each with its meaning."""
    range: Annotated[
        tuple[Bound | Moment, Bound | Moment] | Literal["TODO"] | None,
        BeforeValidator(_range, json_schema_input_type=tuple[_End, _End] | Literal["TODO"] | None),
    ] = None
    """For numbers, dates and times: [lowest, highest], both included. null leaves an end open."""
    pattern: Annotated[str, AfterValidator(_re2)] | None = None
    """For text: a regular expression, in RE2's syntax, that matches the whole of each value."""
    length: Annotated[_Counts, BeforeValidator(counts_of("characters", "[1, 80]"))] = None
    """For text: [fewest, most] characters. null leaves an end open."""
    tolerate: ColumnTolerance = None
    """How many rows may break each of the column's rules: a count, or a share such as 0.5%."""
    tags: Names = ()
    """Words to find the column by, such as pii."""
    meta: dict[str, Any] | None = None
    """Anything else. It is kept, and never read."""
    removed: bool = False
    """The data no longer carries this column. It keeps its prose and stays out of packages."""

    @property
    def is_private(self) -> bool:
        """Whether it is tagged `pii`, so that no report may show its values."""
        return "pii" in map(str.lower, self.tags)

    @property
    def bounds(self) -> tuple[Bound, Bound] | None:
        """The range of a numeric column, which is None while the field says `TODO`."""
        return None if self.type in TEMPORAL_TYPES else self._ends

    @property
    def period(self) -> tuple[Moment, Moment] | None:
        """The range of a column of dates or times."""
        return self._ends if self.type in TEMPORAL_TYPES else None

    @property
    def _ends(self) -> tuple[Any, Any] | None:
        return self.range if isinstance(self.range, tuple) else None

    @property
    def tolerances(self) -> dict[Tolerable, Tolerance]:
        """The tolerance of each of the column's rules that has one, by the name of its check."""
        stated = {
            "nulls": not self.nullable,
            "range": self._ends,
            "values": self.values,
            "pattern": self.pattern is not None,
            "length": self.length,
            "unique": self.unique,
        }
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
    bounds: Annotated[Box | None, BeforeValidator(read_box)] = None
    """The box in which every shape lies, in the CRS's units: [west, south, east, north]."""


class Reference(_Frozen):
    """Columns whose values, nulls aside, are all found in unique columns of another dataset."""

    columns: Names
    """This dataset's columns, in the order of the other's key, or of `to`."""
    dataset: DatasetName
    """The other dataset."""
    to: Names = ()
    """The other dataset's columns, which must be unique there. By default, its key."""
    tolerate: Tolerance | None = None
    """How many rows may name nothing there: a count, or a share such as 0.5%."""


class SqlRule(_Frozen):
    """A condition in SQL that holds for each row, for each group, or for the whole dataset."""

    name: Annotated[str, AfterValidator(_check_name)]
    """The name of the rule's check: letters, digits and underscores."""
    description: str | None = None
    """What the rule says, in words."""
    sql: str
    """One expression in DuckDB's dialect over this dataset's columns. True and null pass."""
    by: Names = ()
    """The columns whose groups an aggregate is judged for. By default, the whole dataset."""
    tolerate: Tolerance | None = None
    """How many rows or groups may break the rule: a count, or a share such as 0.5%."""


class Description(_Frozen):
    """What a dataset's columns mean, how its rows are keyed, and how it relates to others."""

    dataset: DatasetName
    """The dataset's name, which is also this file's name."""
    asset: str | None = None
    """The asset's key, such as mart/permits. Needed only where two assets' keys end alike."""
    title: str | None = None
    """A short name for people."""
    description: str | None = None
    """What a row stands for, and why the dataset exists."""
    owner: str | None = None
    """Who answers for the dataset: an email address, or a team's name."""
    tags: Names = ()
    """Words to find the dataset by."""
    meta: dict[str, Any] | None = None
    """Anything else. It is kept, and never read."""
    format: Format = DEFAULT_FORMAT
    """How to read the dataset's file, where the file leaves that in doubt."""
    key: Names = ()
    """The columns that together identify a row."""
    rows: Annotated[_Counts, BeforeValidator(counts_of("rows", "[1000, null]"))] = None
    """How many rows the whole dataset has: [fewest, most]. null leaves an end open."""
    geometry: Geometry | None = None
    references: tuple[Reference, ...] = ()
    """How this dataset attaches to others."""
    extra_columns: Literal["forbid", "allow"] = "forbid"
    """With allow, columns that are not described pass the checks, and stay out of packages."""
    refresh: Literal["update", "replace"] = "update"
    """With replace, each version has new rows, and the hold does not miss the old ones."""
    columns: tuple[Column, ...] = ()
    """One entry per column, in the data's order."""
    rules: tuple[SqlRule, ...] = ()
    """Conditions in SQL, each of which becomes a check."""

    _stated: "Description | None" = None

    @property
    def expected_columns(self) -> tuple[Column, ...]:
        """The columns that are not removed, and the geometry column. Some may be optional."""
        live = tuple(column for column in self.columns if not column.removed)
        if self.geometry is None or any(c.name == self.geometry.column for c in live):
            return live
        return (*live, Column(name=self.geometry.column, type="geometry"))

    @property
    def types(self) -> dict[str, str]:
        """The type of each expected column, by its name."""
        return {column.name: column.type for column in self.expected_columns}

    def narrowed_to(self, present: Iterable[str]) -> Self:
        """Return the description of data that has only these columns.

        An absent optional column is dropped with its references, and is null in SQL rules.
        """
        absent = {c.name for c in self.expected_columns if c.optional}.difference(present)
        if not absent:
            return self
        fields = {
            "columns": tuple(c for c in self.columns if c.name not in absent),
            "references": tuple(r for r in self.references if absent.isdisjoint(r.columns)),
            "geometry": None if self.geometry and self.geometry.column in absent else self.geometry,
        }
        narrowed = self.model_copy(update=fields)
        narrowed._stated = self.stated
        return narrowed

    @property
    def stated(self) -> "Description":
        """The description as its file states it, before any `narrowed_to`."""
        return self._stated or self

    def unwritten(self) -> list[str]:
        """Return the fields that are missing or still `TODO`, such as `speed_limit.unit`."""
        fields = self.model_dump()
        return [display_name(fields, loc) for loc, _ in unwritten_fields(fields)]
