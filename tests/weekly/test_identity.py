"""Resources that come, go, and come back under another name."""

import shutil
from datetime import timedelta
from pathlib import Path

import pytest

from drift.store import notices
from drift.weekly import moved_resources
from tests.weekly.weeks import cleared, csv, found, noticed, prices, put, watch, zipped


@pytest.fixture
def exports(week):
    watch({"id": "out", "path": "out/*.csv"})
    put("out/jan.csv", prices(1))
    put("out/feb.csv", prices(2))
    week()
    return Path("out")


def test_a_vanished_resource_is_reported_and_compared_when_it_returns(either_store, exports, week):
    (exports / "jan.csv").unlink()
    assert noticed(week()) == noticed(week()) == {"out/jan.csv": "vanished"}
    put(exports / "jan.csv", prices(1))
    assert noticed(week()) == {}
    (exports / "jan.csv").unlink()
    assert noticed(week()) == {"out/jan.csv": "vanished"}
    put(exports / "jan.csv", prices(1).drop(columns="fuel"))
    assert found(week()) == [("out/jan.csv", "removal")]


def test_a_resource_long_gone_is_no_longer_news_and_keeps_no_bytes(exports, week, monkeypatch):
    (exports / "jan.csv").unlink()
    week()
    assert len(list(Path("data/drift/kept/watched").iterdir())) == 2
    monkeypatch.setattr(notices, "RETENTION", timedelta(days=-1))
    assert noticed(week()) == {}
    assert len(list(Path("data/drift/kept/watched").iterdir())) == 1


@pytest.mark.parametrize("entries", [[], [{"id": "out", "path": "out/f*.csv"}]])
def test_a_resource_taken_off_the_list_has_not_vanished(entries, exports, week):
    watch(*entries)
    assert noticed(week())["out/jan.csv"] == "unwatched"


def test_nothing_has_gone_while_its_entry_has_a_mistake(exports, week):
    watch({"id": "out", "pth": "out/*.csv"})
    assert noticed(week()) == {}


def test_nothing_has_vanished_from_a_folder_or_archive_out_of_reach(exports, publisher, week):
    url = publisher.serve("/all.zip", zipped({"a.csv": prices(3), "b.csv": prices(4)}))
    watch({"id": "out", "path": "out/*.csv"}, {"id": "all", "url": url})
    week()
    exports.rename("unmounted")
    publisher.serve("/all.zip", status=404)
    assert noticed(week()) == {"all": "unreachable", "out": "unreachable"}
    publisher.serve("/all.zip", zipped({"a.csv": prices(3)}))
    assert noticed(week()) == {"all/b.csv": "vanished", "out": "unreachable"}


def test_a_rekeyed_resource_continues_its_history(either_store, exports, week):
    (exports / "jan.csv").unlink()
    put(exports / "2026-01.csv", prices(1, rows=63).rename(columns={"price": "cost"}))
    report = week()
    assert noticed(report) == {"out/2026-01.csv": "rekeyed"}
    assert "out/jan.csv" in report["notices"][0]["detail"]
    assert found(report) == [("out/2026-01.csv", "rename")]

    put(exports / "copy.csv", prices(1))
    assert "out/copy.csv" not in noticed(week())


@pytest.mark.parametrize("rows", [60, 3000])
@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda t: t.assign(open="yes"), "additive"),
        (lambda t: t.drop(columns="litres"), "removal"),
        (lambda t: t.assign(open="yes").rename(columns={"price": "cost"}), "rename"),
    ],
)
def test_so_does_one_that_gained_or_lost_a_column_as_it_moved(change, said, rows, week):
    watch({"id": "out", "path": "*.csv"})
    put("jan.csv", prices(1, rows))
    put("feb.csv", prices(2, rows))
    week()
    for month in ("jan", "feb"):
        Path(f"{month}.csv").unlink()
    put("01.csv", change(prices(1, rows + 3)))
    put("03.csv", change(prices(3, rows)))
    report = week()
    assert noticed(report) == {"out/01.csv": "rekeyed", "out/feb.csv": "vanished"}
    assert found(report) == [("out/01.csv", said), ("out/feb.csv", "unavailable")]


@pytest.mark.parametrize(("status", "kind"), [(404, "rekeyed"), (503, None)])
def test_a_url_is_rekeyed_once_it_is_gone_and_not_while_it_is_down(status, kind, publisher, week):
    old = {"id": "old", "url": publisher.serve("/old", csv(prices()))}
    watch(old)
    week()
    publisher.serve("/old", status=status)
    watch(old, {"id": "new", "url": publisher.serve("/new", csv(prices()))})
    assert noticed(week()).get("new") == kind


def test_a_file_of_the_same_shape_with_other_rows_is_another_resource(exports, week):
    (exports / "jan.csv").unlink()
    put(exports / "mar.csv", prices(3))
    report = week()
    assert (noticed(report), report["summary"]["evaluated"]) == ({"out/jan.csv": "vanished"}, 0)


