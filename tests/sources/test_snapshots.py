import json
import re
from datetime import date, timedelta

import pytest

from ridescore_assets.sources.declared import declared_sources
from ridescore_assets.sources.raw_snapshot import newest_snapshot
from ridescore_assets.sources.sample import write_sample
from ridescore_core.errors import CannotRun, DataError
from tests.snapshots import CRASHES, DAY, ROADS, computed, edit_rows, records, small_city


def test_the_newest_snapshot_on_or_before_the_day_is_chosen(tmp_path):
    for name in ("2026-01-05", "2026-02-02", "2026-03-02", ".partial", "notes"):
        (tmp_path / name).mkdir()
    assert newest_snapshot(tmp_path, date(2026, 2, 2)).date == date(2026, 2, 2)
    assert newest_snapshot(tmp_path, date(2026, 3, 1)).date == date(2026, 2, 2)
    assert newest_snapshot(tmp_path / "2026-01-05", DAY).date == date(2026, 1, 5)
    with pytest.raises(CannotRun, match="its oldest is 2026-01-05"):
        newest_snapshot(tmp_path, date(2025, 1, 1))


@pytest.mark.parametrize(
    "name", ["2026-8-5", "2026-02-30", "2026_12_01", "20261201", "1.12.2026", "2026-12-01 (1)"]
)
def test_a_mistyped_date_is_not_passed_over(tmp_path, name):
    (tmp_path / name).mkdir()
    with pytest.raises(CannotRun, match=re.escape(name)):
        newest_snapshot(tmp_path, DAY)


def test_source_files_under_another_name_are_passed_over_only_if_it_says_so(tmp_path):
    small_city(tmp_path)
    newest = small_city(tmp_path, DAY + timedelta(1)).folder.rename(tmp_path / "newest")
    with pytest.raises(CannotRun, match="newest is not named by a real date"):
        newest_snapshot(tmp_path, DAY)
    newest.rename(tmp_path / "_newest")
    assert newest_snapshot(tmp_path, date.max).date == DAY


def test_a_file_edited_since_its_fetch_claims_no_origin(tmp_path):
    city = small_city(tmp_path)
    edit_rows(city, ROADS, lambda row: row | {"AADT": 1})
    kept = records(city)
    assert (kept[ROADS].url, kept[ROADS].fetched_at) == (None, None)
    assert kept[CRASHES].fetched_at == "2026-08-05T00:00:00+00:00"


def test_a_missing_file_is_named(tmp_path):
    city = small_city(tmp_path)
    (city.folder / CRASHES).unlink()
    with pytest.raises(DataError, match=f"{CRASHES} is missing"):
        records(city)


def test_a_snapshot_is_never_overwritten(tmp_path):
    before = records(small_city(tmp_path))
    with pytest.raises(OSError):
        write_sample(tmp_path, DAY, blocks=80)
    assert records(newest_snapshot(tmp_path, DAY)) == before


def test_the_sample_is_the_same_for_a_date_and_moves_with_the_next(tmp_path):
    first, again = small_city(tmp_path / "a"), small_city(tmp_path / "b")
    assert records(first) == records(again)
    later = small_city(tmp_path / "a", DAY + timedelta(days=1))
    before, after = computed("road_segment", first), computed("road_segment", later)
    assert before["segment_id"] == after["segment_id"]
    assert not before.equals(after)


def test_the_sample_has_the_real_datas_oddities(tmp_path):
    city = write_sample(tmp_path, DAY)
    features = json.loads((city.folder / ROADS).read_text())["features"]

    def seen(field):
        return {feature["properties"][field] for feature in features}

    assert {None, 0} <= seen("SPEEDLIMITS_OB")
    assert {-1, 0} <= seen("TOTALTRAVELLANES")
    assert "No Data" in seen("PCI_CONDCATEGORY")
    assert len(features[0]["properties"]) == 110
    assert features[0]["geometry"]["coordinates"][0][2] == 0


@pytest.mark.parametrize(("typed", "meant"), [("yes", True), ("True", True), ("off", False)])
def test_required_is_spelled_as_in_a_description(tmp_path, monkeypatch, typed, meant):
    path = tmp_path / "sources.yaml"
    monkeypatch.setenv("RIDESCORE_SOURCES", str(path))
    path.write_text(f"sources: [{{id: a, path: a.csv, required: {typed}}}]")
    assert declared_sources()["a"].is_required is meant
    path.write_text("sources: [{id: a, path: a.csv, required: maybe}]")
    with pytest.raises(DataError, match="required: expected true or false"):
        declared_sources()
