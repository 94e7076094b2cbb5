"""The reasons to hold a package: every kind of damage gives one, and an ordinary refresh none."""

import datetime
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import shapely

from data_package.dataset import Dataset
from data_package.hold_rules import signs_of_damage
from data_package.row_diff import row_diffs_between
from descriptions.model import Description
from table_io.table import Table


def trees(rows=1000, seed=0, first=0):
    random, row = np.random.default_rng(seed), np.arange(rows)
    return pd.DataFrame(
        {
            "tag": [f"T{n + first:05}" for n in row],
            "ward": row % 16,
            "species": np.where(row % 97 == 5, "elm", random.choice(["oak", "lime", "ash"], rows)),
            "height": random.lognormal(2, 0.5, rows).round(2),
            "girth": random.lognormal(4, 0.5, rows).round(1),
            "visits": random.poisson(3, rows),
            "protected": row % 11 == 0,
            "plaque": np.where(row % 83 == 1, "bronze", None),
            "planted": pd.Timestamp("2021-01-01")
            + pd.to_timedelta(random.integers(0, 1500, rows), "D"),
            "surveyed": datetime.date(2026, 8, 5),
            "x": random.uniform(4.3, 4.5, rows),
            "y": random.uniform(50.8, 50.9, rows),
        }
    )


def package(frame, key=("tag",), crs="EPSG:4326"):
    data = pa.Table.from_pandas(frame.drop(columns=["x", "y"]), preserve_index=False)
    points = shapely.to_wkb(shapely.points(frame.x, frame.y))
    table = Table.of(data.append_column("shape", pa.array(points, pa.binary())), {"shape": crs})
    description = Description(
        dataset="trees",
        key=key,
        geometry={"column": "shape", "type": "Point", "crs": crs},
        columns=[{"name": name, "type": table.type_of(name)} for name in data.column_names],
    )
    return {"trees": Dataset.of(description, table)}


def damage_between(before, after):
    return tuple(sign.detail for sign in signs_of_damage(row_diffs_between(before, after)))


def reasons(before, after, **how):
    return damage_between(package(before, **how), package(after, **how))


