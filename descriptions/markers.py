"""Find the fields of a description that still wait for their author."""

import re
from collections.abc import Iterator
from typing import Any

from descriptions.yaml_io.fields import FieldPath, dotted, entries, is_removed, mapping

TODO = "TODO"

_MARKER = re.compile(rf"\b{TODO}\b")


def unwritten_places(fields: dict[str, Any]) -> Iterator[tuple[FieldPath, str]]:
    """Where prose is missing or a TODO stands. A removed column is not published, so is spared."""
    yield from _unwritten((), fields, required=("title", "description"))
    yield from _unwritten(("geometry",), mapping(fields.get("geometry")), optional=("type", "crs"))
    for place, column in entries(fields, "columns"):
        if is_removed(column):
            continue
        yield from _unwritten(
            place, column, required=("description",), optional=("label", "unit", "source", "range")
        )
        values = mapping(column.get("values"))
        yield from _unwritten((*place, "values"), values, required=tuple(values))


def to_write(fields: dict[str, Any]) -> list[str]:
    """One line for the dataset and one for each column that has something left to write."""
    left: dict[FieldPath, dict[str, None]] = {}
    for place, _ in unwritten_places(fields):
        owner = place[:2] if place[0] == "columns" else place[:-1]
        left.setdefault(owner, {})[str(place[len(owner)])] = None
    return [
        f"write {', '.join(names)} for {dotted(fields, owner) or 'the dataset'}"
        for owner, names in left.items()
    ]


def _unwritten(
    place: FieldPath,
    fields: dict[str, Any],
    required: tuple[str, ...] = (),
    optional: tuple[str, ...] = (),
) -> Iterator[tuple[FieldPath, str]]:
    for name in (*required, *optional):
        text = str(fields.get(name) or "")
        if _MARKER.search(text):
            yield (*place, name), f"still holds {TODO}"
        elif not text.strip() and name not in optional:
            yield (*place, name), "missing prose"
