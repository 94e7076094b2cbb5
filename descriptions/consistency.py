"""How the fields of one description must agree with one another."""

from collections.abc import Iterator
from typing import Any

from descriptions.document import Document
from descriptions.model import VALUE_READERS
from descriptions.problems import Problem, nearest
from descriptions.yaml_io.fields import FieldPath, entries, is_removed, mapping, names
from table_io import COLUMN_TYPES, NUMERIC_TYPES

_Faults = Iterator[tuple[FieldPath, str]]


def contradictions(document: Document) -> Iterator[Problem]:
    return (document.problem(place, message) for place, message in _faults(document.fields))


def column_types(fields: dict[str, Any]) -> dict[str, str]:
    """The type of each column that the data must carry."""
    geometry = dict.fromkeys(names(mapping(fields.get("geometry")).get("column")), "geometry")
    return geometry | {
        str(column.get("name")): str(column.get("type"))
        for _, column in entries(fields, "columns")
        if not is_removed(column)
    }


def _faults(fields: dict[str, Any]) -> _Faults:
    types = column_types(fields)
    removed = {str(c.get("name")) for _, c in entries(fields, "columns") if is_removed(c)}
    yield from _naming(("key",), names(fields.get("key")), types, removed)
    for place, reference in entries(fields, "references"):
        if reference.get("columns") == []:
            yield (*place, "columns"), "names no column"
        yield from _naming((*place, "columns"), names(reference.get("columns")), types, removed)

    geometry = mapping(fields.get("geometry"))
    if geometry.get("type") == []:
        yield ("geometry", "type"), "permits nothing; name a type such as LineString"
    for name in names(geometry.get("column")):
        if name in removed:
            yield ("geometry", "column"), f"{name!r} is marked removed"
        elif types[name] != "geometry":
            yield ("geometry", "column"), f"{name!r} is listed as {types[name]}, not geometry"

    for place, column in entries(fields, "columns"):
        kind = column.get("type")
        if kind not in COLUMN_TYPES or is_removed(column):
            continue
        if kind == "geometry" and "geometry" not in fields:
            yield (*place, "type"), "needs the dataset's `geometry`, with its column, type and crs"
        if "range" in column and kind not in NUMERIC_TYPES:
            yield (*place, "range"), f"only a numeric column has a range, and this one is {kind}"
        if isinstance(column.get("values"), dict):
            yield from _values((*place, "values"), column["values"], kind)


def _naming(
    place: FieldPath, named: list[str], types: dict[str, str], removed: set[str]
) -> _Faults:
    seen = set()
    for index, name in enumerate(named):
        if name in seen:
            yield (*place, index), f"repeated column {name!r}"
        elif name in removed:
            yield (*place, index), f"{name!r} is marked removed"
        elif name not in types:
            # Suggestions cost a pass over every column, so only the first names get one.
            early = sum(step for step in (*place, index) if isinstance(step, int)) < 10
            hint = nearest(name, types) if early else ""
            yield (*place, index), f"{name!r} names no column{hint}"
        elif types[name] in ("geometry", "json"):
            yield (*place, index), f"{name!r} is {types[name]}, which cannot identify a row"
        seen.add(name)


def _values(place: FieldPath, values: dict[str, Any], kind: str) -> _Faults:
    if kind not in VALUE_READERS:
        yield place, f"a {kind} column cannot have values"
        return
    if not values:
        yield place, "permits nothing; list the values or delete the field"
    spellings: dict[object, str] = {}
    for text in values:
        try:
            first = spellings.setdefault(VALUE_READERS[kind].validate_python(text), text)
        except ValueError:
            yield (*place, text), f"{text!r} is not a value of type {kind}"
        else:
            if first != text:
                yield (*place, text), f"repeats the value {first!r}"
