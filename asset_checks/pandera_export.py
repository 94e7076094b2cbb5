"""A description as a pandera schema for pandas and geopandas frames, to use in one's own code.

Where pandera alone would judge a column by how pandas spells it, the column is first read as our
own checks read it. The frame itself is never changed.
"""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any, cast

import pandas as pd
import pandera.pandas as pandera
import pyarrow as pa
from pandera.engines import pandas_engine

from asset_checks.constraints import InRange
from descriptions import (
    TODO,
    Column,
    Description,
    Geometry,
    Tolerable,
    Tolerance,
    allowance,
    read_description,
)
from ridescore_core import DataError
from table_io import (
    NUMERIC_TYPES,
    Box,
    ColumnType,
    Table,
    comparable,
    crs_name,
    frame_table,
    geometry_types,
    vertices_outside,
)

_ONLY = "only"


def pandera_schema(description: Description | str | os.PathLike[str]) -> pandera.DataFrameSchema:
    """The schema of a description, or of the one in a file. It never coerces.

    It holds every rule but `references`, which need a second dataset. A key must be in the frame's
    columns, not in its index. Offenders within a tolerance pass.
    """
    if not isinstance(description, Description):
        description = read_description(Path(description))
    return pandera.DataFrameSchema(
        {column.name: _column(description, column) for column in description.expected_columns},
        checks=list(_frame_checks(description)),
        strict=True,
        unique_column_names=True,
        coerce=False,
        name=description.dataset,
        title=description.title,
        description=description.description,
    )


def _frame_checks(description: Description) -> Iterator[pandera.Check]:
    if description.key:
        yield _KeyCheck(list(description.key))
    if description.rows:
        error = f"rows{description.rows}"
        yield pandera.Check(
            lambda f: not description.row_count_error(len(f)), name="rows", error=error
        )


def _column(description: Description, column: Column) -> pandera.Column:
    nullable = not description.is_required(column)
    checks = list(_value_checks(column, nullable))
    if description.geometry and description.geometry.column == column.name:
        checks += _geometry_checks(description.geometry)
    return pandera.Column(
        _DeclaredType(column.type),
        checks,
        nullable=nullable,
        title=column.label,
        description=column.description,
        metadata=column.model_dump(include={"unit", "source"}, exclude_none=True) or None,
    )


def _value_checks(column: Column, nullable: bool) -> Iterator[pandera.Check]:
    if column.type in ("float32", "float64") and not nullable:
        # pandas takes NaN for a null only in NumPy's floats, not in Arrow's or its own.
        yield pandera.Check(_is_not_nan, error="not_nan")
    tolerances = column.tolerances
    if nullable and "nulls" in tolerances:
        yield _tolerant("nulls", tolerances["nulls"], lambda series: _values(series).null_count)
    for claim, checks in (("range", _range_checks(column)), ("values", _among(column))):
        if tolerance := tolerances.get(cast(Tolerable, claim)):
            yield _tolerant(claim, tolerance, partial(_offending, list(checks)))
        else:
            yield from checks


def _range_checks(column: Column) -> Iterator[pandera.Check]:
    if not column.bounds:
        return
    low, high = column.bounds
    if column.type == "decimal":
        held = InRange(Decimal(str(low or 0)), Decimal(str(high or 0)))
    else:
        held = InRange.for_type(pa.type_for_alias(column.type), low, high)
    if low is not None:
        yield _ValueCheck.greater_than_or_equal_to(held.low)
    if high is not None:
        yield _ValueCheck.less_than_or_equal_to(held.high)


def _among(column: Column) -> Iterator[pandera.Check]:
    if column.permitted and column.type == "decimal":
        yield _ValueCheck.isin([Decimal(str(value)) for value in column.permitted])
    elif column.permitted:
        stored = pa.type_for_alias(column.type) if column.type in NUMERIC_TYPES else None
        yield _ValueCheck.isin(pa.array(column.permitted, stored).to_pylist())


def _tolerant(
    claim: str, tolerance: Tolerance, offending: Callable[[pd.Series], int]
) -> pandera.Check:
    return pandera.Check(
        lambda series: offending(series) <= allowance(tolerance, len(series)),
        name=claim,
        error=f"{claim}(tolerate={tolerance})",
        ignore_na=False,
    )