@pytest.mark.parametrize(("gone", "new"), [("ab", "c"), ("a", "bc")])
def test_of_several_matches_none_is_taken(gone, new, week):
    watch({"id": "out", "path": "*.csv"})
    for name in gone:
        put(f"{name}.csv", prices())
    week()
    for name in gone:
        Path(f"{name}.csv").unlink()
    for name in new:
        put(f"{name}.csv", prices().rename(columns={"price": "cost"}))
    report = week()
    kinds = dict.fromkeys(gone, "vanished") | dict.fromkeys(new, "ambiguous")
    assert noticed(report) == {f"out/{name}.csv": kind for name, kind in kinds.items()}
    assert found(report) == [(f"out/{name}.csv", "unavailable") for name in gone]


def test_rekeying_does_not_compare_every_pair(week, monkeypatch):
    watch({"id": "out", "path": "*.csv"})
    for n in range(20):
        put(f"old{n}.csv", prices(n).iloc[3:].merge(prices().head(3), how="outer"))
    week()
    compared, compare = [], moved_resources.have_same_rows
    monkeypatch.setattr(
        moved_resources, "have_same_rows", lambda *two: compared.append(1) or compare(*two)
    )
    for n in range(20):
        Path(f"old{n}.csv").rename(f"new{n}.csv")
    assert list(noticed(week()).values()) == ["rekeyed"] * 20
    assert len(compared) <= 20 * 8


def test_an_id_pointed_at_another_table_is_unchecked_but_a_moved_table_is_not(week):
    tables = [prices(), prices(1).drop(columns="fuel"), prices(2).add_prefix("other_")]
    for n, frame in enumerate(tables):
        put(f"{n}.csv", frame)
        watch({"id": "a", "path": f"{n}.csv"})
        report = week()
    assert (cleared(report), found(report)) == ({}, [("a", "removal"), ("a", "unchecked")])


def refreshed(seed):
    """The same columns, and no row of any other."""
    return prices(seed).assign(station=lambda table: table.station + f" of {seed}")


def moved(week, old, new):
    """Which of the new files continues which of the old, and the last report."""
    watch({"id": "out", "path": "out/**/*.csv"})
    for files in (old, new):
        shutil.rmtree("out", ignore_errors=True)
        for name, table in files.items():
            put(f"out/{name}.csv", table)
        report = week()
    followed = (each for each in report["notices"] if each["kind"] == "rekeyed")
    pairs = {
        (each["resource"][4:-4], name)
        for each in followed
        for name in old
        if f"out/{name}.csv" in each["detail"]
    }
    return dict(pairs), report


def test_files_that_are_reorganised_and_refreshed_are_followed_by_name(week):
    names = {f"by-fuel/{town}": f"{town}_prices" for town in ("arles", "brest", "caen", "dax")}
    names = {old.title() + "Prices": f"new/{new}" for old, new in names.items()}
    names |= {"evry": "towns/evry/data", "foix_v1": "foix_v2", "gap": "2026-gap"}
    names |= {f"{year}/totals": f"archive/{year}/totals" for year in range(2000, 2012)}
    old = {name: refreshed(n) for n, name in enumerate(names)}
    new = {name: refreshed(n) for n, name in enumerate(names.values(), 100)}
    new["foix_v2"] = new["foix_v2"].drop(columns="fuel")
    new["2026-gap"] = new["2026-gap"].rename(columns=str.upper)
    followed, report = moved(week, old, new)
    assert followed == {new: old for old, new in names.items()}
    assert {"out/foix_v2.csv", "out/2026-gap.csv"} <= {name for name, _ in found(report)}


@pytest.mark.parametrize(
    ("name", "rows", "added", "dropped"),
    [("moved6", 60, 3, "fuel"), ("t6", 60, 0, "price"), ("moved6", 3000, 0, "station")],
)
def test_a_table_that_lost_a_column_is_followed_to_a_name_with_another_number(
    name, rows, added, dropped, week
):
    new = prices(1, rows + added).drop(columns=dropped)
    followed, report = moved(week, {"t0": prices(1, rows), "t1": prices(2, rows)}, {name: new})
    assert followed == {name: "t0"}
    assert dict(found(report)) == {f"out/{name}.csv": "removal", "out/t1.csv": "unavailable"}


def test_a_table_is_followed_though_each_row_has_a_new_date_and_it_has_a_new_name(week):
    table = prices(rows=500)
    old, new = {"a": table.assign(seen="2026-01-05")}, {"b": table.assign(seen="2026-01-12")}
    assert moved(week, old, new)[0] == {"b": "a"}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"a/prices": refreshed(1), "b/prices": refreshed(2)}, {"c/prices": refreshed(3)}),
        ({"a/prices": refreshed(1)}, {"b/prices": refreshed(2), "c/prices": refreshed(3)}),
        ({"sales_north": refreshed(1)}, {"sales_south": refreshed(2)}),
        ({"may": prices().assign(n=1)}, {"june": prices().assign(n=2)}),
        ({"a/list": prices()}, {"b/list": prices()[["litres"]].add(0.5).add_prefix("other_")}),
    ],
)
def test_a_name_or_columns_alone_are_no_match(old, new, week):
    assert moved(week, old, new)[0] == {}
