"""Fill the unwritten fields of a description from a seed. What a person wrote always stays."""

import re
from contextlib import suppress
from copy import deepcopy
from typing import Any

from pydantic import ValidationError

from descriptions.consistency import contradicting_fields
from descriptions.markers import TODO
from descriptions.merge import MergeResult
from descriptions.model import Column, Description
from descriptions.ranges import NUMBER
from descriptions.standards.seed import Fields, Seed, listed
from descriptions.yaml_io.renderer import Commented, as_read_back

_ASSUMED_TYPE = "assumed, until `describe` reads the data"


def fill_description(
    result: MergeResult, written: Fields, seed: Seed, restore_absent: bool = True
) -> None:
    """Put the seed's fields into `result`, wherever `written` has none or a `TODO`.

    A seed wins over what was just guessed from data, except for types. Unless `restore_absent`, a
    field that an existing description or column lacks was deleted on purpose, and stays out. A
    field that would make the description invalid is left out, and added to the seed's `skipped`.
    """
    fields = result.fields
    entries = {column["name"]: column for column in fields.get("columns", ())}
    before = {column["name"]: column for column in written.get("columns", ())}
    for name, offered in seed.columns.items():
        if name not in entries and result.stats is not None:
            if name not in result.stats and fields.get("extra_columns") != "allow":
                seed.skip("a column that the data lacks", name)
            continue
        if name not in entries:
            kind = offered.get("type") or _assumed_type(offered)
            entries[name] = {"name": name, "type": kind, "description": TODO}
            fields.setdefault("columns", []).append(entries[name])
            result.changes.append(f"+ {name} {as_read_back(kind)}")
        if seed.fields.get("key") == [name] == list(written.get("key") or [name]):
            offered = {field: v for field, v in offered.items() if field != "unique"}
        _fill_column(result, entries[name], before.get(name), offered, seed, restore_absent)
    if assumed := [name for name, entry in entries.items() if isinstance(entry["type"], Commented)]:
        result.concerns.append(f"no type was given for {', '.join(assumed)}: describe the data")

    offered = dict(seed.fields)
    if "description" in offered and not _is_written(fields.get("title")):
        offered.setdefault("title", re.sub(r"[_.-]+", " ", seed.dataset).strip().capitalize())
    may_add = restore_absent or not written
    for name, value in offered.items():
        if name == "format":  # Each setting stands alone, and those of the command line win.
            value = value | {k: v for k, v in fields.get(name, {}).items() if _is_written(v)}
        elif _is_written(written.get(name)):
            continue
        if (
            (may_add or written.get(name) == TODO)
            and _set_if_valid(fields, name, value, fields, seed)
            and written
        ):
            result.changes.append(f"+ {name}")
    for name, items in (("references", seed.references), ("rules", seed.rules)):
        for item in items if may_add else ():
            held = fields.get(name, [])
            is_new = _identity(item) not in map(_identity, held)
            if is_new and _set_if_valid(fields, name, [*held, item], fields, seed):
                result.changes.append(f"+ {name}: {_identity(item)}")


def _fill_column(
    result: MergeResult,
    entry: Fields,
    written: Fields | None,
    offered: Fields,
    seed: Seed,
    restore_absent: bool,
) -> None:
    name, alone = entry["name"], {"dataset": "alone", "columns": [entry]}
    # Nothing more is asked about a documented column, and a private one's values are not listed.
    is_private = any(str(tag).lower() == "pii" for tag in listed(offered.get("tags")))
    unasked = ["range", "values"] if is_private else []
    if _is_written(offered.get("description")) and not _is_written(entry.get("description")):
        unasked = ["unit", "source", "range", "values"]
    for field in unasked:
        if field not in offered and not _is_written(entry.get(field)):
            entry.pop(field, None)
    is_text = as_read_back(entry["type"]) == "string"
    for field, value in offered.items():
        own = (written or {}).get(field)
        is_deleted = own is None and written and not restore_absent
        is_implied = field not in entry and value == Column.model_fields[field].default
        if field == "values" and isinstance(own, dict) and _is_written(own):
            meanings = as_read_back(value) if isinstance(value, dict) else {}
            value = {v: meanings.get(v, m) if m == TODO else m for v, m in entry[field].items()}
        elif field == "type" or _is_written(own) or is_deleted or is_implied:
            continue
        elif field in ("range", "length") or (field == "values" and not is_text):
            value = _with_numbers(value)
        if _set_if_valid(entry, field, value, alone, seed) and written:
            result.changes.append(f"+ {name}.{field}")


def _set_if_valid(target: Fields, name: str, value: Any, whole: Fields, seed: Seed) -> bool:
    """Set a field unless that makes `whole` invalid, and return whether it changed."""
    old = target.get(name)
    if as_read_back(old) == as_read_back(value):
        return False
    target[name] = deepcopy(value)
    if faults := faults_in(whole):
        target.pop(name) if old is None else target.update({name: old})
        if new := sorted(faults - faults_in(whole)):
            seed.skip(f"{name}: {new[0]}", None if target is whole else target["name"])
            return False
        target[name] = deepcopy(value)
    return True


def faults_in(fields: Fields) -> set[str]:
    """Return the message of each mistake in a description's fields."""
    plain = as_read_back(fields)
    try:
        Description.model_validate(plain)
    except ValidationError as invalid:
        return {error["msg"].removeprefix("Value error, ") for error in invalid.errors()}
    return {message for _, message in contradicting_fields(plain)}


def _is_written(value: object) -> bool:
    """Return whether a field holds more than the placeholders that `describe` leaves."""
    if isinstance(value, dict):
        return any(meaning != TODO for meaning in value.values())
    return as_read_back(value) not in (None, "", TODO, [])


def _assumed_type(offered: Fields) -> Commented:
    """Return a type that the column's rules fit."""
    if "range" in offered:
        kind = "date" if str in map(type, _with_numbers(offered["range"])) else "float64"
    else:
        kinds = set(map(type, offered.get("values", ())))
        kind = "bool" if kinds == {bool} else "int64" if kinds == {int} else "string"
    return Commented(kind, _ASSUMED_TYPE)


def _with_numbers(value: Any) -> Any:
    """Turn the numbers that were read from YAML as text into numbers, to be written unquoted."""
    if isinstance(value, list):
        return list(map(_with_numbers, value))
    with suppress(ValidationError):
        return NUMBER.validate_python(value) if isinstance(value, str) else value
    return value


def _identity(item: Fields) -> str:
    """Return what tells a rule or a reference from the others."""
    if "name" in item:
        return str(item["name"])
    columns = item.get("columns", ())
    return f"{columns if isinstance(columns, str) else ', '.join(columns)} -> {item.get('dataset')}"
