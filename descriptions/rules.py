"""A description's rules as one list of plain data.

The checks, the pandera schema, Dagster's metadata, the Table Schema and the DDL are all derived
from `rules_of`. A new kind of rule is a constraint here. mypy then points to the checks, which
must evaluate every kind; the other outputs pass over what they cannot state.
"""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from descriptions.model import GRAMMAR_VERSION, Column, Description, Geometry, Value
from descriptions.ranges import Bound, Moment, period_text
from descriptions.tolerances import Tolerance
from ridescore_core import counted, format_value, span
from table_io import Box, coordinate_limits, crs_name

Check = str
"""The name of a check: one of `CHECKS`, or that of a SQL rule."""
CHECKS: dict[Check, str] = {
    "columns": "The data has every described column, and no other.",
    "types": "Each column has its described type.",
    "rows": "The whole dataset has as many rows as described.",
    "key": "The key is never null and never repeats.",
    "unique": "No value repeats in a unique column.",
    "nulls": "Only nullable columns hold nulls.",
    "geometry": "Every shape has the described type and coordinate system, and is in bounds.",
    "range": "Numbers, dates and times stay inside their declared range.",
    "values": "Category columns hold only their declared values.",
    "pattern": "Text matches its declared pattern.",
    "length": "Text has its declared length.",
    "references": "Every reference names a row of the other dataset.",
}
"""What each check asserts, in the order in which violations are reported."""
_ONLY_RE2 = re.compile(
    r"""\\[^dws\W] | \(\? | \[[:.=] | \[\^?\] | [*+?}^$][?*+{] | \\[dws]-[^]]
    | \[\^.*\\[dws] | \{(?!\d\d?(,\d?\d?)?\}) | (^|[(|])[{] | \[[^]]*(\[|-[^]]-|--)""",
    re.VERBOSE,
)
"""Syntax that Table Schema's validators or PostgreSQL would refuse, or read more narrowly."""
_ONLY_WHERE_USED: tuple[Check, ...] = ("rows", "unique", "pattern", "length")


@dataclass(frozen=True)
class RowCount:
    """The whole dataset has between so many rows. None leaves an end open."""

    fewest: int | None
    most: int | None

    def error(self, dataset: str, rows: int, complete: bool = True) -> str | None:
        """Say how a count breaks the rule, if it does. Incomplete data can only have too many."""
        has = f"{dataset} has {counted(rows, 'row')}, and should have"
        if complete and self.fewest is not None and rows < self.fewest:
            return f"{has} at least {self.fewest:,}"
        too_many = self.most is not None and rows > self.most
        return f"{has} at most {self.most:,}" if too_many else None


@dataclass(frozen=True)
class Unique:
    """No two rows have the same values in the columns."""


@dataclass(frozen=True)
class ForeignKey:
    """The columns' values are found in another dataset: in `to`, or else in its key."""

    dataset: str
    to: tuple[str, ...] = ()


@dataclass(frozen=True)
class NotNull:
    """Every row has a value. This is the only constraint that a null breaks."""


@dataclass(frozen=True)
class InRange:
    """Numbers lie between two ends, both included. None leaves an end open."""

    low: Bound
    high: Bound


@dataclass(frozen=True)
class InPeriod:
    """Dates or times lie between two ends, both included. None leaves an end open."""

    low: Moment
    high: Moment


@dataclass(frozen=True)
class Matches:
    """The whole of each text matches a regular expression in RE2's syntax."""

    pattern: str

    @property
    def is_portable(self) -> bool:
        """Whether other kinds of regular expression accept all the text that RE2 does."""
        return not _ONLY_RE2.search(self.pattern)


@dataclass(frozen=True)
class Length:
    """Each text has between so many characters. None leaves an end open."""

    fewest: int | None
    most: int | None


@dataclass(frozen=True)
class Expression:
    """A SQL condition is never false: for a row or, if `aggregated`, for a group of `by`."""

    sql: str
    """DuckDB's SQL, written out from a tree that `parse_condition` has allowed."""
    by: tuple[str, ...] = ()
    aggregated: bool = False


@dataclass(frozen=True)
class InSet:
    """Every value is one of these."""

    values: tuple[Value, ...]


@dataclass(frozen=True)
class GeometryType:
    """Shapes are of one of these types, in this CRS. In a draft, either may be `TODO`."""

    types: tuple[str, ...]
    crs: str


@dataclass(frozen=True)
class InBox:
    """Every vertex lies inside a box: the declared `bounds`, or else what the CRS can hold."""

    box: Box
    geometry: GeometryType


Constraint = (
    RowCount
    | Unique
    | ForeignKey
    | NotNull
    | InRange
    | InPeriod
    | InSet
    | Matches
    | Length
    | GeometryType
    | InBox
    | Expression
)


@dataclass(frozen=True)
class Rule:
    """A constraint on some columns, or on the dataset, and the check that reports it."""

    check: Check
    columns: tuple[str, ...]
    constraint: Constraint
    offence: str = ""
    """What an offending row has, such as `a value outside the range [0, 100]`."""
    label: str = ""
    """The rule in a few words for a table of columns, such as `range: 0 to 100`."""
    tolerance: Tolerance | None = None


