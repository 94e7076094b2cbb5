"""Write the entry of a new column: what the data shows, and `TODO` for the rest."""

from collections.abc import Iterable
from typing import Any

from descriptions.column_stats import ColumnStats
from descriptions.markers import TODO
from descriptions.model import Value
from descriptions.yaml_io.renderer import Commented
from table_io import NUMERIC_TYPES

MAX_CATEGORIES = 20
MAX_CATEGORY_LENGTH = 80


def new_column(column: ColumnStats, in_key: bool) -> dict[str, Any]:
    entry: dict[str, Any] = {
        "name": column.name,
        "type": column.type,
        "nullable": column.nulls > 0 or column.filled == 0,
    }
    numeric = column.type in NUMERIC_TYPES
    if numeric and not in_key:
        entry["unit"] = TODO
    entry |= {"description": TODO, "source": TODO}
    if numeric:
        entry["range"] = Commented(TODO, f"observed {span_text(column)}")
    elif column.values and not in_key and _is_category(column, column.values):
        entry["values"] = unexplained_values(column.values)
    return entry


def unexplained_values(values: Iterable[Value]) -> dict[Value, str]:
    return dict.fromkeys(sorted(values), TODO)


def span_text(column: ColumnStats) -> str:
    if column.span is None:
        return "no values"
    low, high = (f"{end:.10g}" if isinstance(end, float) else end for end in column.span)
    return f"{low} to {high}"


def are_labels(values: Iterable[Value]) -> bool:
    return all(len(str(value)) <= MAX_CATEGORY_LENGTH for value in values)


def _is_category(column: ColumnStats, values: set[Value]) -> bool:
    """Return whether a column is text with a few short values that repeat."""
    few = len(values) <= min(MAX_CATEGORIES, column.filled * 3 / 4)
    return column.type == "string" and few and are_labels(values)
