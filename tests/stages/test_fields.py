"""Fields are read alike on pandas 2 and 3, whose defaults differ. CI runs these on both."""

from datetime import UTC, datetime

import pandas as pd
import pyarrow as pa
import pytest

from ridescore_assets.sources import fields
from ridescore_core.errors import DataError
from tests.snapshots import CRASHES, ROADS, computed, edit_file, edit_rows


def taken(field, *values):
    return pa.array(field(pd.DataFrame({"F": values}), "f"))


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([" a ", "", None, "None", "nan"], ["a", None, None, "None", "nan"]),
        ([11.0, 2.5, None], ["11", "2.5", None]),
        (pd.array([2**60 + 1, None], "Int64"), [str(2**60 + 1), None]),
        ([None, None], [None, None]),
        ([], []),
    ],
)
def test_text_is_text_and_a_null_never_becomes_a_word(values, expected):
    text = fields.text(pd.DataFrame({"F": values}), "f")
    assert (pa.array(text).type, pa.array(text).to_pylist()) == (pa.large_string(), expected)
    assert (text == "a").dtype == bool


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("2024-02-29T23:30:00.250-01:00", (2024, 3, 1, 0, 30, 0, 250_000)),
        ("2024/01/31 12:00:00+00", (2024, 1, 31, 12)),
        ("1704067200123", (2024, 1, 1, 0, 0, 0, 123_000)),
        ("9999-12-31", (9999, 12, 31)),
        ("2400-02-29", (2400, 2, 29)),
        ("0001-01-01T00:00:00Z", (1, 1, 1)),
        (253_402_214_400_000, (9999, 12, 31)),
        (-62_135_596_800_000, (1, 1, 1)),
    ],
)
def test_a_moment_may_be_in_any_year(value, expected):
    moments = taken(fields.timestamp, value, None)
    assert moments.type == pa.timestamp("ms", "UTC")
    assert moments.to_pylist() == [datetime(*expected, tzinfo=UTC), None]


@pytest.mark.parametrize("value", ["2300-02-29", "1/31/2024", "May.", "now", "today", 1e18])
def test_what_is_no_moment_is_refused(value):
    with pytest.raises(DataError, match="not epoch milliseconds or an ISO date"):
        taken(fields.timestamp, value)


@pytest.mark.parametrize("far", ["9999-12-31", "0001-01-02"])
def test_a_crash_with_a_placeholder_for_a_date_is_left_out(city, far):
    edit_rows(city, CRASHES, lambda row: row | {"REPORTDATE": far})
    assert computed("crashes", city).num_rows == 0


@pytest.mark.parametrize(
    ("dataset", "file"),
    [("crashes", CRASHES), ("road_segment", ROADS), ("ridescore_v1_scores", ROADS)],
)
def test_a_dataset_with_no_rows_keeps_its_types(city, dataset, file):
    full = computed(dataset, city)
    edit_file(city, file, lambda document: document["features"].clear())
    assert computed(dataset, city).schema.types == full.schema.types
