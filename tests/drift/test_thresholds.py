"""Gross damage to a table that kept its columns: alone, against its past, and in a series."""

import numpy as np
import pandas as pd
import pytest
import shapely
from msgspec.structs import replace

from drift.cascade import classify_change
from drift.diff import diff_snapshots
from drift.diff_text import classed_lines
from drift.gates import DriftContext
from drift.snapshot import Counts
from drift.thresholds import Thresholds
from tests.drift.tables import diff, jitter, renames, shifts, shuffled, snapshot, streets

BASE = streets()
ROW = np.arange(len(BASE))
SERIES = Thresholds(series=True)


def verdict(after, before=BASE, **context):
    return classify_change(snapshot(before), snapshot(after), DriftContext(**context))


class TestVolume:
    @pytest.mark.parametrize(
        ("after", "kind"),
        [
            (BASE[:280], "lost"),
            (streets(150, seed=1), "lost"),
            (pd.concat([BASE, BASE]), "duplicated"),
            (pd.concat([BASE, BASE]).assign(OBJECTID=range(1200)), "duplicated"),
            (pd.concat([BASE[:100]] * 6), "duplicated"),
            (BASE[:0], "lost"),
        ],
    )
    def test_rows_lost_or_duplicated_are_volume_alone_and_damage(self, after, kind):
        found = verdict(after)
        assert (found.change_classes, found.diff.volume.kind) == (("volume",), kind)
        assert found.shows_damage and f"600 rows became {len(after):,}" in found.reason

    def test_a_shorter_file_of_new_rows_is_none(self):
        assert diff(BASE, streets(280, seed=1)).is_empty

    def test_nor_is_growth_of_a_table_whose_rows_are_often_alike(self):
        few = ["surface", "speed", "width"]
        assert diff(BASE[few], streets(6000)[few]).is_empty

    def test_a_read_that_was_cut_says_nothing_of_the_rows(self):
        assert diff_snapshots(snapshot(BASE), snapshot(BASE[:50], is_truncated=True)).is_empty

    @pytest.mark.parametrize(
        ("after", "changed"), [(pd.concat([BASE] * 2), True), (BASE[1:], False)]
    )
    def test_against_a_snapshot_that_did_not_count_its_distinct_rows(self, after, changed):
        early = replace(snapshot(BASE), distinct_rows=())
        assert bool(diff_snapshots(early, snapshot(after)).volume) == changed

    def test_each_line_has_its_class(self):
        lines = classed_lines(diff(BASE, BASE[:100].assign(note="x")))
        assert lines == [("additive", "added 'note'"), ("volume", "600 rows became 100")]


class TestColumns:
    @pytest.mark.parametrize(
        ("values", "kind", "words"),
        [
            (BASE.width.where(ROW % 5 == 0), "emptied", "600 of 600 rows held a value, now 120"),
            (-999, "flooded", "-999 was 0% of its values, now 100%"),
            (BASE.width.where(ROW % 3 == 0, 0), "flooded", "0 was 0% of its values, now 67%"),
            (-jitter(BASE.width, 0.9, 1.1), "sign", " became -"),
            (jitter(BASE.width, 3, 8), "level", "times larger: "),
            (jitter(BASE.width, 0.1, 0.3), "level", "times smaller: "),
            (BASE.width + 273.15, "level", "all moved by 273.15"),
            (shuffled(BASE).width, "shuffled", "on other rows"),
        ],
    )
    def test_damage_is_a_value_shift_in_plain_words(self, values, kind, words):
        found = verdict(BASE.assign(width=values))
        assert shifts(found.diff) == {"width": kind} and words in found.reason
        assert found.shows_damage == (kind in ("emptied", "flooded"))

    def test_figures_that_jump_together_while_others_move_are_the_worlds_doing(self):
        grown = BASE.assign(width=jitter(BASE.width, 3, 8), traffic=jitter(BASE.traffic, 3, 8))
        assert set(shifts(diff(BASE, grown, key=["OBJECTID"]))) == {"width", "traffic"}
        assert diff(BASE, grown.assign(share=jitter(BASE.share, 1, 1.3))).is_empty

    @pytest.mark.parametrize(
        "convert",
        [
            lambda column: jitter(column, 0.9, 1.1) * 3.28084,
            lambda column: jitter(column, 0.4, 2.5) * 1000,
            lambda column: column + 27_315.5,
        ],
    )
    def test_two_columns_converted_at_once_while_others_move(self, convert):
        after = BASE.assign(width=convert(BASE.width), traffic=convert(BASE.traffic))
        after = after.assign(share=jitter(BASE.share, 1, 1.3))
        assert set(shifts(diff(BASE, after))) == {"width", "traffic"}

    @pytest.mark.parametrize(("back", "cleared"), [(BASE, True), (BASE.assign(width=-999), False)])
    def test_g7_clears_a_removal_only_if_the_values_return_too(self, back, cleared):
        found = verdict(BASE.drop(columns="width"), next_capture=snapshot(back))
        assert (found.exonerated_by == "G7_persistence") == cleared


