"""Read the tables of a contract in version 3 of the Open Data Contract Standard."""

import math
from typing import Any

from descriptions.standards.seed import Fields, Seed, listed, type_named, whole_match
from descriptions.yaml_io.fields import as_bool

LOGICAL_TYPES = {
    "string": ("string",),
    "boolean": ("bool",),
    "integer": ("int64", "int32", "int16"),
    "number": ("float64", "float32", "decimal", "int64", "int32", "int16"),
    "timestamp": ("timestamp",),
    "time": ("time",),
    "date": ("date", "timestamp", "time"),  # Version 3.0 has no other type for these.
    "object": ("json",),
    "array": ("json",),
    "map": ("json",),
    "vector": ("json",),
}
"""The types that each logical type may stand for. The first holds unless the physical one says."""

_CHECKS = {"nullValues": "nulls", "duplicateValues": "unique", "duplicateCount": "unique"}
_ABOUT_THE_FILE = ("apiVersion", "kind", "id", "version", "status", "name", "schema")
_ABOUT_THE_ELEMENT = ("id", "name", "physicalName", "logicalType", "physicalType")


def contract_seeds(contract: Fields) -> list[Seed]:
    """Return a seed for each object of a contract's `schema`."""
    if not str(contract.get("apiVersion")).startswith("v3"):
        raise ValueError(f"its apiVersion is {contract.get('apiVersion')}, and only v3 is read")
    objects, rest = contract.get("schema") or [], dict(contract)
    places: dict[str, tuple[str, str]] = {}
    for table in objects:
        for each in table.get("properties") or ():
            place = table["name"], _column_name(each)
            places[f"{table['name']}.{each['name']}"] = place
            places[f"schema/{table.get('id')}/properties/{each.get('id')}"] = place
    team = rest.pop("team", None) or {}
    team = team if isinstance(team, dict) else {"members": team}
    owners = (
        m["username"] for m in team.get("members", ()) if m.get("role", "").lower() == "owner"
    )
    owner, tags = next(owners, team.get("name")), rest.pop("tags", None)
    purpose = (rest.get("description") or {}).get("purpose") if len(objects) == 1 else None
    seeds = [Seed(table["name"]) for table in objects]
    for seed, table in zip(seeds, objects, strict=True):
        seed.set(description=purpose, owner=owner, tags=tags)
        _read_object(seed, dict(table), places)
        seed.skip_rest({f"the contract's {k}": rest[k] for k in rest if k not in _ABOUT_THE_FILE})
    return seeds


def _column_name(each: Fields) -> str:
    return str(each.get("physicalName") or each["name"])


def _read_object(seed: Seed, table: Fields, places: dict[str, tuple[str, str]]) -> None:
    properties, relationships = table.pop("properties", None) or [], table.pop("relationships", [])
    in_key = [each for each in properties if as_bool(each.get("primaryKey"))]
    in_key.sort(key=lambda each: int(each.get("primaryKeyPosition") or 0))
    prose = (table.pop(name, None) for name in ("description", "dataGranularityDescription"))
    seed.set(
        title=table.pop("businessName", None),
        description=" ".join(filter(None, prose)),
        tags=table.pop("tags", None),
        key=list(map(_column_name, in_key)),
    )
    for each in map(dict, properties):
        own = {"from": f"{seed.dataset}.{each['name']}"}
        relationships = [*relationships, *(r | own for r in each.pop("relationships", None) or ())]
        _read_property(seed, each)
    for relationship in relationships:
        ours, theirs = (
            [places.get(end.lstrip("/")) or end.split(".") for end in listed(relationship[side])]
            for side in ("from", "to")
        )
        if any(len(place) != 2 or "/" in place[0] + place[1] for place in (*ours, *theirs)):
            seed.skip(f"relationship to {relationship['to']}")
        else:
            columns, to = [name for _, name in ours], [name for _, name in theirs]
            seed.references.append({"columns": columns, "dataset": theirs[0][0], "to": to})
    _read_rest(seed, table, None)


