"""A description as plain mappings, lists and text, before the model has accepted it.

Every problem is reported in one go, so these functions skip whatever part is malformed.
"""

from collections.abc import Iterator
from typing import Any

from pydantic import TypeAdapter, ValidationError

FieldPath = tuple[str | int, ...]
"""The path to a field, such as `("columns", 1, "unit")`."""

_BOOL = TypeAdapter(bool)


def mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def entries(fields: dict[str, Any], name: str) -> Iterator[tuple[FieldPath, dict[str, Any]]]:
    """Yield each entry under `columns`, `references` or `rules`, with its path."""
    items = fields.get(name)
    for index, item in enumerate(items if isinstance(items, list | tuple) else ()):
        if isinstance(item, dict):
            yield (name, index), item


def names(value: object) -> list[str]:
    """Return one name, or a list of them, as a list."""
    listed = value if isinstance(value, list) else [value]
    return [str(name) for name in listed if name is not None]


def as_bool(value: object) -> bool | None:
    try:
        return _BOOL.validate_python(value)
    except ValidationError:
        return None


def is_removed(column: dict[str, Any]) -> bool:
    return as_bool(column.get("removed", False)) is True


def display_name(fields: dict[str, Any], loc: FieldPath) -> str:
    """Return a field's name for messages, such as `speed_limit.unit` or `geometry.crs`."""
    steps = [step for step in loc if isinstance(step, str)]
    if len(loc) > 1 and loc[0] in ("columns", "rules"):
        name = mapping(fields[str(loc[0])][loc[1]]).get("name")
        if isinstance(name, str):
            steps[0] = name
    return ".".join(step if step and step.isprintable() else repr(step) for step in steps)
