"""Damage that only the kept copies show, since it is too small for a snapshot's sample."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from drift.weekly import kept_copies
from tests.drift.tables import diff
from tests.weekly.weeks import found, put, watch

ROW = np.arange(4000)
ORDERS = pd.DataFrame(
    {
        "order": [f"o{n}" for n in ROW],
        "shop": np.where(ROW % 60, np.where(ROW % 2, "mall", "depot"), "kiosk"),
        "price": np.random.default_rng(0).lognormal(3, 0.5, len(ROW)).round(2),
        "paid": pd.Timestamp("2025-03-01") + pd.to_timedelta(127 * ROW, "min"),
    }
)
KIOSK = ORDERS.shop == "kiosk"
IN_CENTS = ORDERS.assign(price=ORDERS.price.mask(KIOSK, ORDERS.price * 100))


@pytest.fixture
def then(week):
    def run(frame):
        put("orders.csv", frame)
        return week()

    watch({"id": "orders", "path": "orders.csv"})
    run(ORDERS[:-20])
    return run


@pytest.mark.parametrize(
    ("after", "words"),
    [
        (IN_CENTS, "67 rows where shop is 'kiosk' were multiplied by one factor, 100"),
        (ORDERS.assign(price=ORDERS.price.mask(ROW >= 3980)), "20 new rows have no value"),
    ],
)
def test_the_job_and_the_command_name_the_group_and_its_count(then, ridescore, after, words):
    assert diff(ORDERS[:-20], after).is_empty
    shutil.copy("orders.csv", "before.csv")
    (finding,) = then(after)["findings"]
    assert words in finding["reason"]
    assert words in ridescore("drift", "compare", "before.csv", "orders.csv").stdout


def test_a_finding_stays_while_the_damage_does(then):
    then(IN_CENTS[:-10])
    assert found(then(IN_CENTS)) == [("orders", "semantic")]


def test_a_repair_takes_the_finding_back(then):
    (finding,) = then(IN_CENTS[:-10])["findings"]
    report = then(ORDERS)
    assert (report["findings"], report["taken_back"]) == ([], [finding["id"]])


def test_a_change_of_our_reader_in_the_same_week_hides_nothing(then):
    watch({"id": "orders", "path": "orders.csv", "format": {"delimiter": ","}})
    assert found(then(IN_CENTS)) == [("orders", "semantic")]


def test_without_the_kept_copy_the_snapshots_are_compared(then):
    shutil.rmtree("data/drift/kept")
    assert found(then(IN_CENTS.drop(columns="paid"))) == [("orders", "removal")]


def test_no_copy_is_read_in_a_week_without_change(then, week, monkeypatch):
    monkeypatch.delattr(kept_copies, "_read")
    report = week()
    assert (report["captured"], report["notices"]) == ({"unchanged": 1}, [])


def test_the_history_names_no_group_by_an_address(then):
    then(ORDERS.replace("kiosk", "ana@example.org"))
    report = then(IN_CENTS.replace("kiosk", "ana@example.org"))
    assert any("where shop is one value" in each["reason"] for each in report["findings"])
    assert b"ana@" not in Path("data/drift/history.sqlite").read_bytes()


def test_a_category_that_the_next_part_of_a_series_lacks(week):
    watch({"id": "orders", "path": "orders/*", "series": True})
    put("orders/1.csv", ORDERS[:2000])
    put("orders/2.csv", ORDERS[2000:].query("shop != 'mall'"))
    (finding,) = week()["findings"]
    assert "'mall' had 1,000 rows, now none" in finding["reason"]


@pytest.mark.parametrize("is_repaired", [False, True])
def test_sound_rows_after_damaged_ones_take_nothing_back(week, is_repaired):
    damaged = ORDERS.assign(price=ORDERS.price.mask((ROW >= 2000) & (ROW < 2300)))
    watch({"id": "orders", "path": "orders.csv"})
    for frame in ORDERS[:2000], damaged[:2300], ORDERS if is_repaired else damaged:
        put("orders.csv", frame)
        report = week()
    assert (len(report["findings"]), len(report["taken_back"])) == (not is_repaired, is_repaired)
