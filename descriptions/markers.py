"""Find the fields of a description that are missing their prose or still say `TODO`."""

import re
from collections.abc import Iterator
from typing import Any

from descriptions.yaml_io.fields import FieldPath, display_name, entries, is_removed, mapping

TODO = "TODO"

_MARKER = re.compile(rf"\b{TODO}\b")
_Inherited = dict[str, dict[str, Any]]


def unwritten_fields(
    fields: dict[str, Any], inherited: _Inherited | None = None
) -> Iterator[tuple[FieldPath, str]]:
    """Yield each unwritten field with a message.

    Removed columns are skipped, and so is what a column has `inherited`, to be written elsewhere.
    """
    yield from _unwritten((), fields, required=("title", "description"))
    yield from _unwritten(("format",), mapping(fields.get("format")), optional=("encoding",))
    yield from _unwritten(("geometry",), mapping(fields.get("geometry")), optional=("type", "crs"))
    for loc, column in entries(fields, "columns"):
        if is_removed(column):
            continue
        optional = ("label", "unit", "source", "range")
        elsewhere = (inherited or {}).get(str(column.get("name")), {})
        column = {name: value for name, value in column.items() if name not in elsewhere}
        required = () if "description" in elsewhere else ("description",)
        yield from _unwritten(loc, column, required, optional)
        values = mapping(column.get("values"))
        explained = tuple(value for value, meaning in values.items() if meaning is not None)
        yield from _unwritten((*loc, "values"), values, required=explained)
    for loc, rule in entries(fields, "rules"):
        yield from _unwritten(loc, rule, required=("description",))


def todo_lines(fields: dict[str, Any], inherited: _Inherited) -> list[str]:
    """Return a line for the dataset and for each column, naming what is left to write."""
    left: dict[FieldPath, dict[str, None]] = {}
    for loc, _ in unwritten_fields(fields, inherited):
        owner = loc[:2] if loc[0] == "columns" else loc[:-1]
        left.setdefault(owner, {})[str(loc[len(owner)])] = None
    return [
        f"write {', '.join(names)} for {display_name(fields, owner) or 'the dataset'}"
        for owner, names in left.items()
    ]


def _unwritten(
    loc: FieldPath,
    fields: dict[str, Any],
    required: tuple[str, ...] = (),
    optional: tuple[str, ...] = (),
) -> Iterator[tuple[FieldPath, str]]:
    for name in (*required, *optional):
        text = str(fields.get(name) or "")
        if _MARKER.search(text):
            yield (*loc, name), f"still holds {TODO}"
        elif not text.strip() and name not in optional:
            yield (*loc, name), "missing prose"
