"""Check that the fields of one description agree with one another."""

from collections.abc import Iterator
from typing import Any

from descriptions.document import Document
from descriptions.model import VALUE_READERS
from descriptions.problems import Problem, did_you_mean
from descriptions.ranges import TEMPORAL_TYPES
from descriptions.rules import CHECKS
from descriptions.yaml_io.fields import FieldPath, as_bool, entries, is_removed, mapping, names
from table_io import COLUMN_TYPES, NUMERIC_TYPES

_Errors = Iterator[tuple[FieldPath, str]]


def contradictions(document: Document) -> Iterator[Problem]:
    """Return a problem for each field that contradicts another, such as a key of no column."""
    return (
        document.problem(loc, message) for loc, message in contradicting_fields(document.fields)
    )


def column_types(fields: dict[str, Any]) -> dict[str, str]:
    """Return the type of each column that the data must carry."""
    geometry = dict.fromkeys(names(mapping(fields.get("geometry")).get("column")), "geometry")
    return geometry | {
        str(column.get("name")): str(column.get("type"))
        for _, column in entries(fields, "columns")
        if not is_removed(column)
    }


def contradicting_fields(fields: dict[str, Any]) -> _Errors:
    """Yield the place of each field that contradicts another, with a message."""
    types = column_types(fields)
    removed = {str(c.get("name")) for _, c in entries(fields, "columns") if is_removed(c)}
    yield from _key_column_errors(("key",), names(fields.get("key")), types, removed)
    for loc, reference in entries(fields, "references"):
        loc, columns = (*loc, "columns"), reference.get("columns")
        if columns == []:
            yield loc, "names no column"
        yield from _key_column_errors(loc, names(columns), types, removed)

    yield from _rule_errors(fields, types, removed)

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
        if "range" in column and kind not in (*NUMERIC_TYPES, *TEMPORAL_TYPES):
            ranged = "a numeric column, or one of dates or times,"
            yield (*loc, "range"), f"only {ranged} has a range, and this one is {kind}"
        for field in ("pattern", "length"):
            if field in column and kind != "string":
                yield (*loc, field), f"only a string column has a {field}, and this one is {kind}"
        if as_bool(column.get("unique")) and kind in ("geometry", "json"):
            yield (*loc, "unique"), f"a {kind} column cannot be unique"
        if as_bool(column.get("optional")) and column.get("name") in names(fields.get("key")):
            yield (*loc, "optional"), "a column of the key cannot be optional"
        if isinstance(column.get("values"), dict | list):
            yield from _value_errors((*loc, "values"), column["values"], kind)


def _rule_errors(fields: dict[str, Any], types: dict[str, str], removed: set[str]) -> _Errors:
    seen = set()
    for loc, rule in entries(fields, "rules"):
        from descriptions.sql import parse_condition  # sqlglot is slow to import

        name, sql, by = str(rule.get("name", loc)), rule.get("sql"), names(rule.get("by"))
        if name in CHECKS:
            yield (*loc, "name"), f"{name!r} is a built-in check; give the rule another name"
        elif name in seen:
            yield (*loc, "name"), f"repeated rule {name!r}"
        seen.add(name)
        yield from _key_column_errors((*loc, "by"), by, types, removed)
        if not isinstance(sql, str):
            continue
        try:
            condition = parse_condition(sql, dict.fromkeys(removed, "") | types)
        except ValueError as error:
            yield (*loc, "sql"), str(error)
            continue
        for column in removed.intersection(condition.columns):
            yield (*loc, "sql"), f"{column!r} is marked removed"
        if by and not condition.aggregated:
            yield (*loc, "by"), "needs an aggregate in `sql`, such as sum(...) or count(*)"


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


def _value_errors(loc: FieldPath, values: dict[str, Any] | list[Any], kind: str) -> _Errors:
    if kind not in VALUE_READERS:
        yield loc, f"a {kind} column cannot have values"
        return
    if not values:
        yield loc, "permits nothing; list the values or delete the field"
    spellings: dict[object, str] = {}
    for index, text in enumerate(values):
        place = (*loc, text if isinstance(values, dict) else index)
        try:
            value = VALUE_READERS[kind].validate_python(text)
        except ValueError:
            yield place, f"{text!r} is not a value of type {kind}"
            continue
        if value in spellings:
            yield place, f"repeats the value {spellings[value]!r}"
        spellings.setdefault(value, text)
