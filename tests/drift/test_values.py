"""Changes within a column that kept its name, and the refreshes that are none."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import shapely

from drift.changes import TypeChange
from drift.diff import diff_snapshots
from drift.diff_text import diff_lines
from tests.drift.tables import diff, jitter, shifts, shuffled, snapshot, streets

BASE = streets()
DAYS = pd.date_range("2020-01-01", periods=len(BASE))
ROW = np.arange(len(BASE))
UNITS = {
    "thousands": ("traffic", 1000, 6),
    "percent": ("share", 100, 6),
    "km/h": ("speed", 1.609344, 2),
    "whole km/h": ("speed", 1.609344, 0),
    "metres": ("width", 0.3048, 2),
    "whole metres": ("width", 0.3048, 0),
    "a currency": ("traffic", 7.45, 2),
}


def converted(table, unit):
    column, factor, decimals = UNITS[unit]
    return table.assign(**{column: (table[column] * factor).round(decimals)})


def factors(found):
    assert not found.type_changed
    return {shift.column: shift.factor for shift in found.value_shifts}


def expected(unit):
    column, factor, _ = UNITS[unit]
    return {column: pytest.approx(factor, rel=0.002)}


class TestOrdinaryRefreshes:
    @pytest.mark.parametrize(
        "after",
        [
            pytest.param(shuffled(BASE).iloc[:, ::-1], id="reordered"),
            pytest.param(pd.concat([BASE, streets(5000, seed=1)]), id="appended"),
            pytest.param(BASE[ROW % 3 > 0], id="thinned"),
            pytest.param(streets(seed=1), id="all new rows"),
            pytest.param(shuffled(BASE).assign(OBJECTID=ROW + 9_000_000), id="serials reassigned"),
            pytest.param(BASE.assign(OBJECTID=ROW + 9_000_000), id="serials moved on"),
            pytest.param(BASE.assign(OBJECTID=ROW + 1), id="serials restarted"),
            pytest.param(BASE.assign(traffic=BASE.traffic * 1.04), id="rebased"),
            pytest.param(BASE.assign(traffic=jitter(BASE.traffic, 1.4, 1.8)), id="grown"),
            pytest.param(BASE.assign(width=BASE.width + 0.5 * (ROW % 2)), id="ints turned float"),
            pytest.param(BASE.replace({"speed": {20: 15}}), id="the commonest value revised"),
            pytest.param(BASE.replace({"surface": {"brick": "asphalt"}}), id="bricks were paved"),
            pytest.param(
                BASE.assign(surface=BASE.surface.mask(ROW < 99, "wood")), id="a label came"
            ),
            pytest.param(BASE.assign(width=BASE.width.astype(str).mask(ROW < 3, "?")), id="strays"),
        ],
    )
    def test_are_no_change(self, after):
        assert diff(BASE, after).is_empty

    @pytest.mark.parametrize(
        ("old", "new"),
        [
            pytest.param(None, BASE.share, id="an empty column filled"),
            pytest.param(BASE.block.where(ROW < 4), None, id="a few notes went"),
            pytest.param("2026-08-03T10:00:00Z", "2026-08-10T09:00:00Z", id="an edit date"),
            pytest.param(1.7e12 + ROW, 1.8e12 + 3 * ROW, id="edit times in milliseconds"),
            pytest.param(BASE.block.where(ROW < 4, "-"), "-", id="a few notes among dashes went"),
            pytest.param(ROW * (ROW % 75 == 0), 0, id="a rare event did not happen"),
            pytest.param(1, 3, id="an edition"),
            pytest.param(52, 1, id="the first week of a new year"),
            pytest.param("alice", "bob", id="the last editor"),
            pytest.param(BASE.block.str[::-1], streets(seed=1).block, id="global ids"),
            pytest.param(
                [f"batch {n % 2}" for n in ROW], [f"batch {n % 2 + 2}" for n in ROW], id="batch"
            ),
            pytest.param(["Jan", "Feb"] * 300, ["Mar", "Apr"] * 300, id="months"),
            pytest.param("LOM", ["LOM", "MAR"] * 300, id="a code spelled like a month"),
            pytest.param(ROW % 3 + 1, ROW % 3 + 2, id="a year older"),
        ],
    )
    def test_so_are_stamps_and_sparse_columns(self, old, new):
        assert diff(BASE.assign(extra=old), BASE.assign(extra=new)).is_empty

    def test_a_rare_label_may_go_but_not_a_quarter_of_the_rows(self):
        before = BASE.assign(surface=BASE.surface.mask(ROW % 20 == 0, "wood"))
        assert diff(before, before[before.surface != "wood"]).is_empty
        assert "'brick' had" in diff(BASE, BASE[BASE.surface != "brick"]).volume.detail

    def test_growth_without_a_key_is_not_taken_for_a_conversion(self):
        before = streets(5000)[["traffic"]]
        assert diff(before, before.assign(traffic=jitter(before.traffic, 1.5, 1.72))).is_empty

    def test_four_quarters_that_grew_alike_are_no_conversion(self):
        before = pd.DataFrame({"quarter": list("abcd"), "index": [100.1, 101.2, 102.4, 103.3]})
        assert diff(before, before.assign(index=[206.0, 208.9, 210.7, 213.1])).is_empty

    def test_small_counts_do_not_outvote_large_ones(self):
        before = BASE[:20][["block"]].assign(cases=[1, 2, 3, 4] * 4 + [20, 30, 40, 90])
        assert diff(before, before.assign(cases=[2, 3, 5, 7] * 4 + [34, 51, 68, 120])).is_empty

    @pytest.mark.parametrize("when", [DAYS[:60], 1950 + ROW[:60]])
    def test_steady_growth_over_a_new_period_is_no_conversion(self, when):
        series = pd.DataFrame({"when": when, "cases": 1000.5 * 1.609344 ** (ROW[:60] / 30)})
        assert diff(series[:30], series[30:]).is_empty


class TestUnits:
    @pytest.mark.parametrize("unit", UNITS)
    def test_a_change_is_found_with_its_factor_while_rows_are_added(self, unit):
        assert factors(diff(BASE[:400], converted(shuffled(BASE), unit))) == expected(unit)

    @pytest.mark.parametrize("unit", UNITS)
    def test_and_without_any_key(self, unit):
        keyless = streets(3000)[["surface", UNITS[unit][0]]]
        assert factors(diff(keyless, converted(shuffled(keyless), unit))) == expected(unit)

    @pytest.mark.parametrize("unit", ["thousands", "percent", "whole km/h"])
    def test_and_on_rows_that_are_all_new(self, unit):
        assert factors(diff(BASE, converted(streets(seed=1), unit))) == expected(unit)

    def test_and_in_a_sparse_column_of_a_large_table(self):
        before = streets(20_000)
        before["width"] = before.width.where(before.index % 100 == 0)
        assert factors(diff(before, converted(before, "metres"))) == expected("metres")

    @pytest.mark.parametrize("columns", [list(BASE), ["traffic"]], ids=["keyed", "keyless"])
    @pytest.mark.parametrize("decimals", [0, 2])
    @pytest.mark.parametrize("factor", [0.9144, 1.094, 1.15078, 0.869, 0.907185, 1.016047])
    def test_a_slight_conversion_is_found_by_its_exact_factor(self, factor, decimals, columns):
        after = shuffled(BASE).assign(traffic=lambda t: (t.traffic * factor).round(decimals))
        found = factors(diff(BASE[columns], after[columns]))
        assert found == {"traffic": pytest.approx(factor, rel=0.001)}

    @pytest.mark.parametrize("percent", range(-20, 25))
    def test_but_a_raise_or_a_cut_is_none(self, percent):
        assert diff(BASE, BASE.assign(traffic=BASE.traffic * (1 + percent / 100))).is_empty

    @pytest.mark.parametrize("years", [1, 5, 10])
    def test_nor_are_ages_that_moved_on(self, years):
        before = BASE.assign(age=50 + ROW % 15)
        assert "unit" not in shifts(diff(before, before.assign(age=before.age + years))).values()

    @pytest.mark.parametrize(
        ("column", "factor"), [("traffic", 1000), ("width", 0.001), ("width", 100)]
    )
    def test_a_change_in_the_newest_rows_alone(self, column, factor):
        after = BASE.assign(**{column: BASE[column] * np.where(ROW < 550, 1, factor)})
        assert shifts(diff(BASE[:550], after)) == {column: "level"}

    def test_but_not_new_rows_that_grew_fast(self):
        after = BASE.assign(cases=1.5 * 1.1 ** np.maximum(ROW - 500, 0))
        assert diff(after[:530], after).is_empty

    def test_thousands_stand_out_from_a_refresh(self):
        after = converted(BASE.assign(traffic=jitter(BASE.traffic, 0.9, 1.2)), "thousands")
        assert factors(diff(BASE, after)) == expected("thousands")

    def test_percentages_that_run_like_row_numbers(self):
        assert factors(diff(BASE.assign(share=ROW / 100), BASE.assign(share=ROW))) == {"share": 100}

    def test_celsius_to_fahrenheit(self):
        assert factors(diff(BASE, BASE.assign(width=BASE.width * 1.8 + 32))) == {"width": 1.8}

    def test_counts_that_became_shares(self):
        after = BASE.assign(width=BASE.width / BASE.traffic)
        assert shifts(diff(BASE, after)) == {"width": "rescaled"}


class TestRecoding:
    @pytest.mark.parametrize(
        "recode",
        [
            pytest.param(lambda s: s.str[0], id="all labels"),
            pytest.param(lambda s: s.replace("brick", "pavers"), id="one label"),
            pytest.param(lambda s: s.factorize()[0], id="numbers for labels"),
            pytest.param(lambda s: s.str.upper(), id="letter case"),
            pytest.param(lambda s: s + [f" type {n % 40}" for n in ROW], id="finer labels"),
        ],
    )
    def test_labels_replaced_on_the_same_rows(self, recode):
        assert shifts(diff(BASE, BASE.assign(surface=recode(BASE.surface)))) == {
            "surface": "recoded"
        }

    def test_a_label_that_is_part_of_the_key(self):
        before = BASE[["surface", "traffic"]].assign(year=ROW // 4, surface=list("abcd") * 150)
        assert shifts(diff(before, before.replace({"surface": {"a": "z"}}))) == {
            "surface": "recoded"
        }

    def test_every_label_replaced_on_new_rows_names_them(self):
        (shift,) = diff(BASE, streets(seed=1).assign(surface=["x", "y"] * 300)).value_shifts
        assert "'asphalt'" in shift.detail or "'brick'" in shift.detail
        assert "'x'" in shift.detail

    def test_numeric_codes(self):
        found = diff(BASE.assign(sex=ROW % 2 + 1), BASE.assign(sex=ROW % 2))
        assert shifts(found) == {"sex": "recoded"}

    @pytest.mark.parametrize("later", [ROW % 40 == 1, 2 * (ROW % 40 == 0)])
    def test_but_not_rare_counts_that_moved(self, later):
        before = BASE.assign(deaths=(ROW % 40 == 0).astype(int))
        assert diff(before, BASE.assign(deaths=later.astype(int))).is_empty

    def test_names_in_another_language(self):
        names = BASE.block.str.translate(str.maketrans("0123456789", "ghijklmnop"))
        found = diff(BASE.assign(name="rue " + names), BASE.assign(name=names + " street"))
        assert shifts(found) == {"name": "recoded"}

    def test_names_in_another_case(self):
        before = BASE.assign(name="rue " + BASE.block)
        assert shifts(diff(before, before.assign(name=before.name.str.upper()))) == {
            "name": "recoded"
        }


class TestOtherShifts:
    @pytest.mark.parametrize("nothing", [None, np.nan, ""])
    def test_an_emptied_column_has_no_type_to_change(self, nothing):
        found = diff(BASE, BASE.assign(speed=nothing), exact=True)
        assert (shifts(found), found.type_changed) == ({"speed": "emptied"}, ())

    def test_a_column_of_placeholders_was_emptied(self):
        assert shifts(diff(BASE, BASE.assign(width="-"))) == {"width": "emptied"}

    @pytest.mark.parametrize("revised", [0, 30])
    def test_two_columns_that_traded_values(self, revised):
        found = diff(BASE, BASE.assign(width=BASE.share, share=BASE.width + (BASE.index < revised)))
        assert shifts(found) == {"width": "swapped", "share": "swapped"}

    def test_a_changed_crs(self):
        points = {"geometry": shapely.to_wkb(shapely.points(ROW, ROW))}
        old, new = (snapshot(points, geometry={"geometry": c}) for c in ("EPSG:4326", "EPSG:3857"))
        assert shifts(diff_snapshots(old, new)) == {"geometry": "crs"}


class TestTypes:
    @pytest.mark.parametrize(
        ("old", "new"),
        [
            (BASE.width, BASE.width.map("{} ft".format)),
            (BASE.width, BASE.width.map("{:03}".format)),
            (BASE.traffic, BASE.traffic.map("{:,.0f}".format)),
            (BASE.share, BASE.share.map("{:.1%}".format)),
            (ROW % 2, ROW % 2 == 1),
            (DAYS.year, DAYS.date),
            (DAYS.date, DAYS.strftime("%Y-%m")),
            (DAYS.date, DAYS.strftime("%d %b %Y")),
            (DAYS.strftime("%d/%m/%Y"), DAYS.strftime("%m/%d/%Y")),
        ],
    )
    def test_values_written_another_way(self, old, new):
        found = diff(BASE.assign(value=old), BASE.assign(value=new))
        assert [change.column for change in found.type_changed] == ["value"]

    @pytest.mark.parametrize(
        ("old", "new", "words"),
        [
            (
                DAYS.date,
                DAYS.strftime("%d/%m/%Y"),
                "dates like 2025-12-31 to dates like 31/12/2025",
            ),
            (
                DAYS.strftime("%m/%d/%y"),
                DAYS.strftime("%d %b %Y"),
                "12/31/25 to dates like 31 Dec 2025",
            ),
            (BASE.width, BASE.width.map("{} ft".format), "from plain numbers to text"),
        ],
    )
    def test_are_told_by_example(self, old, new, words):
        assert words in diff_lines(diff(BASE.assign(value=old), BASE.assign(value=new)))[0]

    @pytest.mark.parametrize(("values", "changed"), [([1200, 3400], True), ([12, 34], False)])
    def test_separators_that_the_reader_took_off(self, values, changed):
        field = pa.field("n", pa.int64(), metadata={"formatted": "1"})
        written = pa.table({"n": [1200, 3400]}, pa.schema([field]))
        assert bool(diff(written, {"n": values}).type_changed) == changed

    def test_a_databases_own_type(self):
        old, new = (
            pa.table(
                {"n": [1]}, pa.schema([pa.field("n", pa.int64(), metadata={"declared": kind})])
            )
            for kind in ("numeric(18,6)", "numeric(18,0)")
        )
        assert diff(old, new).type_changed == (TypeChange("n", "numeric(18,6)", "numeric(18,0)"),)
        assert diff({"n": [1]}, new).is_empty

    def test_a_wider_integer_counts_only_where_the_format_has_exact_types(self):
        old, new = ({"n": pa.array([1, 2, 3], kind)} for kind in (pa.int32(), pa.int64()))
        assert diff(old, new).is_empty
        (change,) = diff(old, new, exact=True).type_changed
        assert (change.before, change.after) == ("int32", "int64")

    def test_points_that_became_polygons(self):
        points = shapely.points(ROW, ROW)
        old, new = ({"geometry": shapely.to_wkb(g)} for g in (points, shapely.buffer(points, 1)))
        (change,) = diff(old, new, geometry={"geometry": "EPSG:4326"}).type_changed
        assert (change.before, change.after) == ("Point", "Polygon")


@pytest.mark.parametrize("written", ["{} e", "{}p", "{} (r)", "{}*", "<{}", "{} km"])
@pytest.mark.parametrize(("factor", "found"), [(1000, [1000]), (1.609344, [1.609344]), (1.02, [])])
def test_a_new_unit_in_numbers_that_carry_flags(written, factor, found):
    table = streets()

    def flagged(factor):
        texts = [written.format(round(n * factor / 10, 1)) for n in table.traffic]
        return table.assign(traffic=[":", *texts[1:]])

    assert [shift.factor for shift in diff(flagged(1), flagged(factor)).value_shifts] == found
