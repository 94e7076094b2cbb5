"""Each new part of a series is compared with the one before it."""

from itertools import pairwise
from pathlib import Path

import dagster as dg
import pandas as pd
import pytest

from asset_checks import DescribedAssets
from drift import drift_definitions
from drift.weekly.series import order
from tests.weekly.weeks import found, noticed, prices, put, watch, zipped

MONTHS = ("january", "february")


def month(n):
    """All its rows are new."""
    return prices(n, 300).assign(station=lambda table: table.station + f" of {n}")


def changed(table):
    return table.rename(columns={"litres": "volume"}).drop(columns="fuel")


@pytest.fixture(autouse=True)
def trips():
    watch({"id": "trips", "path": "trips/*", "series": True})


def test_new_rows_are_no_change_and_a_new_shape_is_one_finding(week):
    put("trips/9.csv", month(9))
    week()
    put("trips/10.csv", month(10))
    assert week()["summary"]["by_verdict"]["no_change"] == 1
    put("trips/11.csv", changed(month(11)))
    put("trips/12.csv", changed(month(12)))
    (finding,) = week()["findings"]
    assert finding["resource"] == "trips/11.csv"
    assert "fuel" in finding["diff"]["removed"]


def test_real_months_are_no_change_until_their_columns_and_units_are(shared_data, week):
    folder = shared_data / "field-cases/drift"
    january, february = (pd.read_parquet(folder / f"flights-{m}.parquet") for m in MONTHS)
    put("trips/january.csv", january)
    put("trips/february.csv", february)
    assert week()["summary"]["by_verdict"]["no_change"] == 1
    march = january.assign(month=3, distance=(january.distance * 1.609).round())
    put("trips/march.csv", march.rename(columns={"dep_delay": "late"}).drop(columns="tailnum"))
    (finding,) = week()["findings"]
    assert {"rename", "removal", "semantic"} <= set(finding["change_classes"])


def test_a_window_that_rolls_compares_with_the_last_part_and_not_the_one_that_left(week):
    put("trips/1.csv", month(1))
    put("trips/2.csv", month(2).assign(brand="x"))
    first = week()["findings"]
    Path("trips/1.csv").unlink()
    put("trips/3.csv", month(3).assign(brand="x"))
    assert week()["findings"] == first


def test_without_series_new_files_are_not_compared(week):
    watch({"id": "trips", "path": "trips/*"})
    put("trips/1.csv", month(1))
    put("trips/2.csv", changed(month(2)))
    assert week()["summary"]["evaluated"] == 0


def test_one_odd_part_is_one_finding_which_only_its_own_repair_takes_back(week):
    for n, table in enumerate([month(1), changed(month(2)), month(3)], 1):
        put(f"trips/{n}.csv", table)
    assert [name for name, _ in found(week())] == ["trips/2.csv"]
    put("trips/2.csv", month(2))
    assert week()["findings"] == []


def test_an_empty_part_hides_nothing_in_the_next(week):
    put("trips/1.csv", month(1))
    put("trips/2.csv", month(2)[:0])
    put("trips/3.csv", month(3).assign(litres=lambda table: table.litres * 1000))
    assert found(week()) == [("trips/2.csv", "volume"), ("trips/3.csv", "semantic")]


def test_an_old_part_may_go_but_the_newest_is_missed(week):
    for n in (1, 2, 3):
        put(f"trips/{n}.csv", month(n))
    week()
    Path("trips/1.csv").unlink()
    Path("trips/3.csv").unlink()
    report = week()
    assert set(noticed(report).values()) == {"vanished"}
    assert found(report) == [("trips/3.csv", "unavailable")]


def test_each_table_of_an_archive_follows_its_own(week):
    Path("trips").mkdir()
    for n in (1, 2):
        tables = {f"rides-{n}.csv": month(n), f"docks-{n}.csv": changed(month(n)).add_prefix("d")}
        Path(f"trips/{n}.zip").write_bytes(zipped(tables))
    assert week()["summary"]["by_verdict"] == {"no_change": 2, "exonerated": 0, "unexplained": 0}


@pytest.mark.parametrize(
    "names",
    [
        ["part9", "part10"],
        ["2025-12", "2026-01", "2026-10"],
        ["12-2025", "01-2026"],
        ["January", "February", "april"],
        ["dec_2025", "jan_2026"],
        ["31-dec-2025", "15-jan-2026", "01-feb-2026"],
        ["east", "north"],
    ],
)
def test_parts_are_in_the_order_that_a_person_reads(names):
    assert all(order(one) < order(other) for one, other in pairwise(names))


def test_a_part_that_is_published_again_is_compared_row_by_row(week):
    put("trips/1.csv", month(1))
    put("trips/2.csv", month(2))
    week()
    put("trips/2.csv", month(2).replace({"fuel": {"gas": "LPG"}}))
    assert found(week()) == [("trips/2.csv", "semantic")]


def test_one_file_that_holds_each_part_in_turn_is_still_a_series(week):
    for part in (month(1), month(2).assign(litres=lambda high_season: high_season.litres * 6)):
        put("trips/latest.csv", part)
        assert week()["findings"] == []


def test_an_assets_partitions_are_a_series(tmp_path):
    @dg.asset(partitions_def=dg.StaticPartitionsDefinition(["1", "2", "3"]))
    def rides(context):
        n = int(context.partition_key)
        return changed(month(n)) if n == 3 else month(n)

    data = DescribedAssets([rides], descriptions=tmp_path)
    with dg.DagsterInstance.ephemeral() as instance:
        for part in "123":
            dg.materialize([rides], instance=instance, partition_key=part)
        definitions = dg.Definitions.merge(data.definitions(), drift_definitions(data))
        result = definitions.resolve_job_def("weekly_drift").execute_in_process(instance=instance)
    report = result.output_for_node("drift_report").as_json()
    assert ([f["resource"] for f in report["findings"]], report["summary"]["evaluated"]) == (
        ["assets/rides/3"],
        2,
    )