def refreshed(frame, seed=1):
    """Three rows in a hundred gone, as many changed and as many new, on a later day."""
    other = trees(len(frame), seed)
    luck = np.random.default_rng(seed).random(len(frame))
    rows = [frame[luck > 0.06], other[luck < 0.03], trees(len(frame) // 33, seed, first=90_000)]
    return pd.concat(rows, ignore_index=True).assign(surveyed=datetime.date(2026, 9, 5))


def noise(frame, low, high):
    return np.random.default_rng(3).uniform(low, high, len(frame))


def third(frame):
    return np.arange(len(frame)) % 3 == 0


BASE = trees()
DAMAGES = {
    "rows lost": (lambda t: t[:100], "1,000 rows became 100"),
    "a fifth of the rows lost": (lambda t: t[:800], "1,000 rows became 800"),
    "no rows": (lambda t: t[:0], "1,000 rows became 0"),
    "a partition lost": (lambda t: t[t.ward != 7], "ward: 7 had 63 rows, now none"),
    "a month lost": (lambda t: t[t.planted.dt.strftime("%Y%m") != "202306"], "planted: 2023-06"),
    "nulls": (lambda t: t.assign(height=t.height.mask(third(t))), "height: 334 rows have no value"),
    "zeros": (lambda t: t.assign(girth=t.girth.mask(third(t), 0)), "girth: 334 rows took one"),
    "one label": (lambda t: t.assign(species="oak"), "species: 1,000 rows hold 'oak'"),
    "a flag cleared": (lambda t: t.assign(protected=False), "protected: 1,000 rows hold 'false'"),
    "a rare label": (lambda t: t.replace("elm", "ash"), "species: 'elm' had 11 rows, now none"),
    "a sparse field": (lambda t: t.assign(plaque=None), "plaque: 1,000 rows have no value"),
    "a unit": (lambda t: t.assign(height=t.height * 0.3048), "by one factor, 0.3048"),
    "a unit on some rows": (
        lambda t: t.assign(height=t.height.mask(third(t), t.height * 100)),
        "height: 334 rows were multiplied by one factor, 100",
    ),
    "a level": (lambda t: t.assign(height=t.height * noise(t, 1.6, 2.6)), "became far larger"),
    "an offset": (lambda t: t.assign(height=t.height + 5), "the same formula: plus 5"),
    "a sign": (lambda t: t.assign(girth=-t.girth), "girth: 1,000 rows changed their sign"),
    "swapped": (lambda t: t.assign(height=t.girth, girth=t.height), "traded values with 'girth'"),
    "shuffled": (lambda t: t.assign(height=np.roll(t.height, 1)), "the same values as before"),
    "one date": (lambda t: t.assign(planted=pd.Timestamp("1970-01-01")), "hold 1970-01-01"),
    "a day late": (lambda t: t.assign(planted=t.planted + pd.Timedelta(days=1)), ": 1 day later"),
    "years late": (lambda t: t.assign(planted=t.planted + pd.Timedelta(days=3653)), "planted: "),
    "axes swapped": (lambda t: t.assign(x=t.y, y=t.x), "shape: 1,000 rows have shapes that moved"),
    "100 m north": (lambda t: t.assign(y=t.y + 0.001), "shape: 1,000 rows have shapes that moved"),
    "some at 0 0": (lambda t: t.assign(x=t.x * ~third(t), y=t.y * ~third(t)), "shape: "),
}  # fmt: skip


class TestHeld:
    @pytest.mark.parametrize("key", [("tag",), ()])
    @pytest.mark.parametrize("kind", DAMAGES)
    def test_each_damage_is_named_with_or_without_a_key(self, kind, key):
        damage, words = DAMAGES[kind]
        found = reasons(BASE, damage(BASE), key=key)
        assert found[0].startswith("trees: ") and words in found[0]

    @pytest.mark.parametrize("kind", DAMAGES)
    def test_and_within_a_refresh(self, kind):
        assert reasons(BASE, DAMAGES[kind][0](refreshed(BASE)))

    @pytest.mark.parametrize("rows", [1000, 30_000])
    @pytest.mark.parametrize("name", ["plaque", "protected", "damage"])
    def test_a_flag_or_sparse_column_shuffled(self, name, rows):
        before = trees(rows).assign(damage=lambda t: t.girth.where(t.index % 199 == 0, 0))
        after = before.assign(**{name: np.random.default_rng(1).permutation(before[name])})
        (reason,) = reasons(before, after)
        assert re.fullmatch(
            f"trees: {name}: [0-9,]+ rows hold the same values as before, .*", reason
        )

    def test_rows_duplicated(self):
        assert reasons(BASE, pd.concat([BASE, BASE[:200]]), key=()) == (
            "trees: 200 rows repeat another row",
        )

    def test_rows_duplicated_under_new_keys(self):
        twice = pd.concat([BASE, BASE.assign(tag=BASE.tag + "b")])
        assert "repeat another row" in reasons(BASE, twice)[0]

    def test_rows_lost_behind_as_many_new_ones(self):
        (reason,) = reasons(BASE, pd.concat([BASE[:400], trees(600, 1, first=5000)]))
        assert reason.startswith("trees: 600 of its 1,000 rows are gone, going by tag")

    def test_a_partition_lost_as_another_comes(self):
        after = pd.concat([BASE[BASE.ward != 7], trees(60, 1, first=5000).assign(ward=16)])
        assert reasons(BASE, after) == ("trees: ward: 7 had 63 rows, now none",)

    @pytest.mark.parametrize(("before", "after"), [(1, 0), (3, 1), (8, 4), (20, 15)])
    def test_a_tiny_table_that_collapsed(self, before, after):
        assert f"became {after}" in reasons(BASE[:before], BASE[:after])[0]


class TestPassed:
    @pytest.mark.parametrize("rows", [8, 34, 200, 5000])
    @pytest.mark.parametrize("seed", range(1, 6))
    def test_an_ordinary_refresh(self, rows, seed):
        assert reasons(trees(rows), refreshed(trees(rows), seed)) == ()

    @pytest.mark.parametrize(
        "after",
        [
            pytest.param(pd.concat([BASE, trees(9000, 1, first=1000)]), id="growth"),
            pytest.param(
                pd.concat([BASE, trees(1500, 1, first=1000).assign(ward=16)]), id="a partition"
            ),
            pytest.param(BASE[BASE.planted >= "2021-03"], id="the earliest months left"),
            pytest.param(BASE.assign(age=5), id="a new column"),
            pytest.param(BASE.drop(columns="girth"), id="a column left out"),
            pytest.param(BASE.assign(visits=BASE.visits.astype(str)), id="a new type"),
            pytest.param(BASE.assign(height=0.9 * BASE.height + 0.02 * BASE.girth), id="weights"),
            pytest.param(BASE.assign(x=BASE.x.round(5), y=BASE.y + 1e-5), id="surveyed again"),
            pytest.param(BASE.assign(plaque="steel"), id="a sparse field filled in"),
            pytest.param(BASE.assign(protected=BASE.index % 9 == 1), id="a flag that turns over"),
        ],
    )
    def test_what_was_meant(self, after):
        assert reasons(BASE, after) == ()

    def test_growth_of_a_table_whose_rows_differ_in_little_but_their_key(self):
        plain = trees(400)[["tag", "ward", "species", "visits"]].assign(x=4.0, y=50.0)
        assert reasons(plain[:60], plain) == ()

    def test_a_new_crs_or_dataset(self):
        projected = package(BASE.assign(x=BASE.x * 1e5, y=BASE.y * 1e5), crs="EPSG:3857")
        assert damage_between(package(BASE), projected) == damage_between({}, projected) == ()