def rules_of(description: Description, grammar: int = GRAMMAR_VERSION) -> list[Rule]:
    """Return every rule of a description, as that version of the grammar understood it."""
    rules = []
    if description.rows:
        rules.append(Rule("rows", (), RowCount(*description.rows)))
    if description.key:
        rules.append(Rule("key", description.key, Unique(), label="key"))
    for reference in description.references:
        other, tolerance = reference.dataset, reference.tolerate
        to, target = ", ".join(reference.to), ForeignKey(other, reference.to)
        offence = f"a value that is not {f'in {to}' if to else 'a key'} of {other}"
        label = f"references {other}" + (f" ({to})" if to else "")
        label += f", but for {tolerance}" if tolerance else ""
        rules.append(Rule("references", reference.columns, target, offence, label, tolerance))
    for column in description.expected_columns:
        rules += _column_rules(column, column.name in description.key)
    if description.geometry:
        rules += geometry_rules(description.geometry, grammar)
    return [*rules, *_sql_rules(description)]


def _sql_rules(description: Description) -> Iterator[Rule]:
    for rule in description.rules:
        from descriptions.sql import parse_condition  # sqlglot is slow to import

        stated, present = description.stated.types, description.types
        condition = parse_condition(rule.sql, stated, absent=stated.keys() - present.keys())
        by = tuple(name for name in rule.by if name in present)
        columns = tuple(dict.fromkeys([*by, *condition.columns]))
        expression = Expression(condition.sql, by, condition.aggregated)
        offence, label = f"values that break {rule.name}", f"rule: {rule.name}"
        yield Rule(rule.name, columns, expression, offence, label, rule.tolerate or None)


def _column_rules(column: Column, in_key: bool) -> Iterator[Rule]:
    name, tolerances = (column.name,), column.tolerances
    if in_key:
        yield Rule("key", name, NotNull(), "no value in the key")
    if not column.nullable:
        tolerance = None if in_key else tolerances.get("nulls")
        yield Rule("nulls", name, NotNull(), "no value, though it is not nullable", "", tolerance)
    if column.bounds:
        offence = f"a value outside the range {format_value(column.bounds)}"
        label = f"range: {ends}" if (ends := span(column.bounds)) else ""
        yield Rule("range", name, InRange(*column.bounds), offence, label, tolerances.get("range"))
    if column.period:
        first, last = ("null" if end is None else end.isoformat() for end in column.period)
        offence = f"a value outside the range [{first}, {last}]"
        label = f"range: {ends}" if (ends := period_text(column.period)) else ""
        yield Rule("range", name, InPeriod(*column.period), offence, label, tolerances.get("range"))
    if (pattern := column.pattern) is not None:
        offence, label = f"a value that does not match {pattern}", f"pattern: {pattern}"
        yield Rule("pattern", name, Matches(pattern), offence, label, tolerances.get("pattern"))
    if column.length and (ends := span(column.length)):
        offence, label = f"a length outside {format_value(column.length)}", f"length: {ends}"
        yield Rule("length", name, Length(*column.length), offence, label, tolerances.get("length"))
    if column.unique:
        yield Rule("unique", name, Unique(), "a repeated value", "unique", tolerances.get("unique"))
    if column.values and (permitted := column.permitted):
        listed = ", ".join(column.values)
        shortened = textwrap.shorten(listed, 120, placeholder=" ...")
        offence, label = f"a value that is not declared ({shortened})", f"one of: {listed}"
        yield Rule("values", name, InSet(permitted), offence, label, tolerances.get("values"))


def geometry_rules(geometry: Geometry, grammar: int = GRAMMAR_VERSION) -> Iterator[Rule]:
    """Yield the rules of the main geometry column. Grammar 1 did not check coordinates."""
    name, bounds, types = (geometry.column,), geometry.bounds, " or ".join(geometry.type)
    shapes = GeometryType(geometry.type, geometry.crs)
    label = f"{types} in {geometry.crs}"
    yield Rule("geometry", name, shapes, f"a shape that is not a {types}", label)
    if grammar < 2:
        return
    if crs := crs_name(geometry.crs):
        x, y = coordinate_limits(crs)
        if bounds and max(-bounds[0], bounds[2]) > x:
            x, y = coordinate_limits(crs, wrapping=True)
        # Bounds within the limits of the CRS make a rule for those limits redundant.
        if not bounds or max(map(abs, bounds[::2])) > x or max(map(abs, bounds[1::2])) > y:
            offence = f"coordinates that {crs if '[' not in crs else 'its CRS'} cannot hold"
            yield Rule("geometry", name, InBox((-x, -y, x, y), shapes), offence)
    if bounds:
        ends = ", ".join(f"{end:.15g}" for end in bounds)
        offence = f"a shape outside the bounds [{ends}]"
        yield Rule("geometry", name, InBox(bounds, shapes), offence, f"bounds: {ends}")


def strict_rules(description: Description) -> list[Rule]:
    """Return the rules that tolerate no offender, and so hold for every row of valid data."""
    return [rule for rule in rules_of(description) if not rule.tolerance]


def rules_by_column(rules: Iterable[Rule]) -> defaultdict[str, list[Rule]]:
    """Group rules under each column that they name."""
    grouped = defaultdict[str, list[Rule]](list)
    for rule in rules:
        for name in rule.columns:
            grouped[name].append(rule)
    return grouped


def is_required(rules: Iterable[Rule]) -> bool:
    """Return whether a column with these rules has a value in every row of valid data."""
    return any(rule.constraint == NotNull() and not rule.tolerance for rule in rules)


def checks_of(description: Description | None) -> dict[Check, str]:
    """Return a dataset's checks with what each asserts, also for an unreadable description."""
    used = {rule.check for rule in rules_of(description)} if description else set()
    checks = {c: text for c, text in CHECKS.items() if c in used or c not in _ONLY_WHERE_USED}
    own = description.rules if description else ()
    return checks | {rule.name: " ".join((rule.description or rule.sql).split()) for rule in own}
