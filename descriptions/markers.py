"""Find the fields of a description that still wait for their author."""

import re
from collections.abc import Iterator
from typing import Any

from descriptions.fields import Place, entries, is_removed, mapping

TODO = "TODO"

_MARKER = re.compile(rf"\b{TODO}\b")


def unwritten_places(fields: dict[str, Any]) -> Iterator[tuple[Place, str]]:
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


def _unwritten(
    place: Place,
    fields: dict[str, Any],
    required: tuple[str, ...] = (),
    optional: tuple[str, ...] = (),
) -> Iterator[tuple[Place, str]]:
    for name in (*required, *optional):
        text = str(fields.get(name) or "")
        if _MARKER.search(text):
            yield (*place, name), f"still holds {TODO}"
        elif not text.strip() and name not in optional:
            yield (*place, name), "missing prose"
