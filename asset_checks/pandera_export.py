"""A description as a pandera schema for pandas and geopandas frames, to use in one's own code.

Where pandera alone would judge a column by how pandas spells it, the column is first read as our
own checks read it. The frame itself is never changed.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any, assert_never

import pandas as pd
import pandera.pandas as pandera
import pyarrow as pa
import pyarrow.compute as pc
from pandera.engines import pandas_engine

from asset_checks.bounds import Number, stored_bounds
from asset_checks.checker import check_table
from descriptions import (
    TODO,
    Bound,
    Column,
    Description,
    Expression,
    ForeignKey,
    GeometryType,
    InBox,
    InPeriod,
    InRange,
    InSet,
    Length,
    Matches,
    NotNull,
    RowCount,
    Rule,
    Unique,
    Value,
    allowance,
    is_required,
    read_description,
    rules_by_column,
    rules_of,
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

_COLUMN = "only"


def pandera_schema(description: Description | str | os.PathLike[str]) -> pandera.DataFrameSchema:
    """Return the schema of a description, or of the one in a file. It never coerces.

    It holds every rule but `references`, which need a second dataset. A key must be in the frame's
    columns, not in its index. Offenders within a tolerance pass.
    """
    if not isinstance(description, Description):
        description = read_description(Path(description))
    rules = rules_of(description)
    by_column = rules_by_column(rules)
    return pandera.DataFrameSchema(
        {c.name: _column(c, by_column[c.name]) for c in description.expected_columns},
        checks=list(_frame_checks(description, rules)),
        strict=description.extra_columns != "allow",
        unique_column_names=True,
        coerce=False,
        name=description.dataset,
        title=description.title,
        description=description.description,
    )


def _frame_checks(description: Description, rules: Sequence[Rule]) -> Iterator[pandera.Check]:
    yield from (
        _KeyCheck(list(rule.columns))
        for rule in rules
        if rule.check == "key" and rule.constraint == Unique()
    )
    for rule in rules:
        if isinstance(count := rule.constraint, RowCount):
            error = f"rows{count.fewest, count.most}"
            yield pandera.Check(
                partial(_has_rows, description.dataset, count), name=rule.check, error=error
            )
        elif isinstance(rule.constraint, Expression):
            yield pandera.Check(
                partial(_holds, description, rule), name=rule.check, error=rule.label
            )


def _holds(description: Description, rule: Rule, frame: pd.DataFrame) -> bool:
    """Return whether a SQL rule holds, as `ridescore check` would judge it."""
    own = tuple(each for each in description.rules if each.name == rule.check)
    columns = tuple(
        Column(name=c.name, type=c.type, optional=c.optional)
        for c in description.expected_columns
        if c.name in rule.columns
    )
    alone = Description(dataset=description.dataset, columns=columns, rules=own)
    # A rule such as `count(*) > 0` names no column, but needs one to count the rows by.
    names = [name for name in rule.columns if name in frame] or frame.columns[:1]
    table = frame_table(frame[names].reset_index(drop=True))
    found = check_table(alone, table, lambda _: (alone, table))
    return all(each.tolerated for each in found if each.check == rule.check)


def _column(column: Column, rules: Sequence[Rule]) -> pandera.Column:
    nullable, checks = not is_required(rules), []
    if column.type in ("float32", "float64") and not nullable:
        # pandas takes NaN for a null only in NumPy's floats, not in Arrow's or its own.
        checks.append(pandera.Check(_is_not_nan, error="not_nan"))
    for rule in rules:
        checks += _column_checks(rule, column.type)
    return pandera.Column(
        _DeclaredType(column.type),
        checks,
        nullable=nullable,
        required=not column.optional,
        title=column.label,
        description=column.description,
        metadata=column.model_dump(include={"unit", "source"}, exclude_none=True) or None,
    )


def _column_checks(rule: Rule, kind: ColumnType) -> list[pandera.Check]:
    checks: list[pandera.Check] = []
    match constraint := rule.constraint:
        case NotNull():  # With no tolerance, the column's `nullable` states it.
            return [_tolerant(rule, lambda s: _values(s).null_count)] if rule.tolerance else []
        case InRange(low, high):
            checks += _range_checks(kind, low, high)
        case InSet(values):
            checks.append(_ValueCheck.isin(_as_type(kind, values)))
        case GeometryType(types, crs):
            checks.append(pandera.Check(partial(_has_crs, crs), name="crs", error=f"crs({crs})"))
            if TODO not in types:
                is_shape, error = partial(_is_shape, types), f"geometry_type({', '.join(types)})"
                checks.append(pandera.Check(is_shape, name="geometry_type", error=error))
        case InBox(box):
            is_inside = partial(_is_inside, box)
            checks.append(pandera.Check(is_inside, name="extent", error=rule.offence))
        case InPeriod() | Length() | Matches():
            error = rule.label
            checks.append(pandera.Check(partial(_passes, constraint), name=rule.check, error=error))
        case Unique() if rule.check == "unique":
            checks.append(_ValueCheck(_is_unique, name="unique", error="unique"))
        case RowCount() | Unique() | ForeignKey() | Expression():
            return []
        case _:
            assert_never(constraint)
    return [_tolerant(rule, partial(_count_offenders, checks))] if rule.tolerance else checks


def _range_checks(kind: ColumnType, low: Bound, high: Bound) -> Iterator[pandera.Check]:
    if kind == "decimal":
        ends: tuple[Number, Number] = Decimal(str(low or 0)), Decimal(str(high or 0))
    else:
        ends = stored_bounds(pa.type_for_alias(kind), low, high)
    if low is not None:
        yield _ValueCheck.greater_than_or_equal_to(ends[0])
    if high is not None:
        yield _ValueCheck.less_than_or_equal_to(ends[1])


def _as_type(kind: ColumnType, values: Sequence[Value]) -> list[object]:
    if kind == "decimal":
        return [Decimal(str(value)) for value in values]
    stored = pa.type_for_alias(kind) if kind in NUMERIC_TYPES else None
    return list(pa.array(values, stored).to_pylist())


def _tolerant(rule: Rule, count_offenders: Callable[[pd.Series], int]) -> pandera.Check:
    return pandera.Check(
        lambda series: count_offenders(series) <= allowance(rule.tolerance, len(series)),
        name=rule.check,
        error=f"{rule.check}(tolerate={rule.tolerance})",
        ignore_na=False,
    )


def _count_offenders(checks: list[pandera.Check], series: pd.Series) -> int:
    return sum(int((~check(series).check_output).sum()) for check in checks)


def _has_rows(dataset: str, count: RowCount, frame: pd.DataFrame) -> bool:
    return not count.error(dataset, len(frame))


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
        return table.type_of(_COLUMN) == self.name or table.schema.field(_COLUMN).type == pa.null()


class _Check(pandera.Check):
    @classmethod
    def get_backend(cls, check_obj: Any) -> Any:
        """Use the base class's backend, since pandera looks one up by the exact class."""
        return pandera.Check.get_backend(check_obj)