def _read_property(seed: Seed, each: Fields) -> None:
    name, options = _column_name(each), dict(each.pop("logicalTypeOptions", None) or {})
    physical = type_named(each.get("physicalType"))
    kinds = LOGICAL_TYPES.get(each.get("logicalType", "")) or (physical,)
    custom = _custom(each)
    enum = {
        item["value"]: item.get("description") or item.get("label") for item in each.pop("enum", ())
    }
    pattern = options.pop("pattern", None)
    seed.set(
        name,
        type=physical if physical in kinds else kinds[0],
        nullable=not as_bool(each.pop("required", None)),
        unique=as_bool(each.pop("unique", None)),
        label=each.pop("businessName", None),
        unit=custom.pop("unit", None),
        description=each.pop("description", None),
        source=each.pop("transformDescription", None),
        values=enum if all(enum.values()) else list(enum),
        pattern=pattern and whole_match(pattern),
        tags=each.pop("tags", None),
    )
    seed.take_constraints(name, options)
    for read in ("primaryKey", "primaryKeyPosition", "partitionKeyPosition"):
        each.pop(read, None)
    meanings = {item["value"]: item["meaning"] for item in custom.pop("valueMeanings", ())}
    _read_rest(seed, each | options | custom, name)
    seed.set(name, values=meanings)


def _custom(element: Fields) -> Fields:
    return {p["property"]: p.get("value") for p in element.pop("customProperties", None) or ()}


def _read_rest(seed: Seed, element: Fields, column: str | None) -> None:
    for rule in element.pop("quality", None) or ():
        if not _read_quality(seed, dict(rule), column):
            name = rule.get("name") or rule.get("metric") or rule.get("rule") or rule.get("type")
            seed.skip(f"quality rule {name or rule.get('description')}", column)
    seed.skip_rest({k: v for k, v in element.items() if k not in _ABOUT_THE_ELEMENT}, column)


def _read_quality(seed: Seed, rule: Fields, column: str | None) -> bool:
    """Carry a quality rule over, and return whether the grammar can state it."""
    metric, arguments = rule.get("metric") or rule.get("rule"), rule.get("arguments") or rule
    if own := _custom(rule).get("ridescoreRule"):
        seed.rules.append(dict(own))
        return True
    fewest, most = _counts(rule)
    if rule.get("severity") in ("info", "warning") or (fewest, most) == (None, None):
        return False
    if metric == "rowCount":
        seed.set(rows=[fewest, most])
        return True
    if fewest or most is None:
        return False
    if column is None:
        if is_known := metric == "duplicateValues" and not most and "properties" in arguments:
            seed.add_unique(arguments["properties"])
        return is_known
    stated: dict[str, Any] = {}
    if metric in _CHECKS:
        stated[_CHECKS[metric]] = True
    elif metric in ("invalidValues", "validValues"):
        if values := [v for v in arguments.get("validValues", ()) if v is not None]:
            stated["values"] = values
        if pattern := arguments.get("pattern"):
            stated["pattern"] = whole_match(pattern)
    limit = rule.get("mustBeLessOrEqualTo") or rule.get("mustBeLessThan")
    limit = limit or rule.get("mustBeBetween", [0])[-1]
    tolerance = f"{limit}%" if limit and rule.get("unit") == "percent" else most
    for check, value in stated.items():
        seed.set(column, **({"nullable": False} if check == "nulls" else {check: value}))
        if tolerance:
            seed.columns[column].setdefault("tolerate", {})[check] = tolerance
    return bool(stated)


def _counts(rule: Fields) -> tuple[int | None, int | None]:
    """Return the least and the greatest whole number that a rule's operator allows."""
    low, high = rule.get("mustBeBetween") or [rule.get("mustBe")] * 2
    low, high = rule.get("mustBeGreaterOrEqualTo", low), rule.get("mustBeLessOrEqualTo", high)
    try:
        if (above := rule.get("mustBeGreaterThan")) is not None:
            low = math.floor(float(above)) + 1
        if (below := rule.get("mustBeLessThan")) is not None:
            high = math.ceil(float(below)) - 1
        return (
            None if low is None else math.ceil(float(low)),
            None if high is None else math.floor(float(high)),
        )
    except ValueError:
        return None, None
