"""The road file's rules as other tools check them. Each exits with 1 if a rule is broken.

    python -m benchmarks.peers duckdb|postgres|dataframely|pandas FILE_OR_URL

They read only what their rules need, and none looks at coordinates, as `ridescore check` does.
"""

import sys

from benchmarks.roads import COLUMNS

_LINESTRING = b"\x01\x02\x00\x00\x00"


def _columns(path: str) -> list[tuple]:
    return [each for each in COLUMNS if each[1] != "geometry" or path.endswith(".parquet")]


def _query(source: str, columns: list[tuple], is_line: str = "") -> str:
    counts = ["count(segment_id) - count(DISTINCT segment_id)"]
    for name, kind, nullable, rule in columns:
        faults = [] if nullable else [f"{name} IS NULL"]
        if isinstance(rule, tuple):
            faults.append(f"{name} NOT BETWEEN {rule[0]} AND {rule[1]}")
        elif rule:
            faults.append(f"{name} NOT IN {tuple(rule)}")
        elif kind == "geometry":
            faults.append(f"NOT {is_line}")
        counts += [f"count(CASE WHEN {fault} THEN 1 END)" for fault in faults]
    return f"SELECT {', '.join(counts)} FROM {source}"


def duckdb(path: str) -> bool:
    import duckdb

    columns, source = _columns(path), "'" + path.replace("'", "''") + "'"
    if path.endswith(".duckdb"):
        database = duckdb.connect(path, read_only=True)
        return not any(database.execute(_query("roads", columns)).fetchone())
    if path.endswith(".csv"):
        types = {name: kind.replace("float64", "double") for name, kind, *_ in columns}
        source = f"read_csv({source}, columns = {types})"
    header = "".join(f"\\x{byte:02x}" for byte in _LINESTRING)
    duckdb.execute("SET enable_geoparquet_conversion = false")
    query = _query(source, columns, f"geometry[1:5] = '{header}'::blob")
    return not any(duckdb.execute(query).fetchone())


def postgres(url: str) -> bool:
    import psycopg

    with psycopg.connect(url) as connection:
        return not any(connection.execute(_query("roads", _columns(url))).fetchone())


def dataframely(path: str) -> bool:
    import dataframely as dy
    import polars as pl

    columns = {}
    for name, kind, nullable, rule in _columns(path):
        options = {"nullable": nullable, "primary_key": name == "segment_id"}
        if isinstance(rule, tuple):
            options |= {"min": rule[0], "max": rule[1]}
        elif rule:
            options["check"] = lambda values, rule=rule: values.is_in(rule)
        elif kind == "geometry":
            options["check"] = lambda shapes: shapes.bin.starts_with(_LINESTRING)
        columns[name] = getattr(dy, "Binary" if kind == "geometry" else kind.title())(**options)
    schema = type("Roads", (dy.Schema,), columns)
    if path.endswith(".csv"):
        return schema.is_valid(pl.scan_csv(path, schema=schema.create_empty().schema))
    return schema.is_valid(pl.scan_parquet(path))


def pandas(path: str) -> bool:
    import geopandas
    import pandera.pandas as pandera

    columns = {}
    for name, kind, nullable, rule in COLUMNS:
        checks = []
        if rule:
            is_range = isinstance(rule, tuple)
            checks = [pandera.Check.in_range(*rule) if is_range else pandera.Check.isin(rule)]
        if kind == "geometry":
            checks = [pandera.Check(lambda shapes: shapes.geom_type == "LineString")]
        # pandas reads integers with nulls as floats.
        dtype = "float64" if nullable and kind.startswith("int") else kind.replace("string", "str")
        columns[name] = pandera.Column(
            dtype, checks, nullable=nullable, unique=name == "segment_id"
        )
    roads = geopandas.read_parquet(path)
    assert roads.crs.equals("EPSG:4326", ignore_axis_order=True)
    pandera.DataFrameSchema(columns, strict=True).validate(roads, lazy=True)
    return True


if __name__ == "__main__":
    peer = {each.__name__: each for each in (duckdb, postgres, dataframely, pandas)}[sys.argv[1]]
    sys.exit(not peer(sys.argv[2]))
