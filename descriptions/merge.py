"""Update a description's columns, types, key and geometry from data, keeping its prose."""

from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel

from descriptions.column_stats import ColumnStats, column_stats
from descriptions.keys import infer_key
from descriptions.markers import TODO
from descriptions.model import VALUE_READERS, Column, Description, Geometry
from descriptions.new_columns import are_labels, new_column, span_text, unexplained_values
from descriptions.problems import DescriptionError
from descriptions.renames import likely_renames
from descriptions.rules import InBox, RowCount, geometry_rules
from descriptions.tolerances import allowance
from descriptions.yaml_io.renderer import Commented
from ridescore_core import counted, format_value
from table_io import (
    COLUMN_TYPES,
    GEOMETRY_TYPES,
    NUMERIC_TYPES,
    Table,
    crs_name,
    duplicate_keys,
    vertices_outside,
)

MAX_NEW_VALUES = 100


@dataclass
class MergeResult:
    """A description's updated fields, with a line for each change and each concern."""

    fields: dict[str, Any]
    changes: list[str] = field(default_factory=list)
    concerns: list[str] = field(default_factory=list)
    """What `describe` left unchanged or cannot be sure of, for a person to settle."""
    stats: dict[str, ColumnStats] | None = None
    """What each column of the data holds. None where no data was read."""


def new_description(dataset: str) -> dict[str, Any]:
    """Return the fields that a new description starts with."""
    return {"dataset": dataset, "title": TODO, "description": TODO}


def in_order(fields: dict[str, Any], model: type[BaseModel] = Description) -> dict[str, Any]:
    """Return the fields in the order in which the model declares them."""
    return {name: fields[name] for name in model.model_fields if name in fields}


def merge_description(fields: dict[str, Any], table: Table) -> MergeResult:
    """Update a well-formed description, given as plain mappings, lists and text, from a table."""
    before = Description.model_validate(fields)
    if before.extra_columns == "allow" and before.columns:
        described = {column.name for column in (*before.columns, *before.expected_columns)}
        table = table.projected([name for name in table.schema.names if name in described])
    _require_describable(before.dataset, table)
    max_values = MAX_NEW_VALUES + max((len(c.values or ()) for c in before.columns), default=0)
    data = column_stats(table, max_values)
    renames = likely_renames(before.columns, data)

    result = MergeResult(deepcopy(fields), stats=data)
    _merge_encoding(result, before, table)
    key = _merge_key(result, before, table, data, renames)
    geometry = _merge_geometry(result, before, table, data)
    _merge_columns(result, before, data, key, unlisted=geometry if before.geometry else None)
    rows = next((column.nulls + column.filled for column in data.values()), 0)
    if before.rows and (error := RowCount(*before.rows).error(before.dataset, rows)):
        result.concerns.append(f"{error}: fix the data, or change `rows` yourself")
    result.concerns += [
        f"{old} looks renamed to {new}: if so, move its prose over and delete its entry"
        for old, new in renames.items()
    ]
    result.fields = in_order(result.fields)
    return result


def _require_describable(dataset: str, table: Table) -> None:
    lacking = [
        f"\n  {column.name!r} is {str(column.type)!r}"
        for column in table.schema
        if table.type_of(column.name) is None
    ]
    if lacking:
        raise DescriptionError(
            f"{dataset} cannot be described, since the grammar lacks a type:{''.join(lacking)}\n"
            f"drop or convert each; the types are {', '.join(COLUMN_TYPES)}"
        )


def _merge_encoding(result: MergeResult, before: Description, table: Table) -> None:
    """Ask a person to confirm an encoding that was guessed, and no longer once none is."""
    format = result.fields.get("format") or {}
    if guess := table.encoding_guess:
        result.concerns.append(str(guess))
        if not before.format.encoding:
            result.fields["format"] = format | {"encoding": Commented(TODO, guess.readings())}
    elif before.format.encoding == TODO:
        del format["encoding"]
        if not format:
            del result.fields["format"]
        result.changes.append("- format.encoding: the file needs none")


def _merge_key(
    result: MergeResult,
    before: Description,
    table: Table,
    data: dict[str, ColumnStats],
    renames: dict[str, str],
) -> list[str]:
    if before.columns and not before.key:  # Its author chose to have no key.
        return []
    key = [renames.get(name, name) for name in before.key]
    if key and all(name in data for name in key):
        counts = duplicate_keys(table, key)["count"].to_numpy()
        if repeats := int((counts - 1).sum()):
            result.concerns.append(
                f"key {format_value(key)} has duplicates ({_rows(repeats)} extra): "
                "fix it or the data"
            )
        result.concerns += [
            f"key column {name} is null in {_rows(data[name].nulls)}: fix the data or the key"
            for name in key
            if data[name].nulls
        ]
    else:
        key = infer_key(table, data)
        result.concerns.append(
            f"key {format_value(key)} is unique in this data: make sure that it always will be"
            if key
            else "no key was found: name one if some columns do identify a row"
        )
    if not before.key or key != list(before.key):
        result.fields["key"] = key
        if before.key:
            result.changes.append(f"~ key: {format_value(before.key)} -> {format_value(key)}")
    return key