class _ValueCheck(_Check):
    """One of pandera's own checks, given plain values."""

    def __call__(self, check_obj: Any, column: str | None = None) -> Any:
        return super().__call__(_plain(check_obj if column is None else check_obj[column]))


class _KeyCheck(_Check):
    """A check for duplicate keys. pandera's `unique=` crashes where the index repeats too."""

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


def _passes(constraint: InPeriod | Length | Matches, series: pd.Series) -> pd.Series:
    """Test each value in Arrow, whose regular expressions are RE2's."""
    values, ends = _values(series), list[Any]([None, None])
    passed = pa.repeat(True, len(values))
    if values.null_count == len(values):
        pass  # Such a column may have no type.
    elif isinstance(constraint, Matches):
        passed = pc.match_substring_regex(values, f"^(?:{constraint.pattern})$")
    elif isinstance(constraint, Length):
        values, ends = pc.utf8_length(values), [constraint.fewest, constraint.most]
    else:
        ends = [constraint.low, constraint.high]
        if pa.types.is_timestamp(values.type):  # in UTC, and in a unit that reaches every year
            values = values.cast(pa.timestamp("us"), safe=False)
    for compare, end in zip((pc.greater_equal, pc.less_equal), ends, strict=True):
        passed = passed if end is None else pc.and_(passed, compare(values, end))
    return pd.Series(passed.fill_null(True).to_numpy(zero_copy_only=False), series.index)


def _is_not_nan(series: pd.Series) -> pd.Series:
    return pd.Series(_values(series).is_valid().to_numpy(zero_copy_only=False), series.index)


def _has_crs(crs: str, series: pd.Series) -> bool:
    """Return whether shapes are in the CRS. Other values are left to the check of their type."""
    found = _table(series.iloc[:0]).geometry
    return all(name is not None and name == crs_name(crs) for name in found.values())


def _is_shape(kinds: tuple[str, ...], series: pd.Series) -> pd.Series | bool:
    if series.dtype.name != "geometry":
        return True
    return pd.Series(geometry_types(_values(series)).to_pylist(), series.index).isin(kinds)


def _table(series: pd.Series) -> Table:
    return frame_table(pd.DataFrame({_COLUMN: series.reset_index(drop=True)}))


def _values(series: pd.Series) -> pa.Array:
    return comparable(_table(series).read()[_COLUMN]).combine_chunks()


def _plain(series: pd.Series) -> pd.Series:
    """Return the values in NumPy's types, with no categories, and without the nulls and NaN."""
    values = _values(series)
    if values.type == pa.float32():  # in which a bound may overflow
        values = values.cast(pa.float64())
    index = series.index[values.is_valid().to_numpy(zero_copy_only=False)]
    return pd.Series(values.drop_null().to_numpy(zero_copy_only=False), index, name=series.name)
