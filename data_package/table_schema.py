"""A dataset's description as a Table Schema, from which a website can draw a legend or popup."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from data_package.dataset import Dataset, Fields, documented_fields_of, geometry_of, unwrapped
from data_package.descriptor import (
    Category,
    Constraints,
    FieldGeometry,
    ForeignKey,
    ForeignTarget,
    SchemaField,
    SchemaRule,
    TableSchema,
)
from descriptions import (
    GRAMMAR_VERSION,
    Bound,
    Column,
    Description,
    Expression,
    InBox,
    InPeriod,
    InRange,
    InSet,
    Length,
    Matches,
    RowCount,
    Rule,
    Unique,
    is_required,
    rules_by_column,
    strict_rules,
)
from descriptions import ForeignKey as ForeignKeyRule
from table_io import ColumnType

_TYPES: dict[ColumnType, str] = {
    "string": "string",
    "bool": "boolean",
    "int16": "integer",
    "int32": "integer",
    "int64": "integer",
    "float32": "number",
    "float64": "number",
    "decimal": "number",
    "date": "date",
    "time": "time",
    "timestamp": "datetime",
    "json": "any",  # which may be an object or an array
    "geometry": "any",  # the standard's own geometry types are text, not WKB
}
# frictionless reads Parquet through pandas, and meets a null in one of pandas' spellings.
_MISSING = ("", "nan", "NaN", "<NA>", "NaT")


def table_schema(dataset: Dataset, datasets: Mapping[str, Dataset], grammar: int) -> TableSchema:
    """Return the schema of a package's Parquet file."""
    description, types = dataset.description, dataset.table.schema
    keys = {name: each.description.key for name, each in datasets.items()}
    zoned = {c.name for c in dataset.columns if getattr(types.field(c.name).type, "tz", None)}
    return _schema(description, dataset.columns, keys, zoned, grammar)


def table_schemas(
    descriptions: Sequence[Description], keys: Mapping[str, Sequence[str]]
) -> tuple[dict[str, Any], list[tuple[str, Rule]]]:
    """Return a Data Package that describes CSV files, and the strict rules that it cannot state."""
    resources, left = [], []
    for description in descriptions:
        name = description.dataset
        prose = {"title": description.title, "description": description.description}
        prose = {field: unwrapped(text) for field, text in prose.items() if text}
        model = _schema(description, description.expected_columns, keys, (), GRAMMAR_VERSION)
        schema: dict[str, Any] = prose | model.model_dump(
            mode="json", exclude_none=True, exclude={"fields": {"__all__": {"missing_values"}}}
        )
        schema["missingValues"] = ["", *(description.format.missing or ())]
        for key in schema.get("foreignKeys", ()):
            if key["reference"]["resource"] == name:
                key["reference"]["resource"] = ""
        resources.append({"name": name, "path": f"{name}.csv", **prose, "schema": schema})
        for rule in strict_rules(description):
            is_foreign = isinstance(rule.constraint, Matches) and not rule.constraint.is_portable
            if is_foreign or isinstance(rule.constraint, RowCount | InBox | Expression):
                left.append((name, rule))
    return {"resources": resources}, left


def _schema(
    description: Description,
    columns: Sequence[Column],
    keys: Mapping[str, Sequence[str]],
    zoned: Collection[str],
    grammar: int,
) -> TableSchema:
    """Return the schema. Its constraints hold for every row, so tolerant rules give none."""
    rules = strict_rules(description)
    by_column, geometry = rules_by_column(rules), geometry_of(description)
    foreign_keys = tuple(
        ForeignKey(
            fields=rule.columns,
            reference=ForeignTarget(
                resource=target.dataset,
                fields=target.to or tuple(keys[target.dataset]),
            ),
        )
        for rule in rules
        if isinstance(target := rule.constraint, ForeignKeyRule)
    )
    return TableSchema(
        fields=tuple(
            _field(c, by_column[c.name], geometry, "Z" * (c.name in zoned), grammar)
            for c in columns
        ),
        primary_key=description.key or None,
        foreign_keys=foreign_keys or None,
        missing_values=_MISSING,
        rules=tuple(
            SchemaRule(**rule.model_dump(exclude_defaults=True)) for rule in description.rules
        )
        or None,
    )


def has_nonstandard_values(column: Column) -> bool:
    """Tell whether `values` are no categories, which are text or integers and cover every row."""
    is_categorical = _TYPES[column.type] in ("string", "integer")
    return bool(column.values) and (not is_categorical or "values" in column.tolerances)


def _field(
    column: Column, rules: Sequence[Rule], geometry: Fields | None, zone: str, grammar: int
) -> SchemaField:
    kind, fields = _TYPES[column.type], documented_fields_of(column)
    categories = tuple(
        Category(value=value, label=unwrapped(meaning))
        for value, meaning in zip(
            column.permitted or (), (column.values or {}).values(), strict=True
        )
    )
    # Released packages of grammars 1 and 2 list every column's values as categories.
    is_standard = grammar < 3 or not has_nonstandard_values(column)
    return SchemaField(
        name=column.name,
        type=kind,
        title=fields.get("label"),
        description=fields.get("description"),
        constraints=_constraints(rules, kind, zone),
        categories=categories if categories and is_standard else None,
        values=categories if categories and not is_standard else None,
        tags=fields.get("tags"),
        missing_values=() if kind == "string" else None,  # "" and "NaN" are text like any other
        stored_as=column.type,
        unit=fields.get("unit"),
        source=fields.get("source"),
        geometry=FieldGeometry(types=geometry["types"], crs=geometry["crs"])
        if geometry and geometry["column"] == column.name
        else None,
    )


def _constraints(rules: Sequence[Rule], kind: str, zone: str) -> Constraints:
    stated: dict[str, Any] = {"required": is_required(rules)}
    for rule in rules:
        match rule.constraint:
            case InRange(low, high):
                stated["minimum"] = _bound(low, kind, math.ceil)
                stated["maximum"] = _bound(high, kind, math.floor)
            case InPeriod(first, last):
                for name, end in (("minimum", first), ("maximum", last)):
                    stated[name] = None if end is None else end.isoformat() + zone
            case Length(fewest, most):
                stated |= {"min_length": fewest, "max_length": most}
            case Matches(pattern) as matches if matches.is_portable:
                # Validators anchor a pattern without grouping it.
                stated["pattern"] = f"({pattern})" if "|" in pattern else pattern
            case Unique() if rule.check == "unique":
                stated["unique"] = True
            case InSet(values):
                stated["enum"] = values
    return Constraints(**stated)


def _bound(end: Bound, kind: str, inwards: Callable[[float], int]) -> Bound:
    """Round an integer field's bound inwards, as the standard asks, and write 5.0 as 5."""
    return inwards(end) if end is not None and (kind == "integer" or end % 1 == 0) else end
