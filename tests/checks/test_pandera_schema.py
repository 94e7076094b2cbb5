"""The pandera schema gives the verdict of our own checks."""

import math
from datetime import UTC, date, datetime

import geopandas as gpd
import numpy as np
import pandas as pd
import pandera.pandas as pandera
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from shapely import LineString, MultiLineString, Point

from asset_checks import pandera_schema
from asset_checks.checker import check_table
from descriptions.model import Description
from table_io import DataError, open_table

# Of pandera's own way to gather failures, on pandas 2.
pytestmark = pytest.mark.filterwarnings("ignore:The behavior of DataFrame concat:FutureWarning")

LINE = LineString([(0, 0), (1, 1)])
LINES = MultiLineString([LINE])
NUMBERS = [0, 1, 2, -1]
FRACTIONS = [0.0, -0.0, 0.1, 1.0, 2.7, math.inf, -math.inf, math.nan]
VALUES = {
    "string": (pa.string(), ["0", "1", "", "nan"]),
    "bool": (pa.bool_(), [True, False]),
    "int16": (pa.int16(), NUMBERS),
    "int32": (pa.int32(), NUMBERS),
    "int64": (pa.int64(), [*NUMBERS, 2**53]),
    "float32": (pa.float32(), FRACTIONS),
    "float64": (pa.float64(), FRACTIONS),
    "date": (pa.date32(), [date(2024, 1, 1), date(9999, 12, 31)]),
    "timestamp": (pa.timestamp("ms", "UTC"), [datetime(2024, 1, n, tzinfo=UTC) for n in (1, 2)]),
}
NULLABLE = {
    VALUES[name.lower().removesuffix("ean")][0]: pd.api.types.pandas_dtype(name)
    for name in ("string", "boolean", "Int16", "Int32", "Int64", "Float32", "Float64")
}
SPELLINGS = {
    "numpy": lambda values: values.to_pandas(),
    "nullable": lambda values: values.to_pandas(types_mapper=NULLABLE.get),
    "objects": lambda values: pd.Series(values.to_pylist(), dtype=object),
    "category": lambda values: values.to_pandas().astype("category"),
    "arrow": lambda values: arrow(values),
    "dictionary": lambda values: arrow(values.dictionary_encode()),
}


def arrow(values, kind=None):
    return pd.Series(pd.arrays.ArrowExtensionArray(pa.array(values, kind)))


def described(columns, **fields):
    entries = [{"name": name, **column} for name, column in columns.items()]
    return Description(dataset="t", columns=entries, **fields)


def failures(description, frame):
    try:
        pandera_schema(description).validate(frame, lazy=True)
    except pandera.errors.SchemaErrors as errors:
        return errors.failure_cases
    return None


def verdict(description, frame):
    """Whether the frame passes, on which the two must agree."""
    try:
        ours = check_table(description, open_table(frame), referenced=None)
    except DataError as error:
        ours = [error]
    theirs = failures(description, frame)
    assert (not ours) == (theirs is None), (frame.dtypes, ours or theirs.to_dict("records"))
    return not ours


@st.composite
def columns(draw, rows):
    """A column's entry and its data, which is mostly of the declared type."""
    kind = draw(st.sampled_from(list(VALUES)))
    entry = {"type": kind, "nullable": draw(st.sampled_from([True, True, False]))}
    if kind.startswith(("int", "float")) and draw(st.booleans()):
        lows, highs = [None, -1, 0, 0.1, -1e30], [None, 0.1, 1, 2.7, 2**53, 1e300]
        entry["range"] = [draw(st.sampled_from(lows)), draw(st.sampled_from(highs))]
    if kind not in ("date", "timestamp") and draw(st.integers(0, 3)) == 3:
        entry["values"] = dict.fromkeys(["1", *["0", "0.1"][: 1 + ("float" in kind)]], "")
    stored, pool = VALUES[draw(st.sampled_from([*[kind] * 40, *VALUES]))]
    values = draw(st.lists(st.sampled_from([*pool, None]), min_size=rows, max_size=rows))
    return entry, SPELLINGS[draw(st.sampled_from(list(SPELLINGS)))](pa.array(values, stored))


@st.composite
def cases(draw):
    rows = draw(st.integers(0, 3))
    drawn = {name: draw(columns(rows)) for name in draw(st.sampled_from(["a", "a", "ab"]))}
    fields = {"key": draw(st.sampled_from([[], [], ["a"], list(drawn)]))}
    frame = pd.DataFrame({name: series for name, (_, series) in drawn.items()})
    if draw(st.integers(0, 3)) == 3:
        shapes = st.sampled_from([LINE, LINE, LineString(), LINES, None])
        geometry = draw(st.lists(shapes, min_size=rows, max_size=rows))
        crs = draw(st.sampled_from([4326, "OGC:CRS84", 3857, None]))
        frame = gpd.GeoDataFrame(frame, geometry=gpd.GeoSeries(geometry, crs=crs))
        fields["geometry"] = {"column": "geometry", "type": "LineString", "crs": "EPSG:4326"}
    frame.index = [7] * rows
    return described({name: entry for name, (entry, _) in drawn.items()}, **fields), frame


def test_it_agrees_with_our_checks_on_any_frame():
    verdicts = []

    @settings(max_examples=300)
    @given(cases())
    def agree(case):
        verdicts.append(verdict(*case))

    agree()
    assert 0.2 < np.mean(verdicts) < 0.8


