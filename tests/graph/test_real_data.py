import json
from pathlib import Path

import pandas as pd

from ridescore_assets.sources.raw_snapshot import RawSnapshot
from tests.snapshots import BOUNDARY, computed


def test_the_real_blocks_get_the_published_scores_but_for_the_true_ten_metres(build, shared_data):
    built = build("--source", shared_data / "dc/snapshots", "--run-date", "2026-08-05")
    descriptor = json.loads((Path(built["package"]) / "datapackage.json").read_text())
    assert (descriptor["name"], descriptor["version"]) == ("ridescoredc", "1.0.0")

    files = {r["name"]: Path(built["package"]) / r["path"] for r in descriptor["resources"]}
    ours = pd.read_parquet(files["road_segment"]).drop(columns="geometry")
    ours = ours.merge(pd.read_parquet(files["ridescore_v1_scores"])).set_index("segment_id")
    expected = pd.read_csv(
        shared_data / "dc/published_scores.csv", dtype={"route_id": str}, index_col="segment_id"
    )
    corrected = ["crash_count_5yr", "s_crash", "ridescore_v1"]
    expected.loc["00344f36d0001af834f09fd5cdaa28d4", corrected] = [2, 0, 24.3]
    expected["parking_presence"] = expected["parking_presence"].astype(bool)
    pd.testing.assert_frame_equal(ours, expected, check_dtype=False, check_like=True, rtol=1e-9)


def test_the_citys_real_outline_keeps_every_real_crash(shared_data, tmp_path):
    snapshot = RawSnapshot(tmp_path / "2026-08-05")
    snapshot.folder.mkdir()
    (snapshot.folder / BOUNDARY).symlink_to(shared_data / "dc/city_boundary.geojson")
    (snapshot.folder / "crashes.json").symlink_to(
        shared_data / "dc/snapshots/2026-08-05/crashes.json"
    )
    assert computed("crashes", snapshot).num_rows == 49
