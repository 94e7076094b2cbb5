"""The one model of a description, from which every schema and data dictionary is derived."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, field_validator

GRAMMAR_VERSION = 1
TODO = "TODO"

ColumnType = Literal[
    "string", "bool", "int16", "int32", "int64", "float32", "float64", "date", "timestamp",
    "geometry",
]  # fmt: skip
Bound = int | float | None


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Column(_Frozen):
    name: str
    type: ColumnType
    nullable: bool = True
    label: str | None = None
    unit: str | None = None
    description: str | None = None
    source: str | None = None
    values: dict[str, str] | None = None
    range: tuple[Bound, Bound] | Literal["TODO"] | None = None
    removed: bool = False

    @property
    def bounds(self) -> tuple[Bound, Bound] | None:
        """The range that is enforced: none while it is only a suggestion."""
        return self.range if isinstance(self.range, tuple) else None


class Geometry(_Frozen):
    column: str
    type: tuple[str, ...]
    crs: str

    @field_validator("type", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        return (value,) if isinstance(value, str) else value


class Reference(_Frozen):
    columns: tuple[str, ...]
    dataset: str


class Description(_Frozen):
    dataset: str
    title: str | None = None
    description: str | None = None
    key: tuple[str, ...] = ()
    geometry: Geometry | None = None
    references: tuple[Reference, ...] = ()
    columns: tuple[Column, ...]

    @property
    def expected_columns(self) -> tuple[Column, ...]:
        """The columns that the data must carry: none removed, and the geometry column too."""
        live = tuple(column for column in self.columns if not column.removed)
        if self.geometry is None or any(c.name == self.geometry.column for c in live):
            return live
        return (*live, Column(name=self.geometry.column, type="geometry"))

    def unwritten(self) -> list[str]:
        """The fields that still wait for their author, such as `speed_limit.unit`."""
        fields = [("title", self.title), ("description", self.description)]
        fields += [(f"{c.name}.description", c.description) for c in self.columns if not c.removed]
        return [name for name, text in fields if not text or TODO in text]
