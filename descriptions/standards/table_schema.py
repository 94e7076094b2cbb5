"""Read a Table Schema, or the tables of a Data Package, in version 1 or 2 of the standard."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import PurePosixPath

from descriptions.standards.seed import Fields, Seed, listed, stated
from descriptions.yaml_io.fields import as_bool
from table_io import Format

_TYPES = {
    "string": "string", "any": "string", "boolean": "bool", "integer": "int64", "year": "int64",
    "number": "float64", "date": "date", "time": "time", "datetime": "timestamp",
    "object": "json", "array": "json",
}  # fmt: skip
_BOOLEANS = {"trueValues": {"true", "1"}, "falseValues": {"false", "0"}}
_USUAL_LAYOUT = re.compile(r"default|any|(%Y-%m-%d[T ]?)?(%H:%M(:%S(\.%f)?)?(%z|Z)?)?")
"""The formats of dates and times that are read with no setting."""


def package_seeds(package: Fields, read_beside: Callable[[str], Fields | None]) -> list[Seed]:
    """Return a seed for each resource. `read_beside` gives a schema that is in its own file."""
    seeds = []
    for resource in package["resources"]:
        name = resource.get("name") or PurePosixPath(listed(resource["path"])[0]).stem
        schema, dialect = (
            read_beside(part) if isinstance(part, str) else part
            for part in (resource.get("schema"), resource.get("dialect"))
        )
        if not schema:
            absent = f"; save {resource['schema']} beside it" if resource.get("schema") else ""
            seeds.append(Seed(name, skipped={f"the package holds no schema for it{absent}": []}))
            continue
        seed = schema_seed(schema, name)
        seed.set(title=resource.get("title"), description=resource.get("description"))
        if resource.get("format") == "parquet":
            seed.fields.pop("format", None)
        else:
            _read_dialect(seed, dict(dialect or {}), resource.get("encoding"))
        seeds.append(seed)
    return seeds


def schema_seed(schema: Fields, dataset: str) -> Seed:
    """Return the seed of one Table Schema."""
    seed, rest = Seed(dataset), dict(schema)
    marks = [m["value"] if isinstance(m, dict) else m for m in rest.pop("missingValues", ())]
    settings = {"missing": [mark for mark in marks if mark]} if any(marks) else {}
    for field in rest.pop("fields"):
        _read_field(seed, dict(field), settings)
    match = rest.pop("fieldsMatch", None)
    seed.set(
        title=rest.pop("title", None),
        description=rest.pop("description", None),
        tags=rest.pop("keywords", None),
        format=settings,
        key=listed(rest.pop("primaryKey", None)),
        extra_columns="allow" if match in ("subset", "partial") else None,
    )
    for name in seed.columns if match in ("superset", "partial") else ():
        seed.set(name, optional=name not in seed.fields.get("key", ()))
    for columns in rest.pop("uniqueKeys", ()):
        seed.add_unique(listed(columns))
    for key in rest.pop("foreignKeys", ()):
        other, to = key["reference"].get("resource"), listed(key["reference"]["fields"])
        other = dataset if other in (None, "", "self") else other
        seed.references.append({"columns": listed(key["fields"]), "dataset": other, "to": to})
    seed.rules += map(dict, rest.pop("ridescore:rules", ()))
    seed.skip_rest({name: v for name, v in rest.items() if name not in ("$schema", "name")})
    return seed


def _read_field(seed: Seed, field: Fields, settings: Fields) -> None:
    name = str(field.pop("name"))
    if name in seed.columns:
        seed.skip("a second field of that name", name)
        return
    constraints = dict(field.pop("constraints", None) or {})
    exact, kind = field.pop("ridescore:type", None), _type_of(seed, name, field, settings)
    categories = field.pop("categories", None) or field.pop("ridescore:values", ())
    meanings = {c["value"]: c.get("label") for c in categories if isinstance(c, dict)}
    values = constraints.pop("enum", None) or list(meanings) or list(categories)
    values = [value for value in values if value is not None]
    is_explained = meanings and all(map(meanings.get, values))
    seed.set(
        name,
        type=exact or kind,
        nullable=not as_bool(constraints.pop("required", None)),
        unique=constraints.pop("unique", None),
        label=field.pop("title", None),
        unit=field.pop("ridescore:unit", None) or field.pop("unit", None),
        description=field.pop("description", None),
        source=field.pop("ridescore:source", None),
        values={v: meanings[v] for v in values} if is_explained else values,
        pattern=constraints.pop("pattern", None),
        tags=field.pop("ridescore:tags", None),
    )
    seed.take_constraints(name, constraints)
    if geometry := field.pop("ridescore:geometry", None):
        seed.set(geometry={"column": name, "type": geometry["types"], "crs": geometry["crs"]})
    seed.skip_rest(field | constraints, name)


def _type_of(seed: Seed, name: str, field: Fields, settings: Fields) -> str:
    """Return a field's type, and add the settings that it needs. What no setting reads is text."""
    declared, layout = field.pop("type", "string"), field.pop("format", "default")
    kind, needs = _TYPES.get(declared), {}
    layout = layout.removeprefix("fmt:")
    if kind in ("date", "timestamp", "time"):
        needs = {} if _USUAL_LAYOUT.fullmatch(layout) else {"dates": layout}
    elif layout != "default":
        seed.skip(f"format {layout}", name)
    group, decimal = field.pop("groupChar", None), field.pop("decimalChar", ".")
    if kind == "float64" and (group or decimal != "."):
        needs = {"decimal": decimal}
    words = {key: {str(word).lower() for word in field.pop(key, ())} for key in _BOOLEANS}
    if (
        kind is None
        or not _is_format(needs)
        or not as_bool(field.pop("bareNumber", True))
        or (kind != "string" and set(field.get("missingValues", ())) - {""})
        or any(words[key] - usual for key, usual in _BOOLEANS.items())
        or any(settings.get(setting, value) != value for setting, value in needs.items())
    ):
        seed.skip(f"type {declared} as the schema spells it, which is described as string", name)
        return "string"
    settings |= needs
    return kind


def _is_format(settings: Fields) -> bool:
    with suppress(ValueError):
        return bool(Format.model_validate(settings))
    return False


def _read_dialect(seed: Seed, dialect: Fields, encoding: str | None) -> None:
    dialect |= dialect.pop("csv", {})
    settings = stated(
        encoding=None if (encoding or "").lower() == "utf-8" else encoding,
        delimiter=dialect.pop("delimiter", None),
        header_rows=None if as_bool(dialect.pop("header", True)) else 0,
    )
    seed.set(format=seed.fields.get("format", {}) | settings)
    usual = {"quoteChar": '"', "doubleQuote": True, "lineTerminator": dialect.get("lineTerminator")}
    seed.skip_rest({f"dialect {k}": v for k, v in dialect.items() if usual.get(k) != v})