def _offending(checks: list[pandera.Check], series: pd.Series) -> int:
    return sum(int((~check(series).check_output).sum()) for check in checks)


def _geometry_checks(geometry: Geometry) -> Iterator[pandera.Check]:
    yield pandera.Check(partial(_has_crs, geometry.crs), name="crs", error=f"crs({geometry.crs})")
    if TODO not in geometry.type:
        error = f"geometry_type({', '.join(geometry.type)})"
        yield pandera.Check(partial(_is_shape, geometry.type), name="geometry_type", error=error)
    for fault, box in geometry.extents.items():
        yield pandera.Check(partial(_is_inside, box), name="extent", error=fault)


@dataclass(frozen=True, init=False, repr=False)
class _DeclaredType(pandas_engine.DataType):
    """One of our types, in any spelling: `int16` is also `Int16` and `int16[pyarrow]`."""

    name: ColumnType

    def __init__(self, name: ColumnType) -> None:
        object.__setattr__(self, "name", name)
        object.__setattr__(self, "type", name)

    def check(self, pandera_dtype: Any, data_container: Any = None) -> bool:
        if data_container is None:
            data_container = pd.Series([], dtype=pandera_dtype.type)
        try:
            table = _table(data_container)
        except DataError:  # such as numbers mixed with text
            return False
        return table.type_of(_ONLY) == self.name or table.schema.field(_ONLY).type == pa.null()


class _Check(pandera.Check):
    @classmethod
    def get_backend(cls, check_obj: Any) -> Any:
        """pandera looks a backend up by the check's exact class."""
        return pandera.Check.get_backend(check_obj)


class _ValueCheck(_Check):
    """One of pandera's own checks, given plain values."""

    def __call__(self, check_obj: Any, column: str | None = None) -> Any:
        return super().__call__(_plain(check_obj if column is None else check_obj[column]))


class _KeyCheck(_Check):
    """In place of `unique=`, which crashes where the index repeats too, as after `pd.concat`."""

    def __init__(self, key: list[str]) -> None:
        super().__init__(_is_unique, name="unique_key", error=f"unique_key({', '.join(key)})")
        self.key = key

    def __call__(self, check_obj: Any, column: str | None = None) -> Any:
        rows = check_obj[self.key].reset_index(drop=True)
        parts = pd.concat([_plain(rows[name]) for name in rows], axis=1, join="inner")
        repeats = parts[parts.duplicated(keep=False)]
        keys = list(repeats.itertuples(index=False, name=None))
        return super().__call__(pd.Series(keys, check_obj.index[repeats.index], dtype=object))


def _is_unique(keys: pd.Series) -> pd.Series:
    return ~keys.duplicated(keep=False)


def _is_inside(box: Box, series: pd.Series) -> pd.Series | bool:
    if series.dtype.name != "geometry":
        return True
    inside = pd.Series(True, series.index)
    inside.iloc[vertices_outside(_values(series), box)[0]] = False
    return inside


def _is_not_nan(series: pd.Series) -> pd.Series:
    return pd.Series(_values(series).is_valid().to_numpy(zero_copy_only=False), series.index)


def _has_crs(crs: str, series: pd.Series) -> bool:
    """What is not geometry at all is left to the check of its type."""
    found = _table(series.iloc[:0]).geometry
    return all(name is not None and name == crs_name(crs) for name in found.values())


def _is_shape(kinds: tuple[str, ...], series: pd.Series) -> pd.Series | bool:
    if series.dtype.name != "geometry":
        return True
    return pd.Series(geometry_types(_values(series)).to_pylist(), series.index).isin(kinds)


def _table(series: pd.Series) -> Table:
    return frame_table(pd.DataFrame({_ONLY: series.reset_index(drop=True)}))


def _values(series: pd.Series) -> pa.Array:
    return comparable(_table(series).read()[_ONLY]).combine_chunks()


def _plain(series: pd.Series) -> pd.Series:
    """The values in NumPy's types, with no categories, and without the nulls and NaN."""
    values = _values(series)
    if values.type == pa.float32():  # in which a bound may overflow
        values = values.cast(pa.float64())
    index = series.index[values.is_valid().to_numpy(zero_copy_only=False)]
    return pd.Series(values.drop_null().to_numpy(zero_copy_only=False), index, name=series.name)
