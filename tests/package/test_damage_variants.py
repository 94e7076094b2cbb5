"""The hold's signs on variants of each damage, on damaged keys, and on what only looks like it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import shapely

from data_package.hold_rules import HOLD_THRESHOLDS
from drift.damage import samples
from drift.damage.pairing import paired_rows
from drift.damage.signs import damage_in_rows
from table_io.table import Table
from tests.package.test_partial_damage import ALBA, BASE, SOME, changed, sales, signs


def details(before, after, key=(), series=False):
    tables = [Table.of(pa.Table.from_pandas(t, preserve_index=False)) for t in (before, after)]
    size = max(len(before), len(after))
    rows = paired_rows(*tables, {name: name for name in after}, size, key, series)
    found = damage_in_rows(rows, replace(HOLD_THRESHOLDS, series=series), ())
    return " | ".join(f"{each.column}: {each.detail}" for each in found)


def noise(low, high, seed=1):
    return np.random.default_rng(seed).uniform(low, high, len(BASE))


def appended(**columns):
    return pd.concat([BASE, sales(100, 2000).assign(**columns)])


REVISED = BASE.assign(amount=(BASE.amount * noise(0.95, 1.1)).round(2))
IN_ALBA = "rows where region is 'Alba'"
VARIANTS = {
    "a group in Fahrenheit": (
        changed("amount", ALBA, BASE.amount * 1.8 + 32),
        f"{IN_ALBA} changed by one and the same formula: times 1.8, plus 32",
    ),
    "a group doubled and revised": (
        REVISED.assign(amount=REVISED.amount * (1 + ALBA)),
        f"{IN_ALBA} became far larger, by about 2",
    ),
    "a group blank": (changed("buyer", ALBA, " n/a"), f"{IN_ALBA} lost their value"),
    "a group nearly lost": (BASE[~ALBA | (BASE.index < 50)], "region: 'Alba' had"),
    "a group twice": (
        pd.concat([BASE, BASE[ALBA].assign(code=BASE.code + "b")]),
        f"{IN_ALBA} repeat another row in all but this column",
    ),
    "a few converted": (
        changed("amount", BASE.index % 25 == 0, BASE.amount * 0.3048),
        "80 rows were multiplied by one factor, 0.3048",
    ),
    "a few zeros": (changed("amount", BASE.index % 16 == 0, 0), "125 rows took one and the same"),
    "some in another zone": (
        changed("day", SOME, BASE.day - pd.Timedelta(hours=5)),
        "600 rows moved by one and the same time: 5 h earlier",
    ),
    "new rows tenfold": (appended(amount=lambda t: t.amount * 10), "100 new rows are far larger"),
    "new rows alike": (appended(buyer="Unknown"), "100 new rows hold one and the same value"),
    "new rows negative": (appended(amount=lambda t: -t.amount), "100 new rows are negative"),
    "new codes short": (appended(code=lambda t: t.code.str[2:]), "shorter than the old codes"),
    "labels traded": (
        BASE.assign(region=BASE.region.replace({"B": "C", "C": "B"})),
        "had their values replaced by others",
    ),
}


@pytest.mark.parametrize("kind", VARIANTS)
def test_each_variant_is_named(kind):
    after, words = VARIANTS[kind]
    assert words in details(BASE, after)


class TestDamagedKeys:
    """The other columns cannot find the rows, because they were revised."""

    @pytest.mark.parametrize(
        ("spoil", "words"),
        [
            (lambda keys: keys.str.lstrip("0"), "lost their leading zeros"),
            (lambda keys: keys.str[:7], "were cut to 7 characters"),
            (lambda keys: keys.str.replace("é", "Ã©"), "have garbled characters"),
        ],
    )
    def test_text(self, spoil, words):
        keys = BASE.code + " café"
        before = pd.DataFrame({"name": keys, "amount": BASE.amount})
        after = pd.DataFrame({"name": keys.mask(SOME, spoil(keys)), "amount": REVISED.amount})
        assert details(before, after, ["name"]) == f"name: 600 rows {words}"

    @pytest.mark.parametrize("as_text", [False, True])
    def test_a_daily_series_a_day_late(self, as_text):
        def series(start, totals):
            days = pd.date_range(start, periods=len(BASE))
            days = days.strftime("%d/%m/%Y") if as_text else days
            return pd.DataFrame({"day": days, "visits": BASE.index % 7, "total": totals})

        before = series("2020-01-01", BASE.amount)
        assert details(before, series("2020-01-02", REVISED.amount)).endswith("1 day later")
        assert details(before, series("2020-01-01", REVISED.amount)) == ""

    def test_in_a_table_that_must_be_sampled(self, monkeypatch):
        monkeypatch.setattr(samples, "MAX_ROWS", 400)
        monkeypatch.setattr(samples, "MIN_ROWS", 400)
        after = changed("code", SOME, BASE.code.str.lstrip("0"))
        assert details(BASE, after, ["code"]).endswith("rows lost their leading zeros")


class TestSeveralColumnsThatJump:
    FIGURES = BASE.assign(a=noise(50, 900, 2), b=noise(50, 900, 3), c=noise(50, 900, 4))

    def jumped(self, low, high):
        grown = {name: self.FIGURES[name] * noise(low, high, ord(name)) for name in "abc"}
        return details(self.FIGURES, self.FIGURES.assign(amount=REVISED.amount, **grown))

    @pytest.mark.parametrize(("low", "high"), [(2, 2), (1.9, 2.2), (300, 3000)])
    def test_are_held_if_by_about_one_factor_or_an_extreme_one(self, low, high):
        assert self.jumped(low, high).count("rows") == 3

    def test_pass_if_each_row_grew_by_its_own(self):
        assert self.jumped(2, 9) == ""


def test_the_last_hours_of_a_few_days():
    before = BASE.assign(day=BASE.day[0] + pd.to_timedelta(BASE.index // 20, "h"))
    assert (
        details(before, before[:1940])
        == "day: 2024-01-05 01:00 to 2024-01-05 03:00 had 60 rows, now none"
    )


def test_a_part_of_the_date_may_leave_a_rolling_window():
    table = sales(300).assign(date=lambda t: t.day.dt.day)
    assert details(table[100:170], table[115:185]) == ""
    assert "now none" in details(table[100:170], table[115:185].query("date != 28"))


def test_shapes_are_no_key_where_the_other_columns_are_fractions():
    def table(east):
        shapes = shapely.to_wkb(shapely.points(noise(4, 5) + east, 50))
        return Table.of(pa.table({"at": noise(0, 9, 2), "shape": shapes}), {"shape": "EPSG:4326"})

    rows = paired_rows(table(0), table(0.01), {"at": "at", "shape": "shape"}, len(BASE))
    [found] = damage_in_rows(rows, HOLD_THRESHOLDS, ())
    assert found.reason == "2,000 rows have shapes that moved"


def test_revised_numbers_that_are_written_as_text_are_no_key():
    def table(amounts):
        texts = amounts.round(6).astype(str)
        return pd.DataFrame({"amount": texts, "day": BASE.day, "till": BASE.index % 5})

    amounts = pd.Series(noise(1, 99))
    assert "600 rows were multiplied" in details(table(amounts), table(amounts * (1 + SOME)))


def test_a_reading_that_is_taken_anew_is_no_shuffle():
    before, after = (BASE.assign(heat=noise(0, 30, seed).round(1)) for seed in (1, 2))
    assert details(before, after) == ""
    assert "on other rows" in details(before, before.assign(heat=np.roll(before.heat, 9)))


def test_a_replaced_table_in_another_unit_or_with_other_labels():
    following = sales(2000, 2000)
    in_km = following.assign(amount=following.amount * 1.609)
    assert "another unit, by 1.60934" in details(BASE, in_km, series=True)
    relabelled = following.assign(region=following.region.str.lower())
    assert "hold none of its 8 labels" in details(BASE, relabelled, series=True)


def test_a_column_that_only_takes_the_place_of_another_passes():
    assert signs(BASE, BASE.drop(columns="amount").assign(income=noise(1e4, 1e5))) == []


def test_a_lost_group_is_named_beside_the_lost_rows():
    assert [sign.reason for sign in signs(BASE, BASE[~ALBA])] == [
        f"sales: 2,000 rows became {(~ALBA).sum():,}",
        f"sales: region: 1 group had {ALBA.sum()} rows, now none",
    ]


def test_a_group_that_is_divided_and_then_rounded_is_named():
    before = BASE.assign(amount=noise(55, 65))
    after = before.assign(amount=before.amount.mask(ALBA, (before.amount / 100).round(2)))
    assert f"amount: {ALBA.sum()} {IN_ALBA}" in details(before, after)


def test_rows_that_an_emptied_column_leaves_alike_are_no_copies():
    before = pd.DataFrame({"year": BASE.index // 200, "who": BASE.index % 200, "pay": noise(1, 9)})
    after = before.assign(pay=np.nan)
    found = details(before[:1800], after, ["year", "who"])
    assert ("no value" in found, "repeat" in found) == (True, False)