class TestGeometry:
    X, Y = np.random.default_rng(0).uniform([[4.3], [50.8]], [[4.5], [50.9]], (2, len(BASE)))

    def shapes(self, x, y, table=BASE):
        outlines = shapely.buffer(shapely.points(x, y), 0.0005, quad_segs=32)
        return snapshot(table.assign(shape=shapely.to_wkb(outlines)), geometry={"shape": None})

    @pytest.mark.parametrize(("x", "y"), [(Y, X), (X, Y + 0.002), (-X, Y), (0 * X, 0 * Y)])
    def test_shapes_that_moved(self, x, y):
        assert shifts(diff_snapshots(self.shapes(self.X, self.Y), self.shapes(x, y))) == {
            "shape": "moved"
        }

    @pytest.mark.parametrize(("x", "y", "moved"), [(Y, X, True), (X[::-1], Y, False)])
    def test_new_rows_moved_only_if_they_lie_elsewhere(self, x, y, moved):
        found = diff_snapshots(self.shapes(self.X, self.Y), self.shapes(x, y, streets(seed=1)))
        assert found.is_empty != moved

    def test_not_a_new_survey_or_a_few_corrections(self):
        after = self.shapes(self.X + 2e-5, self.Y + 0.01 * (ROW % 10 == 0))
        assert diff_snapshots(self.shapes(self.X, self.Y), after).is_empty

    def test_nor_anything_against_a_snapshot_that_kept_no_places(self):
        now = self.shapes(self.X, self.Y)
        early = replace(now, columns=tuple(replace(c, packed_places=b"") for c in now.columns))
        assert diff_snapshots(early, self.shapes(self.X + 2e-5, self.Y)).is_empty


class TestPast:
    @pytest.mark.parametrize(
        ("past", "rows", "alarm"),
        [
            ([600, 150, 700, 130, 600], 140, False),
            ([600, 150, 700, 130, 600], 20, True),
            ([600, 150, 700, 130, 600], 0, True),
            ([590, 595, 600], 400, True),
            ([595, 600], 400, False),
            ([50, 200, 600], 140, True),
            ([600, 600, 0, 600], 140, True),
            ([600, 600, 100, 600, 600, 600], 140, True),
        ],
    )
    def test_rows_are_judged_against_their_habits(self, past, rows, alarm):
        counts = tuple(Counts(n, dict.fromkeys(BASE.columns, n)) for n in past)
        assert bool(verdict(BASE[:rows], past=counts).diff.volume) == alarm

    @pytest.mark.parametrize(
        ("past", "alarm"), [([600, 90, 600, 110, 600], False), ([600] * 5, True)]
    )
    def test_and_so_are_nulls(self, past, alarm):
        counts = tuple(Counts(600, {"width": filled}) for filled in past)
        after = BASE.assign(width=BASE.width.where(ROW < 100))
        assert verdict(after, past=counts).is_actionable == alarm


class TestSeries:
    @pytest.mark.parametrize("seed", range(1, 6))
    def test_new_rows_alone_are_no_change(self, seed):
        before = BASE.assign(month=1 + (ROW > 200), kind="x" + BASE.block.str[0])
        after = streets(400, seed).assign(month=2, kind=lambda t: "x" + t.block.str[0])
        assert diff(before, after.assign(traffic=1.2 * after.traffic), SERIES).is_empty

    def test_a_rename_a_removal_and_a_conversion_in_the_next_part(self):
        after = streets(seed=1).rename(columns={"surface": "paving"}).drop(columns="share")
        found = diff(BASE, after.assign(width=(after.width * 1.609344).round(2)), SERIES)
        assert (renames(found), found.removed) == ({"surface": "paving"}, ("share",))
        assert [(shift.column, shift.factor) for shift in found.value_shifts] == [
            ("width", 1.609344)
        ]
