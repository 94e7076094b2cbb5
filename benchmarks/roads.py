"""A large road-like GeoParquet file, or its other columns as CSV or a table, and its description.

python -m benchmarks.roads FILE_OR_URL ROWS [--failing]
"""

import json
import subprocess
import sys
from pathlib import Path

ROWS = 1_400_000
_ROW_GROUP = 1024 * 1024  # as geopandas and pyarrow write by default

_CLASSES = ["Interstate", "Principal Arterial", "Minor Arterial", "Collector", "Local", "Other"]
_FACILITIES = ["protected_track", "buffered_lane", "painted_lane", "none"]
_PAVEMENTS = ["Excellent", "Good", "Fair", "Poor", "Very Poor"]
# Name, type, whether nullable, and its range or values.
COLUMNS = [
    ("segment_id", "string", False, None),
    ("route_id", "string", True, None),
    ("route_name", "string", True, None),
    ("function", "string", False, _CLASSES),
    ("num_lanes_raw", "int16", True, (0, 14)),
    ("num_lanes", "int16", False, (0, 14)),
    ("speed_limit_raw", "int16", True, (5, 70)),
    ("speed_limit", "int16", False, (5, 70)),
    ("bike_facility_type", "string", False, _FACILITIES),
    ("parking_presence", "bool", False, None),
    ("road_width", "float64", True, (0, 500)),
    ("pavement_condition", "string", True, _PAVEMENTS),
    ("len", "float64", False, (0, 20_000)),
    ("crash_count_5yr", "int32", False, (0, 500)),
    ("serious_injury_count_5yr", "int32", False, (0, 50)),
    ("fatal_count_5yr", "int32", False, (0, 5)),
    ("geometry", "geometry", False, None),
]


def prepare(path: Path | str, rows: int = ROWS, failing: bool = False) -> Path | str:
    """Write the file or table from another process, which keeps this one small."""
    command = [sys.executable, "-m", "benchmarks.roads", path, str(rows)]
    subprocess.run([*command, *(["--failing"] if failing else [])], check=True)
    return path


def peer_command(
    path: Path | str, peer: str = "pandas", python: Path | str = sys.executable
) -> list[str | Path]:
    return [python, "-m", "benchmarks.peers", peer, path]


def description(shapes: bool = True) -> dict:
    columns = []
    for name, kind, nullable, rule in COLUMNS:
        column = {"name": name, "type": kind, "nullable": nullable}
        if isinstance(rule, tuple):
            column["range"] = rule
        elif rule:
            column["values"] = {value: value for value in rule}
        columns.append(column)
    geometry = {"column": "geometry", "type": "LineString", "crs": "EPSG:4326"}
    fields = {"dataset": "roads", "key": ["segment_id"], "columns": columns[:-1]}
    return fields | {"geometry": geometry, "columns": columns} if shapes else fields


def _write(path: str, rows: int, failing: bool) -> None:
    import numpy as np
    import pyarrow.csv
    import pyarrow.parquet as pq
    import pyproj

    random = np.random.default_rng(0)
    if path.endswith(".csv"):
        plain = pyarrow.csv.WriteOptions(quoting_style="none")
        pyarrow.csv.write_csv(_roads(random, rows, failing).drop_columns("geometry"), path, plain)
        return
    crs = pyproj.CRS("EPSG:4326").to_json_dict()
    column = {"encoding": "WKB", "geometry_types": ["LineString"], "crs": crs}
    geo = {"version": "1.1.0", "primary_column": "geometry", "columns": {"geometry": column}}
    schema = _roads(random, 2, failing).schema.with_metadata({"geo": json.dumps(geo)})
    with pq.ParquetWriter(path, schema) as writer:
        for start in range(0, rows, _ROW_GROUP):
            writer.write_table(_roads(random, min(_ROW_GROUP, rows - start), failing))


def _roads(random, rows: int, failing: bool):
    """Generate the rows. If `failing`, each breaks every range, value, key and geometry rule."""
    import numpy as np
    import pyarrow as pa

    keys = np.frombuffer(random.bytes(16 * rows).hex().encode(), "S32")
    names = {"route_id": "110{:05d}", "route_name": "STREET {} NW"}
    columns = {}
    for name, kind, nullable, rule in COLUMNS:
        if name == "segment_id":
            values = pa.array(keys[np.arange(rows) // 2] if failing else keys).cast(pa.string())
        elif kind == "geometry":
            values = _lines(random, rows, "multipoint" if failing else "linestring")
        elif kind == "string":
            labels = rule or [names[name].format(n) for n in range(3000)]
            labels = [f"{label}?" for label in labels] if failing else labels
            values = pa.array(labels).take(random.integers(len(labels), size=rows))
        elif kind == "bool":
            values = pa.array(random.random(rows) < 0.5)
        else:
            numbers = random.uniform(*rule, rows) + failing * (rule[1] + 1)
            values = pa.array(numbers.astype(kind))
        missing = random.random(rows) < (0.1 if nullable else 0)
        columns[name] = values.take(pa.array(np.arange(rows), mask=missing))
    return pa.table(columns)


def _lines(random, rows: int, encoding: str):
    import numpy as np
    import pyarrow as pa

    from table_io.readers.native_geometry import native_to_wkb

    vertices = random.integers(2, 9, rows)
    x, y = (
        np.repeat(centre + random.uniform(-0.1, 0.1, rows), vertices)
        + random.uniform(-0.001, 0.001, vertices.sum())
        for centre in (-77.0, 38.9)
    )
    points = pa.StructArray.from_arrays([x, y], ["x", "y"])
    return native_to_wkb(pa.ListArray.from_arrays(np.r_[0, vertices.cumsum()], points), encoding)


def _load(target: str, rows: int) -> None:
    """Write the rows, less their geometry, to the table `roads` of a DuckDB file or PostgreSQL."""
    import duckdb
    import numpy as np
    import psycopg
    import pyarrow.csv

    random, sizes = np.random.default_rng(0), np.diff([*range(0, rows, _ROW_GROUP), rows])
    parts = (_roads(random, int(size), False).drop_columns("geometry") for size in sizes)
    types = {"string": "text", "float64": "float8", "int16": "int2", "int32": "int4"}
    columns = ", ".join(f"{name} {types.get(kind, kind)}" for name, kind, *_ in COLUMNS[:-1])
    if target.endswith(".duckdb"):
        with duckdb.connect(target) as database:
            database.execute(f"CREATE TABLE roads ({columns})")
            for part in parts:
                database.from_arrow(part).insert_into("roads")
        return
    with psycopg.connect(target) as connection:
        connection.execute(f"CREATE TABLE roads ({columns})")
        with connection.cursor().copy("COPY roads FROM STDIN (FORMAT csv, FREEZE)") as copy:
            for part in parts:
                text = pyarrow.BufferOutputStream()
                pyarrow.csv.write_csv(part, text, pyarrow.csv.WriteOptions(include_header=False))
                copy.write(memoryview(text.getvalue()))
        connection.execute("ANALYZE roads")


if __name__ == "__main__":
    if sys.argv[1].endswith((".csv", ".parquet")):
        _write(sys.argv[1], int(sys.argv[2]), "--failing" in sys.argv)
    else:
        _load(sys.argv[1], int(sys.argv[2]))
