"""Check that the fields of one description agree with one another."""

from collections.abc import Iterator
from typing import Any

from descriptions.document import Document
from descriptions.model import VALUE_READERS
from descriptions.problems import Problem, did_you_mean
from descriptions.yaml_io.fields import FieldPath, entries, is_removed, mapping, names
from table_io import COLUMN_TYPES, NUMERIC_TYPES

_Errors = Iterator[tuple[FieldPath, str]]


def contradictions(document: Document) -> Iterator[Problem]:
    """Return a problem for each field that contradicts another, such as a key of no column."""
    return (document.problem(loc, message) for loc, message in _errors(document.fields))


def column_types(fields: dict[str, Any]) -> dict[str, str]:
    """Return the type of each column that the data must carry."""
    geometry = dict.fromkeys(names(mapping(fields.get("geometry")).get("column")), "geometry")
    return geometry | {
        str(column.get("name")): str(column.get("type"))
        for _, column in entries(fields, "columns")
        if not is_removed(column)
    }


def _errors(fields: dict[str, Any]) -> _Errors:
    types = column_types(fields)
    removed = {str(c.get("name")) for _, c in entries(fields, "columns") if is_removed(c)}
    yield from _key_column_errors(("key",), names(fields.get("key")), types, removed)
    for loc, reference in entries(fields, "references"):
        loc, columns = (*loc, "columns"), reference.get("columns")
        if columns == []:
            yield loc, "names no column"
        yield from _key_column_errors(loc, names(columns), types, removed)

    geometry = mapping(fields.get("geometry"))
    if geometry.get("type") == []:
        yield ("geometry", "type"), "permits nothing; name a type such as LineString"
    for name in names(geometry.get("column")):
        if name in removed:
            yield ("geometry", "column"), f"{name!r} is marked removed"
        elif types[name] != "geometry":
            yield ("geometry", "column"), f"{name!r} is listed as {types[name]}, not geometry"

    for loc, column in entries(fields, "columns"):
        kind = column.get("type")
        if kind not in COLUMN_TYPES or is_removed(column):
            continue
        if kind == "geometry" and "geometry" not in fields:
            yield (*loc, "type"), "needs the dataset's `geometry`, with its column, type and crs"
        if "range" in column and kind not in NUMERIC_TYPES:
            yield (*loc, "range"), f"only a numeric column has a range, and this one is {kind}"
        if isinstance(column.get("values"), dict):
            yield from _value_errors((*loc, "values"), column["values"], kind)


def _key_column_errors(
    loc: FieldPath, named: list[str], types: dict[str, str], removed: set[str]
) -> _Errors:
    seen = set()
    for index, name in enumerate(named):
        if name in seen:
            yield (*loc, index), f"repeated column {name!r}"
        elif name in removed:
            yield (*loc, index), f"{name!r} is marked removed"
        elif name not in types:
            # Suggestions cost a pass over every column, so only the first names get one.
            early = sum(step for step in (*loc, index) if isinstance(step, int)) < 10
            hint = did_you_mean(name, types) if early else ""
            yield (*loc, index), f"{name!r} names no column{hint}"
        elif types[name] in ("geometry", "json"):
            yield (*loc, index), f"{name!r} is {types[name]}, which cannot identify a row"
        seen.add(name)


def _value_errors(loc: FieldPath, values: dict[str, Any], kind: str) -> _Errors:
    if kind not in VALUE_READERS:
        yield loc, f"a {kind} column cannot have values"
        return
    if not values:
        yield loc, "permits nothing; list the values or delete the field"
    spellings: dict[object, str] = {}
    for text in values:
        try:
            first = spellings.setdefault(VALUE_READERS[kind].validate_python(text), text)
        except ValueError:
            yield (*loc, text), f"{text!r} is not a value of type {kind}"
        else:
            if first != text:
                yield (*loc, text), f"repeats the value {first!r}"
