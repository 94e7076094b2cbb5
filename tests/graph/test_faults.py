"""Whatever stops a build or a fetch, nothing half-made is seen and the next run succeeds."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta

import pytest

from ridescore_assets.runner.stamp import read_stamp
from ridescore_assets.sources.raw_snapshot import snapshots_in
from tests.faults import changes_made_by, run_with, seeded_points
from tests.snapshots import DAY, as_real, records, small_city
from tests.sources.arcgis_server import ArcGis


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def versions(home):
    return sorted(path.name for path in home.glob("packages/[!.]*/") if path.name != "changes")


@pytest.mark.parametrize("fault", ["kill", "full", "kill-writing", "full-writing"])
def test_a_fetch_and_build_stopped_at_any_point_is_finished_by_the_next(
    fault, tmp_path, monkeypatch, build, ridescore
):
    data, before = tmp_path / "data", tmp_path / "before"
    last_week = as_real(small_city(data / "raw", date.today() - timedelta(days=7)))
    build("--source", "live", "--run-date", last_week.date)
    shutil.copytree(data, before)

    with ArcGis(small_city(tmp_path / "served", date.today()).folder) as server:
        monkeypatch.setenv("RIDESCORE_ARCGIS_URL", server.url)
        points = range(1, changes_made_by("build") + 1)
        if fault.endswith("-writing"):  # halfway through each file
            points = sorted({len(content) // 2 + 1 for content in contents(data).values()})
        for point in seeded_points(fault, points):
            shutil.rmtree(data)
            shutil.copytree(before, data)
            stopped = run_with(fault, point, "build")
            assert stopped.returncode in (2, -9, -25), (point, stopped.stderr)
            assert "Traceback" not in stopped.stderr
            assert "Stack Trace" not in stopped.stderr

            for snapshot in snapshots_in(data / "raw"):
                assert all(record.fetched_at for record in records(snapshot).values())
            assert all(read_stamp(path) for path in data.glob("datasets/[!.]*"))
            for version in versions(data):
                assert ridescore("verify", data / "packages" / version).exit_code == 0

            assert build()["version"] == "1.1.0"
            assert versions(data) == ["1.0.0", "1.1.0"]
            assert contents(data / "packages/1.0.0") == contents(before / "packages/1.0.0")
            assert not list(data.rglob("*.partial"))


def test_two_builds_at_once_issue_each_version_once(city, home, ridescore):
    later = small_city(city.folder.parent, DAY + timedelta(days=7))
    with ThreadPoolExecutor() as pool:
        runs = pool.map(
            lambda day: run_with("none", 0, "build", "--json", "--run-date", day),
            [DAY, later.date, later.date],
        )
    older, newer, twin = (json.loads(run.stdout)["version"] for run in runs)
    assert (older, newer) in (("1.0.0", "1.1.0"), ("draft", "1.0.0"))
    assert twin == newer
    assert versions(home) == sorted([older, newer])
    for version in versions(home):
        assert ridescore("verify", home / "packages" / version).exit_code == 0
