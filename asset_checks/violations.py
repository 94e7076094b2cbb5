"""What a check found: data that a caller can inspect, print or store."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any, Self

import pyarrow as pa

from descriptions import Check, Rule, Tolerance
from ridescore_core import counted

MAX_EXAMPLES = 5

_MAX_CHARACTERS = 80

Example = dict[str, Any]
"""An offending row: its `row` from 1, its `key` by column, and the `value` at fault."""


@dataclass(frozen=True)
class Violation:
    """One way in which data breaks its description."""

    check: Check
    column: str | None
    rows: int
    """How many rows offend, or 0 where the problem is not in particular rows."""
    examples: Sequence[Example]
    message: str
    fixable_by_describe: bool = field(default=False, kw_only=True)
    """Whether `describe` would bring the description into line with the data."""
    tolerated: bool = field(default=False, kw_only=True)
    """Whether its rows are within the description's `tolerate`, so that it only warns."""
    tolerance: Tolerance | None = field(default=None, kw_only=True)
    offence: str = field(default="", kw_only=True)
    """What each offending row has."""

    @classmethod
    def of_rows(
        cls, rule: Rule, rows: int, examples: Sequence[Example], fixable_by_describe: bool = False
    ) -> Self:
        """Return the violation of a rule by so many rows."""
        names = ", ".join(rule.columns)
        return cls(
            rule.check,
            names,
            rows,
            examples,
            f"{names}: {counted(rows, 'row')} with {rule.offence}",
            fixable_by_describe=fixable_by_describe,
            tolerance=rule.tolerance,
            offence=rule.offence,
        )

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


def example(row: int, key: dict[str, pa.Scalar], values: Sequence[pa.Scalar]) -> Example:
    """Return the example for the row at an index from 0. Several values are shown as a list."""
    shown = [_json_safe(value) for value in values]
    return {
        "row": row + 1,
        "key": {name: _json_safe(part) for name, part in key.items()},
        "value": shown[0] if len(shown) == 1 else shown,
    }


def _json_safe(scalar: pa.Scalar) -> object:
    try:
        if pa.types.is_timestamp(scalar.type):
            scalar = scalar.cast(pa.timestamp("us", scalar.type.tz), safe=False)
        value = scalar.as_py()
    except (ValueError, OverflowError):  # text that is not UTF-8, or a date beyond Python's
        return "unreadable"
    if scalar.type == pa.float32() and value is not None:
        value = float(scalar.cast(pa.string()).as_py())  # 0.1 and not 0.10000000149
    if value is None or isinstance(value, int) or (type(value) is float and math.isfinite(value)):
        return value
    text = value.isoformat() if isinstance(value, date) else str(value)
    return text if len(text) <= _MAX_CHARACTERS else f"{text[:_MAX_CHARACTERS]}..."
