import numpy as np
import pandas as pd
import pytest

from drift.cascade import classify_change
from drift.changes import Ambiguity
from tests.drift.tables import (
    PROVINCES,
    diff,
    hints,
    jitter,
    renames,
    shifts,
    shuffled,
    snapshot,
    streets,
)

BASE = streets()
WEATHER = pd.DataFrame(np.random.default_rng(0).integers(0, 60, (1500, 4)), columns=list("abcd"))
"""No column of it tells its rows apart."""


def trips(**columns):
    return {"id": [f"t{n}" for n in range(70)], **columns}


def provinces(seed):
    return np.random.default_rng(seed).choice(PROVINCES, 70)


class TestFound:
    @pytest.mark.parametrize("column", BASE.columns)
    def test_any_column_the_key_too_while_rows_are_added_and_resorted(self, column):
        after = shuffled(BASE).rename(columns={column: "other"})
        found = diff(BASE[:450], after, key=["BLOCK"])
        assert renames(found) == {column: "other"}
        assert found.added == found.removed == found.value_shifts == ()

    def test_the_key_of_a_rolling_window(self):
        found = diff(BASE[:300], BASE[200:500].rename(columns={"block": "code"}))
        assert renames(found) == {"block": "code"}

    def test_rows_tell_apart_columns_that_hold_the_same_values(self):
        before = trips(start=provinces(1), end=provinces(2))
        assert renames(diff(before, trips(b=provinces(2), a=provinces(1)))) == {
            "start": "a",
            "end": "b",
        }

    def test_in_a_large_table_whose_key_and_serials_were_all_rewritten(self):
        before = streets(20_000).assign(limit=lambda t: shuffled(t).speed)
        before["length"] = jitter(before.width, 1, 9)
        after = before.assign(block="k" + before.block, OBJECTID=before.OBJECTID.to_numpy()[::-1])
        after = after.rename(columns={"speed": "a", "limit": "b"})
        assert renames(diff(before, after)) == {"speed": "a", "limit": "b"}

    @pytest.mark.parametrize(
        ("old", "new", "values"),
        [
            ("share", "part", BASE.share.round(1)),
            ("block", "code", BASE.block.str.upper()),
            ("traffic", "volume", jitter(BASE.traffic, 0.97, 1.03)),
            ("traffic", "TRAFFIC", jitter(BASE.traffic, 0.8, 1.5)),
            ("traffic", "daily_traffic", jitter(BASE.traffic, 0.9, 1.3)),
            ("width", "size", BASE.width.map("{:03}".format)),
        ],
    )
    def test_when_the_values_were_rewritten_or_revised_too(self, old, new, values):
        assert renames(diff(BASE, BASE.drop(columns=old).assign(**{new: values}))) == {old: new}

    def test_with_its_unit_changed(self):
        found = diff(BASE, BASE.drop(columns="speed").assign(kmh=(BASE.speed * 1.609344).round()))
        assert (renames(found), shifts(found)) == ({"speed": "kmh"}, {"kmh": "unit"})

    def test_beside_its_own_copy_a_row_later(self):
        before = BASE[["traffic", "surface", "width"]].sort_values("surface")[:240]
        after = before.rename(columns={"traffic": "cars"}).assign(last=np.roll(before.traffic, 1))
        assert renames(diff(before, after)) == {"traffic": "cars"}

    def test_by_a_like_name_in_a_series_that_left_its_old_range(self):
        series = pd.DataFrame({"year": range(1960, 2020), "price": np.linspace(50, 90, 60)})
        found = diff(series[:30], series[30:].rename(columns={"price": "Price"}))
        assert renames(found) == {"price": "Price"}

    @pytest.mark.parametrize("layout", ["%d/%m/%Y", "%d %b %Y"])
    @pytest.mark.parametrize("rest", [BASE, WEATHER])
    def test_with_its_date_layout_changed(self, rest, layout):
        days = pd.date_range("2020-01-01", periods=len(rest))
        found = diff(rest.assign(day=days), rest.assign(when=days.strftime(layout)))
        assert renames(found) == {"day": "when"}
        assert [change.column for change in found.type_changed] == ["when"]

    def test_among_new_rows_by_its_labels(self):
        after = streets(seed=1).rename(columns={"surface": "paving"})
        assert renames(diff(BASE, after)) == {"surface": "paving"}

    def test_each_of_a_thousand_columns(self):
        ratings = np.random.default_rng(0).integers(1, 6, (40, 1000))
        before = pd.DataFrame(ratings).add_prefix("q").reset_index()
        after = before.rename(columns=lambda name: name.replace("q", "answer ")).iloc[:, ::-1]
        assert renames(diff(before, after)) == {f"q{n}": f"answer {n}" for n in range(1000)}


