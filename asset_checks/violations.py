"""What a check found: data that a caller can inspect, print or store."""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any, Self

import pyarrow as pa

from descriptions import Check, Description, ForeignKey, Rule, Tolerance
from ridescore_core import HIDDEN

MAX_EXAMPLES = 5

_MAX_CHARACTERS = 80

Example = dict[str, Any]
"""An offending row: its `row` from 1, its `key` by column, and the `value` at fault.

`row` is None in a database and for a group. A key that repeats across partitions has `partition`.
"""


@dataclass(frozen=True)
class Violation:
    """One way in which data breaks its description."""

    check: Check
    column: str | None
    rows: int
    """How many rows or groups offend, or 0 where the problem is not in particular rows."""
    examples: Sequence[Example]
    message: str
    fixable_by_describe: bool = field(default=False, kw_only=True)
    """Whether `describe` would bring the description into line with the data."""
    tolerated: bool = field(default=False, kw_only=True)
    """Whether its rows are within the description's `tolerate`, so that it only warns."""
    rule: Rule | None = field(default=None, kw_only=True)
    """The rule whose offenders it counts."""
    groups: int | None = field(default=None, kw_only=True)
    """How many groups were judged, where its offenders are groups."""
    overlap: int = field(default=0, kw_only=True)
    """What to take from the sum of its check's `rows`, so that no row counts twice."""
    partition: str | None = field(default=None, kw_only=True)
    """The partition that it was found in, or None if it is about the whole dataset."""

    @property
    def tolerance(self) -> Tolerance | None:
        return self.rule.tolerance if self.rule else None

    @classmethod
    def of(cls, rule: Rule, what: str, rows: int, examples: Sequence[Example], **more: Any) -> Self:
        """Return a rule's violation, with a message that names its columns and then says `what`."""
        names = ", ".join(rule.columns)
        message = f"{names or rule.check}: {what}"
        return cls(rule.check, names or None, rows, examples, message, rule=rule, **more)

    @classmethod
    def not_checked(cls, rule: Rule, cause: str) -> Self:
        """Return the violation of a rule that could not be evaluated, which nothing tolerates."""
        against = rule.constraint.dataset if isinstance(rule.constraint, ForeignKey) else rule.check
        what = f"not checked against {against}, because {cause}".replace("\n", "; ")
        return replace(cls.of(rule, what, 0, []), rule=None)

    def without_values_of(self, private: Collection[str]) -> Self:
        """Hide the values of these columns in the examples."""
        hides_value = self.rule and any(name in private for name in self.rule.columns)
        examples = [
            each
            | {"key": {n: HIDDEN if n in private else part for n, part in each["key"].items()}}
            | ({"value": HIDDEN} if hides_value and each["value"] is not None else {})
            for each in self.examples
        ]
        return replace(self, examples=examples)

    def with_suffix(self, suffix: str) -> Self:
        return replace(self, message=self.message + suffix)

    def as_json(self) -> dict[str, Any]:
        return {
            "check": self.check,
            "column": self.column,
            "rows": self.rows,
            "examples": list(self.examples),
            "message": self.message,
            **({"tolerated": self.tolerated} if self.tolerance else {}),
        }


def offending_rows(found: Iterable[Violation]) -> int:
    """Return how many distinct rows, or groups, are behind all the violations of one check."""
    return sum(each.rows - each.overlap for each in found)


def private_columns(description: Description) -> set[str]:
    """Return the columns whose values no finding may show."""
    return {column.name for column in description.columns if column.is_private}


def example(row: int | None, key: dict[str, pa.Scalar], values: Sequence[pa.Scalar]) -> Example:
    """Return the example for the row at an index from 0. Several values are shown as a list."""
    shown = [_json_safe(value) for value in values]
    return {
        "row": None if row is None else row + 1,
        "key": {name: _json_safe(part) for name, part in key.items()},
        "value": shown[0] if len(shown) == 1 else shown,
    }


def python_value(scalar: pa.Scalar) -> Any:
    """Return a value to show, or else words for one that Python cannot hold."""
    try:
        if pa.types.is_timestamp(scalar.type):
            scalar = scalar.cast(pa.timestamp("us", scalar.type.tz), safe=False)
        return scalar.as_py()
    except (ValueError, OverflowError):
        if pa.types.is_timestamp(scalar.type) or pa.types.is_date(scalar.type):
            return "after 9999" if scalar.value > 0 else "before the year 1"
        return "unreadable"


def _json_safe(scalar: pa.Scalar) -> object:
    value = python_value(scalar)
    if scalar.type == pa.float32() and value is not None:
        value = float(scalar.cast(pa.string()).as_py())  # 0.1 and not 0.10000000149
    if value is None or isinstance(value, int) or (type(value) is float and math.isfinite(value)):
        return value
    text = value.isoformat() if isinstance(value, date) else str(value)
    return text if len(text) <= _MAX_CHARACTERS else f"{text[:_MAX_CHARACTERS]}..."
