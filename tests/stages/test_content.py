from datetime import UTC, datetime

import pyarrow as pa
import pytest

from table_io.digest import content_digest

NOON = datetime(2026, 8, 5, 12, tzinfo=UTC)


def digest(values):
    return content_digest(pa.table({"x": values}))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (pa.chunked_array([["a"], ["b", None]]), pa.array(["a", "b", None], pa.large_string())),
        (pa.array(["a", "b", "a"]).dictionary_encode(), pa.array(["z", "a", "b", "a"])[1:]),
        (pa.array([float("nan"), -0.0]), pa.array([None, 0.0])),
        (pa.array([NOON], pa.timestamp("ms", "UTC")), pa.array([NOON], pa.timestamp("ns", "UTC"))),
    ],
)
def test_the_same_values_stored_another_way_are_the_same_content(one, other):
    assert digest(one) == digest(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [(["ab", "c"], ["a", "bc"]), (["", None], [None, ""]), ([0, 1], [None, 1]), ([0.1], [0.10001])],
)
def test_other_values_are_other_content(one, other):
    assert digest(one) != digest(other)


def test_the_digest_is_the_one_that_published_packages_hold():
    table = pa.table(
        {"s": ["é", None], "n": [1, 2], "f": [0.5, None], "b": [True, False], "t": [NOON, None]}
    ).append_column("d", [[NOON.date(), None]])
    assert content_digest(table)[:16] == "5970e13ca51319a5"