def _merge_geometry(
    result: MergeResult, before: Description, table: Table, data: dict[str, ColumnStats]
) -> str | None:
    """Update the `geometry` block, and return the main geometry column if the data has one."""
    old = before.geometry
    if not table.geometry:
        if old and before.narrowed_to(data).geometry:
            del result.fields["geometry"]
            result.changes.append(f"- geometry: the data no longer has any in {old.column}")
        return None

    name = old.column if old and old.column in table.geometry else next(iter(table.geometry))
    block = result.fields.setdefault("geometry", {"column": name, "type": TODO, "crs": TODO})
    seen = data[name].values or set()
    found = [kind for kind in GEOMETRY_TYPES if kind in seen]
    if len(found) < len(seen):
        result.concerns.append(f"{name} holds values that are no known geometry: fix the data")
    crs = table.geometry[name]
    updates: dict[str, Any] = {"column": name}
    if found and not (old and set(found) <= set(old.type)):
        types = [t for t in (old.type if old else ()) if t in found]
        types += [t for t in found if t not in types]
        updates["type"] = types if types[1:] or isinstance(block["type"], list) else types[0]
    if crs is None:
        result.concerns.append(
            f"{name} has an unknown CRS, which no check passes: set it in the data"
        )
    elif crs != crs_name(block["crs"]):
        updates["crs"] = crs
    result.changes += [
        f"~ geometry.{part}: {format_value(block[part])} -> {format_value(new)}"
        for part, new in updates.items()
        if old and new != block[part]
    ]
    block |= updates
    for rule in geometry_rules(Geometry.model_validate(block)):
        if not isinstance(rule.constraint, InBox):
            continue
        box = rule.constraint.box
        if outside := sum(len(vertices_outside(b[name], box)[0]) for b in table.batches([name])):
            result.concerns.append(f"{name} has {_rows(outside)} with {rule.offence}: fix the data")
    return name


def _merge_columns(
    result: MergeResult,
    before: Description,
    data: dict[str, ColumnStats],
    key: list[str],
    unlisted: str | None,
) -> None:
    entries = dict(
        zip((c.name for c in before.columns), result.fields.get("columns", []), strict=True)
    )
    new_after: dict[str | None, list[dict[str, Any]]] = {}
    previous = None
    for name, seen in data.items():
        if name in entries:
            previous = name
        elif name != unlisted:
            new_after.setdefault(previous, []).append(new_column(seen, name in key))
            result.changes.append(f"+ {name} {seen.type}")

    merged = new_after.get(None, [])
    for column in before.columns:
        entry = entries[column.name]
        merged += [entry, *new_after.get(column.name, [])]
        if column.name in data:
            _update_column(result, entry, column, data[column.name])
        elif not (column.removed or column.optional):
            entry["removed"] = True
            result.changes.append(f"- {column.name} is marked removed: the data no longer has it")
    if merged:
        result.fields["columns"] = merged


def _update_column(
    result: MergeResult, entry: dict[str, Any], column: Column, seen: ColumnStats
) -> None:
    name = column.name
    if column.removed:
        del entry["removed"]
        result.changes.append(f"+ {name} is revived: the data has it again")
    if seen.type != column.type and not seen.typeless:
        entry["type"] = seen.type
        is_shown = seen.cast_failure is not None and not column.is_private
        cause = f", for values such as {seen.cast_failure!r}" if is_shown else ""
        result.changes.append(f"~ {name}.type: {column.type} -> {seen.type}{cause}")
        if entry.get("range") == TODO and seen.type not in NUMERIC_TYPES:
            del entry["range"]  # which nobody wrote, and which would now be a mistake
    rows, tolerances = seen.nulls + seen.filled, column.tolerances
    if "nulls" in tolerances:
        if seen.nulls > allowance(tolerances["nulls"], rows):
            result.concerns.append(
                f"{name} is null in {_rows(seen.nulls)}, more than it tolerates: "
                "fix the data, or change `tolerate` yourself"
            )
    elif seen.nulls and not column.nullable:
        entry["nullable"] = True
        result.changes.append(f"~ {name}.nullable: false -> true, for nulls in {_rows(seen.nulls)}")
    # Whether other offenders are few enough is for `check` to say.
    if seen.has_number_outside(column.bounds) and "range" not in tolerances:
        extent = "" if column.is_private else f" from {span_text(seen)},"
        result.concerns.append(
            f"{name} runs{extent} outside its range {format_value(column.bounds)}: "
            "fix the data, or widen the range yourself"
        )
    is_listed = column.values is not None and "values" not in tolerances
    if is_listed and seen.filled and seen.type in VALUE_READERS:
        _add_values(result, entry, seen, column.is_private)


def _add_values(
    result: MergeResult, entry: dict[str, Any], seen: ColumnStats, is_private: bool
) -> None:
    new = set(seen.values or ())
    for text in entry["values"]:
        with suppress(ValueError):  # after a change of type; validation reports it
            new.discard(VALUE_READERS[seen.type].validate_python(text))
    if seen.values is None or len(new) > MAX_NEW_VALUES or not are_labels(new):
        result.concerns.append(
            f"{seen.name} has new values too many or too long for a category: "
            "fix the data, or delete its `values`"
        )
    elif new and is_private:
        result.concerns.append(f"{seen.name} has new values: fix the data, or list them yourself")
    elif new:
        listed, added = entry["values"], unexplained_values(new)
        entry["values"] = [*listed, *added] if isinstance(listed, list) else listed | added
        result.changes.append(f"+ {seen.name}.values: {', '.join(map(repr, sorted(new)))}")


def _rows(count: int) -> str:
    return counted(count, "row")