@pytest.mark.parametrize(
    ("entry", "values", "passes"),
    [
        ({"type": "int16"}, [None, None], True),
        ({"type": "int16", "nullable": False}, [None, None], False),
        ({"type": "int16"}, pd.array([1, None], "Int16"), True),
        ({"type": "int16"}, pd.array([1], "int32"), False),
        ({"type": "int64"}, [2.7], False),
        ({"type": "int64"}, pd.array([], "float64"), False),
        ({"type": "bool"}, [True, None], True),
        ({"type": "bool"}, pd.array([True, None], "boolean"), True),
        ({"type": "string"}, ["a", 1], False),
        ({"type": "string"}, [b"a"], False),
        ({"type": "string"}, pd.array(["a", None], "string[python]"), True),
        ({"type": "string"}, pd.array(["a", None], "string[pyarrow]"), True),
        ({"type": "string"}, arrow(["a"], pa.large_string()), True),
        ({"type": "string"}, arrow(["a"], pa.string_view()), True),
        ({"type": "string", "values": {"a": ""}}, pd.Categorical(["a", None], ["a", "b"]), True),
        ({"type": "string", "values": {"a": ""}}, ["a", "b"], False),
        ({"type": "float64", "range": [0, 1]}, [0, 1, math.nan], True),
        ({"type": "float64", "range": [0, 1]}, arrow([math.nan]), True),
        ({"type": "float64", "nullable": False}, arrow([math.nan]), False),
        ({"type": "float64", "range": [0, 1]}, [math.inf], False),
        ({"type": "float64", "range": [0, None]}, [math.inf], True),
        ({"type": "float32", "range": [0, 0.1]}, arrow([0.1], pa.float32()), True),
        ({"type": "int64", "range": [0, 2**53]}, pd.array([2**53 + 1, None], "Int64"), False),
        ({"type": "timestamp"}, np.array(["2024-01-01"], "datetime64[s]"), True),
        ({"type": "timestamp"}, arrow([1], pa.timestamp("ns", "Europe/Oslo")), True),
        ({"type": "date"}, [date(2024, 1, 1), None], True),
        ({"type": "date"}, np.array(["2024-01-01"], "datetime64[s]"), False),
    ],
)
def test_a_column(entry, values, passes):
    assert verdict(described({"a": entry}), pd.DataFrame({"a": values})) == passes


@pytest.mark.parametrize(
    ("data", "passes"),
    [
        ({"b": [1.0, 2.0, 1.0], "a": [1, 1, 2]}, True),
        ({"a": [1, 1], "b": [2.0, 2.0]}, False),
        ({"a": [1, 1], "b": arrow([0.0, -0.0])}, False),
        ({"a": [1, 2], "b": [2.0, None]}, False),
        ({"a": [1]}, False),
        ({"a": [1], "b": [2.0], "gone": [3]}, False),
    ],
)
def test_the_columns_and_a_composite_key(data, passes):
    entries = {"a": {"type": "int64"}, "b": {"type": "float64"}}
    entries["gone"] = {"type": "int64", "removed": True}
    assert verdict(described(entries, key=["a", "b"]), pd.DataFrame(data)) == passes


@pytest.mark.parametrize(
    ("shapes", "crs", "passes"),
    [
        ([LINE, None], 4326, True),
        ([LINE], "OGC:CRS84", True),
        ([LINE], None, False),
        ([], 3857, False),
        ([LINE, LINES], 4326, False),
        ([Point()], 4326, False),
    ],
)
def test_geometry(shapes, crs, passes):
    description = described({}, geometry={"column": "g", "type": "LineString", "crs": "EPSG:4326"})
    frame = gpd.GeoDataFrame({"g": gpd.GeoSeries(shapes, crs=crs)}, geometry="g")
    assert verdict(description, frame) == passes
    assert verdict(description, pd.DataFrame(frame)) == passes


def test_failures_name_the_column_the_rule_and_the_row():
    description = described({"n": {"type": "int64", "range": [0, 9]}})
    cases = failures(description, pd.DataFrame({"n": pd.array([None, 1, 10])}, index=[*"xyz"]))
    assert cases[["column", "check", "failure_case", "index"]].to_numpy().tolist() == [
        ["n", "less_than_or_equal_to(9)", 10, "z"]
    ]


def test_a_repeated_key_is_listed_though_the_index_repeats_too():
    description = described({"a": {"type": "int64"}, "b": {"type": "string"}}, key=["a", "b"])
    frame = pd.concat([pd.DataFrame({"a": [1, n], "b": "x"}) for n in (2, 3)])
    cases = failures(description, frame)[["check", "failure_case", "index"]]
    assert cases.to_numpy().tolist() == [["unique_key(a, b)", (1, "x"), 0]] * 2
    with pytest.raises(pandera.errors.SchemaError, match="unique_key"):
        pandera_schema(description).validate(frame)


def test_a_file_gives_a_schema_with_its_prose_that_changes_no_data(describe, tmp_path):
    height = {"type": "float64", "label": "Height", "description": "To the crown.", "unit": "m"}
    describe("trees", {"height": height}, title="Trees", description="One row per tree.")
    schema = pandera_schema(str(tmp_path / "trees.yaml"))
    assert type(schema) is pandera.DataFrameSchema
    assert (schema.name, schema.title) == ("trees", "Trees")
    assert schema.description == "One row per tree."
    column = schema.columns["height"]
    assert (str(column.dtype), column.title) == ("float64", "Height")
    assert (column.description, column.metadata) == ("To the crown.", {"unit": "m"})
    frame = pd.DataFrame({"height": pd.Categorical([2.5])})
    pd.testing.assert_frame_equal(schema.validate(frame), frame)
