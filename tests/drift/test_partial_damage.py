"""Damage to one group or a share of the rows, and losses that come slowly."""

import numpy as np
import pandas as pd
from msgspec.structs import replace

from drift.diff import diff_snapshots
from drift.snapshot import Counts
from drift.thresholds import Thresholds
from tests.drift.tables import diff, snapshot

ROW = np.arange(1000)
BASE = pd.DataFrame(
    {
        "order": [f"o{n}" for n in ROW],
        "shop": np.where(ROW % 10 < 3, "kiosk", np.where(ROW % 2, "mall", "depot")),
        "price": np.random.default_rng(0).lognormal(3, 0.5, 1000).round(2),
        "paid": pd.Timestamp("2025-03-01", tz="UTC") + pd.to_timedelta(127 * ROW, "min"),
    }
)


def test_one_category_in_another_unit():
    after = BASE.assign(price=BASE.price.mask(BASE.shop == "kiosk", BASE.price * 100))
    [shift] = diff(BASE, after).value_shifts
    assert (shift.column, shift.factor) == ("price", 100) and "shop is 'kiosk'" in shift.detail


def test_one_category_lost_and_not_as_many_scattered_rows():
    assert "'kiosk' had about" in diff(BASE, BASE[BASE.shop != "kiosk"]).volume.detail
    assert diff(BASE, BASE[ROW % 7 > 1]).is_empty


def test_a_column_converted_a_fifth_at_a_time():
    after = BASE.assign(price=BASE.price.mask(ROW % 500 < 100, BASE.price * 1000))
    assert [shift.factor for shift in diff(BASE, after).value_shifts] == [1000]


def test_a_timestamp_that_lost_its_zone_and_moved():
    after = BASE.assign(paid=BASE.paid.dt.tz_convert("Asia/Tokyo").dt.tz_localize(None))
    found = diff(BASE, after)
    assert "no time zone" in found.type_changed[0].after
    assert "9 hours" in found.value_shifts[0].detail


def test_a_snapshot_without_traits_still_compares():
    now = snapshot(BASE)
    columns = tuple(replace(each, packed_traits=b"", zoned=None) for each in now.columns)
    assert diff_snapshots(replace(now, columns=columns), snapshot(BASE[1:])).is_empty


def test_a_fifth_lost_each_week_is_reported_once():
    sizes = [1000, 800, 640, 512, 410, 328]
    weeks = [BASE.sample(frac=1, random_state=0)[:size] for size in sizes]
    pasts = [tuple(Counts(size, {}) for size in sizes[:n]) for n in range(len(sizes))]
    found = [diff(weeks[n - 1], weeks[n], Thresholds(past=pasts[n])).volume for n in range(1, 6)]
    assert [each.detail for each in found if each] == ["1,000 rows became 410 over 4 versions"]


def test_numbers_that_turn_into_words_a_fifth_at_a_time():
    texts = BASE.assign(price=BASE.price.astype(str))
    after = texts.assign(price=texts.price.mask(ROW % 5 == 0, texts.price + " euros in all"))
    assert [change.column for change in diff(BASE, after).type_changed] == ["price"]