class TestNotClaimed:
    @pytest.mark.parametrize(
        ("name", "values"),
        [
            ("Width", shuffled(BASE).width),
            ("depth", shuffled(BASE).width),
            ("Width", BASE.block.str[:5]),
            ("total", BASE.width + BASE.traffic),
            ("total_width", jitter(BASE.width, 1.5, 2.5)),
        ],
    )
    def test_a_like_name_or_a_like_range_with_other_values(self, name, values):
        found = diff(BASE, BASE.drop(columns="width").assign(**{name: values}))
        assert (renames(found), found.removed, found.added) == ({}, ("width",), (name,))

    def test_two_flat_series_that_stand_in_one_ratio(self):
        level = 1000 + BASE.share
        assert not renames(diff(BASE.assign(a=level), BASE.assign(b=100 * shuffled(level))))

    def test_next_years_figure(self):
        rest = BASE.drop(columns="traffic")
        after = rest.assign(cars_2021=jitter(BASE.traffic, 0.99, 1.02))
        assert renames(diff(rest.assign(cars_2020=BASE.traffic), after)) == {}

    def test_two_names_that_coincide_on_a_few_rows(self):
        names = BASE.block.where(BASE.index < 30, "name " + BASE.block)
        assert renames(diff(BASE[["block", "surface"]], BASE[["surface"]].assign(name=names))) == {}


class TestSufficiency:
    def test_a_two_valued_column_is_never_a_candidate(self):  # SC-004
        assert renames(diff(trips(sexo=["F", "M"] * 35), trips(Sexo=["F", "M"] * 35))) == {}

    @pytest.mark.parametrize("values", [["F", "M"] * 35, ["a", "b", "c"] + [None] * 67])
    def test_an_excluded_column_still_shows_as_removed(self, values):  # FR-006
        found = diff(trips(old=values), trips(new=values))
        assert (found.removed, found.added) == (("old",), ("new",))
        assert found.unidentifiable == ("old", "new")


class TestUniqueness:
    @pytest.mark.parametrize("seeds", [(1, 1), (1, 2), (2, 3)])
    def test_a_column_split_in_two_is_one_ambiguity_and_no_rename(self, seeds):  # SC-003
        after = trips(provincia_origen=provinces(seeds[0]), provincia_destino=provinces(seeds[1]))
        found = diff(trips(provincia=provinces(1)), after)
        assert renames(found) == {}
        assert found.ambiguous_renames == (
            Ambiguity("provincia", ("provincia_origen", "provincia_destino")),
        )

    def test_a_match_must_be_unique_in_both_directions(self):  # FR-007
        one, two = trips(a=provinces(1)), trips(b=provinces(1), c=provinces(1))
        assert renames(diff(one, two)) == renames(diff(two, one)) == {}

    def test_an_ambiguous_match_is_reported_not_dropped(self):  # FR-008
        found = diff(trips(b=provinces(1), c=provinces(1)), trips(a=provinces(1)))
        assert found.ambiguous_renames == (Ambiguity("b", ("a",)), Ambiguity("c", ("a",)))
        assert found.removed == ("b", "c")

    def test_between_exact_copies_a_name_only_hints(self):  # FR-007
        before = trips(from_place=provinces(1), to_place=provinces(1))
        found = diff(before, trips(FromPlace=provinces(1), ToPlace=provinces(1)))
        assert (renames(found), len(found.ambiguous_renames)) == ({}, 2)
        assert hints(found) == {"from_place": "FromPlace", "to_place": "ToPlace"}

    def test_copies_with_names_that_say_nothing_get_no_hint(self):
        assert hints(diff(trips(a=provinces(1)), trips(b=provinces(1), c=provinces(1)))) == {}


class TestHints:
    @pytest.mark.parametrize(
        "values", [["F", "M"] * 35, ["a", "b", "c"] + [None] * 67, ["AR"] * 70, [None] * 70]
    )
    @pytest.mark.parametrize("name", ["Kind", "sort"])
    def test_a_column_that_g5_keeps_out_is_hinted_and_stays_removed_and_added(self, values, name):
        found = classify_change(snapshot(trips(kind=values)), snapshot(trips(**{name: values})))
        assert found.change_classes == ("rename", "removal", "additive")
        assert (found.diff.removed, found.diff.added) == (("kind",), (name,))
        (hint,) = found.as_json()["diff"]["rename_hints"]
        assert (hint["from"], hint["to"]) == ("kind", name) and "same place" in hint["why"]

    def test_a_column_of_new_values_by_its_name_and_place(self):
        found = diff(BASE, streets(seed=1).rename(columns={"block": "BLOCK"}))
        assert (renames(found), hints(found)) == ({}, {"block": "BLOCK"})

    def test_hinted_columns_do_not_count_toward_a_reshape(self):
        before, after = trips(a=["y"] * 70, b=[0] * 70), trips(c=["y"] * 70, d=[0] * 70)
        assert classify_change(snapshot(before), snapshot(after)).change_class == "rename"

    @pytest.mark.parametrize("values", [BASE.block.str[:5], shuffled(BASE).traffic, "yes", None])
    def test_not_another_column_that_only_took_its_place(self, values):
        assert hints(diff(BASE, BASE.drop(columns="traffic").assign(owner=values))) == {}

    @pytest.mark.parametrize("later", [jitter(BASE.traffic, 0.99, 1.02), None])
    def test_nor_next_years_figure(self, later):
        rest = BASE.drop(columns="traffic")
        assert hints(diff(rest.assign(cars_2020=BASE.traffic), rest.assign(cars_2021=later))) == {}
