"""The types that a column can have."""

from typing import Literal, get_args

ColumnType = Literal[
    "string", "bool", "int16", "int32", "int64", "float32", "float64", "decimal", "date", "time",
    "timestamp", "json", "geometry",
]  # fmt: skip
NUMERIC_TYPES = ("int16", "int32", "int64", "float32", "float64", "decimal")
COLUMN_TYPES: tuple[ColumnType, ...] = get_args(ColumnType)
DUCKDB_TYPES = {
    "string": "VARCHAR", "bool": "BOOLEAN", "int16": "SMALLINT", "int32": "INTEGER",
    "int64": "BIGINT", "float32": "REAL", "float64": "DOUBLE", "decimal": "DECIMAL", "date": "DATE",
    "time": "TIME", "timestamp": "TIMESTAMP", "json": "VARCHAR", "geometry": "BLOB",
}  # fmt: skip
"""The type that a column of each kind has in a query."""

GEOMETRY_TYPES = (
    "Point", "LineString", "Polygon", "MultiPoint", "MultiLineString", "MultiPolygon",
    "GeometryCollection",
)  # fmt: skip
"""The geometry types, in the order of their codes in WKB."""

Box = tuple[float, float, float, float]
"""West, south, east and north."""
