"""Local files, patterns and archives."""

import shutil
import struct
from pathlib import Path

import geopandas as gpd
import pandas as pd
import pytest

from drift.watch import resource
from table_io.readers import archives
from tests.weekly.weeks import found, noticed, prices, put, watch, zipped


def located(frame):
    points = gpd.points_from_xy(frame.index / 100, frame.index / 100)
    return gpd.GeoDataFrame(frame, geometry=points, crs=4326)


WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "geojson": lambda frame, path: located(frame).to_file(path),
    "gpkg": lambda frame, path: located(frame).to_file(path),
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_a_rename_is_found_in_each_format_both_loose_and_archived(suffix, week):
    path = Path(f"prices.{suffix}")
    watch({"id": "loose", "path": str(path)}, {"id": "packed", "path": "all.zip"})
    for frame in (prices(), prices().rename(columns={"price": "cost"})):
        WRITERS[suffix](frame, path)
        Path("all.zip").write_bytes(zipped({f"in/{path}": path.read_bytes(), "README.txt": "Hi"}))
        report = week()
    assert not report["notices"]
    assert found(report) == [("loose", "rename"), (f"packed/in/{path}", "rename")]


def test_each_match_of_a_pattern_is_a_resource_and_paths_start_at_the_list(week, monkeypatch):
    watch({"id": "exports", "path": "out/**/*.csv"})
    Path("lists").mkdir()
    monkeypatch.setenv("RIDESCORE_WATCH", shutil.move("watch.yaml", "lists"))
    for name in ("jan.csv", "old/[feb].csv", ".hidden.csv", "~$lock.csv", "other.txt"):
        put(f"lists/out/{name}", prices())
    assert week()["captured"] == {"profiled": 2}
    put("lists/out/old/[feb].csv", prices().drop(columns="fuel"))
    assert found(week()) == [("exports/old/[feb].csv", "removal")]


def test_the_files_of_an_archive_are_never_compared_with_each_other(week):
    watch({"id": "all", "path": "all.zip"})
    one, other = prices(), prices(1).add_prefix("other_")
    Path("all.zip").write_bytes(zipped({"a.csv": one, "b.csv": other, "__MACOSX/._a.csv": "\0"}))
    assert week()["summary"]["evaluated"] == 0
    Path("all.zip").write_bytes(zipped({"b.csv": other, "a.csv": prices(rows=70)}))
    summary = week()["summary"]
    assert summary["evaluated"] == summary["by_verdict"]["no_change"] == 1
    assert summary["not_evaluated_by_gate"]["G0_identity"] == 0
    assert summary["not_evaluated_by_gate"]["G2_sibling"] == 0


def test_a_members_name_never_becomes_a_path(week, tmp_path):
    watch({"id": "all", "path": "all.zip"})
    names = ["../../../up.csv", f"{tmp_path}/absolute.csv", "a\x1b[2J.csv"]
    Path("all.zip").write_bytes(zipped(dict.fromkeys(names, prices())))
    assert week()["captured"] == {"profiled": 3}
    assert not list(tmp_path.rglob("*.csv"))


@pytest.mark.parametrize(
    ("module", "limit", "figure"), [(resource, "MAX_BYTES", 5000), (archives, "MAX_MEMBERS", 3)]
)
def test_an_archive_past_a_limit_is_refused_whole(module, limit, figure, week, monkeypatch):
    monkeypatch.setattr(module, limit, figure)
    watch({"id": "all", "path": "all.zip"})
    Path("all.zip").write_bytes(zipped({f"{n}.csv": "a,b\n" + "1,2\n" * 400 for n in range(4)}))
    report = week()
    assert report["captured"] == {"failed": 1}
    assert f"more than {figure:,}" in report["notices"][0]["detail"]


def test_a_member_that_understates_its_size_is_not_unpacked_past_it(week):
    watch({"id": "all", "path": "all.zip"})
    content = "a,b\n" + "1,2\n" * 100_000
    sizes = struct.pack("<I", len(content)), struct.pack("<I", 100)
    Path("all.zip").write_bytes(zipped({"a.csv": content, "b.csv": prices()}).replace(*sizes))
    report = week()
    assert noticed(report) == {"all/a.csv": "unreadable"}
    assert report["captured"] == {"profiled": 1, "failed": 1}


@pytest.mark.parametrize(
    ("path", "detail"),
    [
        ("folder", "is a folder"),
        ("typo.csv", "nothing matches typo.csv"),
        ("folder/*.xls", "nothing matches"),
        ("unmounted/*.csv", "is not there"),
    ],
)
def test_a_path_that_holds_no_file_says_why(path, detail, week):
    put("folder/a.csv", prices())
    watch({"id": "a", "path": path})
    (notice,) = week()["notices"]
    assert detail in notice["detail"]


def test_each_sheet_with_a_table_is_a_resource_and_a_cover_is_none(week):
    watch({"id": "one", "path": "one.xlsx"}, {"id": "two", "path": "two.xlsx"})
    for day, frame in enumerate((prices(), prices().drop(columns="fuel")), 1):
        cover = pd.DataFrame({"Published:": ["By:"], f"2024-05-0{day}": ["us"]})
        for name, sheets in [("one", {f"May {day}": frame}), ("two", {"a": prices(1), "b": frame})]:
            with pd.ExcelWriter(f"{name}.xlsx") as book:
                for title, table in ({"Front": cover} | sheets).items():
                    table.to_excel(book, sheet_name=title, index=False)
        report = week()
    assert not report["notices"]
    assert found(report) == [("one", "removal"), ("two/b", "removal")]


def test_a_shapefile_is_watched_with_its_companions_and_so_is_packed_text(week):
    paths = {"loose": "p.shp", "packed": "all.zip", "squeezed": "p.csv.gz"}
    watch(*({"id": name, "path": path} for name, path in paths.items()))
    for frame in (prices(), prices().drop(columns="fuel")):
        located(frame).to_file("p.shp")
        members = {path.name: path.read_bytes() for path in Path().glob("p.???")}
        Path("all.zip").write_bytes(zipped(members | {"stops.txt": frame}))
        frame.to_csv("p.csv.gz", index=False)
        report = week()
    assert not report["notices"]
    names = ["loose", "packed/p.shp", "packed/stops.txt", "squeezed"]
    assert sorted(found(report)) == [(name, "removal") for name in names]
