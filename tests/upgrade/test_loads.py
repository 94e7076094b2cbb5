"""A database that a release loaded takes further loads, and keeps what its user added."""

import psycopg
import pyarrow.parquet as pq
import pytest


@pytest.fixture
def warehouse(home, postgis_url):
    """1.0.0 and then 1.1.0 in `public`, under a view of the user's; the sample in `demo`."""
    home.execute("warehouse.sql", postgis_url)
    return postgis_url


@pytest.fixture
def load(ridescore, warehouse):
    return lambda package, *options: ridescore("load", package, "--database", warehouse, *options)


def rows(url, query):
    with psycopg.connect(url) as connection:
        return connection.execute(query).fetchall()


def ledger(url, schema="public"):
    return rows(url, f"SELECT version, digest FROM {schema}.ridescore_loads ORDER BY load")


def assert_view_shows(url, package):
    columns = ["segment_id", "road_width", "crash_count_5yr"]
    published = pq.read_table(f"{package}/data/road_segment.parquet", columns=columns).to_pylist()
    shown = rows(url, f"SELECT {', '.join(columns)} FROM my_streets")
    assert sorted(shown) == sorted(tuple(row.values()) for row in published)


def test_the_ledger_continues_under_the_users_view(home, warehouse, load, answer):
    before = ledger(warehouse)
    assert "nothing to do" in load("data/packages/1.1.0").output
    assert ledger(warehouse) == before

    home.receive("refresh")
    for package in ("data/packages/1.2.1", answer("build")["package"], "data/packages/1.0.0"):
        result = load(package)
        assert result.exit_code == 0, result.output
        assert_view_shows(warehouse, package)
    after = ledger(warehouse)
    assert [version for version, _ in after] == ["1.0.0", "1.1.0", "1.2.1", "1.3.1", "1.0.0"]
    assert after[:2] == before
    assert after[-1] == before[0]


def test_the_sample_replaces_the_sample_and_not_real_data(warehouse, load):
    assert load("data/sample/packages/1.1.0", "--schema", "demo").exit_code == 0
    assert [version for version, _ in ledger(warehouse, "demo")] == ["1.0.0", "1.1.0"]

    assert load("data/sample/packages/1.0.0").exit_code == 1
    assert_view_shows(warehouse, "data/packages/1.1.0")


def test_an_old_package_loads_into_a_new_schema(warehouse, load):
    assert load("data/packages/1.1.0", "--schema", "fresh").exit_code == 0
    for table in ("crashes", "road_segment", "ridescore_v1_scores"):
        old, new = (set(rows(warehouse, f"TABLE {s}.{table}")) for s in ("public", "fresh"))
        assert old and new == old
