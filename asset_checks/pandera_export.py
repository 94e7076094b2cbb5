"""A description as a pandera schema for pandas and geopandas frames, to use in one's own code.

Ranges and lists of values are pandera's own checks, which its `to_yaml` keeps. Every other rule is
evaluated as `ridescore check` does it. The frame itself is never changed.
"""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pandera.pandas as pandera
import pyarrow as pa
from pandera.engines import pandas_engine

from asset_checks.bounds import Number, stored_bounds
from asset_checks.checker import check_table
from asset_checks.conditions import column_condition
from asset_checks.keys import repeat_condition
from asset_checks.queries import Queries
from descriptions import (
    Bound,
    Column,
    Description,
    Expression,
    ForeignKey,
    GeometryType,
    InBox,
    InRange,
    InSet,
    NotNull,
    RowCount,
    Rule,
    Unique,
    allowance,
    is_required,
    read_description,
    rules_by_column,
    rules_of,
)
from ridescore_core import DataError
from table_io import NUMERIC_TYPES, ColumnType, Table, comparable, crs_name, frame_table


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
    for rule in rules:
        if rule.check == "key" and rule.constraint == Unique():
            yield _KeyCheck(rule)
        elif isinstance(count := rule.constraint, RowCount):
            has_rows = partial(_has_rows, description.dataset, count)
            yield pandera.Check(has_rows, name=rule.check, error=f"rows{count.fewest, count.most}")
        elif isinstance(rule.constraint, Expression):
            holds = partial(_holds, description, rule)
            yield pandera.Check(holds, name=rule.check, error=rule.label)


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
    table = _table(frame[names])
    found = check_table(alone, table, lambda _: (alone, table))
    return all(each.tolerated for each in found if each.check == rule.check)


def _column(column: Column, rules: Sequence[Rule]) -> pandera.Column:
    return pandera.Column(
        _DeclaredType(column.type),
        [check for rule in rules for check in _column_checks(column, rule)],
        nullable=not is_required(rules),
        required=not column.optional,
        title=column.label,
        description=column.description,
        metadata=column.model_dump(include={"unit", "source"}, exclude_none=True) or None,
    )


def _column_checks(column: Column, rule: Rule) -> Iterator[pandera.Check]:
    check = partial(pandera.Check, partial(_passes, column, rule))
    match rule.constraint:
        case ForeignKey() | Expression():
            pass
        case Unique() if rule.check == "key":
            pass
        case _ if rule.tolerance:
            error = f"{rule.check}(tolerate={rule.tolerance})"
            yield check(name=rule.check, error=error, ignore_na=False)
        case NotNull():  # pandas takes NaN for a null only in NumPy's floats.
            if column.type in ("float32", "float64"):
                yield check(name="not_nan", error="not_nan")
        case InRange(low, high):
            yield from _range_checks(column.type, low, high)
        case InSet(values) if column.type == "decimal":
            yield _ValueCheck.isin([Decimal(str(value)) for value in values])
        case InSet(values):
            stored = pa.type_for_alias(column.type) if column.type in NUMERIC_TYPES else None
            yield _ValueCheck.isin(pa.array(values, stored).to_pylist())
        case GeometryType(types, crs):
            yield pandera.Check(partial(_has_crs, crs), name="crs", error=f"crs({crs})")
            yield check(name="geometry_type", error=f"geometry_type({', '.join(types)})")
        case InBox():
            yield check(name="extent", error=rule.offence)
        case _:
            yield check(name=rule.check, error=rule.label)


def _passes(column: Column, rule: Rule, series: pd.Series) -> pd.Series | bool:
    """Return whether each value keeps a rule or, given a tolerance, whether enough of them do."""
    table = _table(series.rename(column.name))
    if rule.constraint == Unique():
        offenders = Queries(table).offenders(repeat_condition(rule, table, 0))
    else:
        condition = column_condition(rule, column, table)
        offenders = Queries(table).offenders(condition) if condition else []
    if rule.tolerance:
        return len(offenders) <= allowance(rule.tolerance, len(series))
    passed = pd.Series(True, series.index)
    passed.iloc[offenders] = False
    return passed


def _range_checks(kind: ColumnType, low: Bound, high: Bound) -> Iterator[pandera.Check]:
    if kind == "decimal":
        ends: tuple[Number, Number] = Decimal(str(low or 0)), Decimal(str(high or 0))
    else:
        ends = stored_bounds(pa.type_for_alias(kind), low, high)
    if low is not None:
        yield _ValueCheck.greater_than_or_equal_to(ends[0])
    if high is not None:
        yield _ValueCheck.less_than_or_equal_to(ends[1])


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
        return table.type_of(table.schema.names[0]) == self.name or table.schema.types == [
            pa.null()
        ]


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

    def __init__(self, rule: Rule) -> None:
        error = f"unique_key({', '.join(rule.columns)})"
        # It is given only the keys that repeat, and none of those is null, so each fails.
        super().__init__(pd.isna, name="unique_key", error=error)
        self.rule = rule

    def __call__(self, check_obj: Any, column: str | None = None) -> Any:
        table = _table(keys := check_obj[list(self.rule.columns)])
        repeats = keys.iloc[Queries(table).offenders(repeat_condition(self.rule, table, 0))]
        listed = list(repeats.itertuples(index=False, name=None))
        return super().__call__(pd.Series(listed, repeats.index, dtype=object))


def _has_crs(crs: str, series: pd.Series) -> bool:
    """Return whether shapes are in the CRS. Other values are left to the check of their type."""
    found = _table(series.iloc[:0]).geometry
    return all(name is not None and name == crs_name(crs) for name in found.values())


def _table(data: pd.DataFrame | pd.Series) -> Table:
    return frame_table(pd.DataFrame(data.reset_index(drop=True)))


def _plain(series: pd.Series) -> pd.Series:
    """Return the values in NumPy's types, with no categories, and without the nulls and NaN."""
    values = comparable(_table(series).read()[0]).combine_chunks()
    if values.type == pa.float32():  # in which a bound may overflow
        values = values.cast(pa.float64())
    index = series.index[values.is_valid().to_numpy(zero_copy_only=False)]
    return pd.Series(values.drop_null().to_numpy(zero_copy_only=False), index, name=series.name)
