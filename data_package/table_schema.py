"""A dataset's description as a Table Schema, from which a website can draw a legend or popup."""

import math
from collections.abc import Callable, Mapping

from data_package.dataset import Dataset, documented_fields_of, unwrapped
from data_package.descriptor import (
    Category,
    Constraints,
    FieldGeometry,
    ForeignKey,
    ForeignTarget,
    SchemaField,
    TableSchema,
)
from descriptions import Bound, Column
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


def table_schema(dataset: Dataset, datasets: Mapping[str, Dataset]) -> TableSchema:
    foreign_keys = tuple(
        ForeignKey(
            fields=reference.columns,
            reference=ForeignTarget(
                resource=reference.dataset, fields=datasets[reference.dataset].description.key
            ),
        )
        for reference in dataset.description.references
        if not reference.tolerate
    )
    return TableSchema(
        fields=tuple(_field(column, dataset) for column in dataset.columns),
        primary_key=dataset.description.key or None,
        foreign_keys=foreign_keys or None,
        missing_values=_MISSING,
    )


def _field(column: Column, dataset: Dataset) -> SchemaField:
    kind, fields = _TYPES[column.type], documented_fields_of(column)
    # A constraint holds for every row, and so a claim that tolerates offenders gives none.
    low, high = ("range" not in column.tolerances and fields.get("range")) or (None, None)
    permitted = None if "values" in column.tolerances else column.permitted
    categories = tuple(
        Category(value=value, label=unwrapped(meaning))
        for value, meaning in zip(
            column.permitted or (), (column.values or {}).values(), strict=True
        )
    )
    geometry = dataset.geometry
    return SchemaField(
        name=column.name,
        type=kind,
        title=fields.get("label"),
        description=fields.get("description"),
        constraints=Constraints(
            required=dataset.description.is_required(column),
            minimum=_end(low, kind, math.ceil),
            maximum=_end(high, kind, math.floor),
            enum=permitted or None,
        ),
        categories=categories or None,
        missing_values=() if kind == "string" else None,  # "" and "NaN" are text like any other
        stored_as=column.type,
        unit=fields.get("unit"),
        source=fields.get("source"),
        geometry=FieldGeometry(types=geometry["types"], crs=geometry["crs"])
        if geometry and geometry["column"] == column.name
        else None,
    )


def _end(bound: Bound, kind: str, inwards: Callable[[float], int]) -> Bound:
    """The standard wants a whole number as the bound of an integer."""
    return inwards(bound) if bound is not None and kind == "integer" else bound
