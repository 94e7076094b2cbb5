import subprocess
import sys

import dagster as dg
import geopandas as gpd
import pandas as pd
import pytest
from shapely import LineString

from ridescore_assets.commands import run_job
from ridescore_assets.definitions import gather
from ridescore_assets.graph.preview import preview


def test_the_whole_graph_loads():
    definitions = gather()
    dg.Definitions.validate_loadable(definitions)
    graph = definitions.resolve_asset_graph()
    assert {n.key.path[0]: sorted(p.path[0] for p in n.parent_keys) for n in graph.asset_nodes} == {
        "dc_snapshot": [],
        "crashes": ["dc_snapshot"],
        "road_segment": ["crashes", "dc_snapshot"],
        "ridescore_v1_scores": ["road_segment"],
        "data_package": ["crashes", "ridescore_v1_scores", "road_segment"],
        "schema_snapshots": [],
        "drift_report": ["schema_snapshots"],
    }
    assert all(node.description and "**" not in node.description for node in graph.asset_nodes)


def test_the_commands_load_no_heavy_library_until_they_run():
    program = (
        "import sys; from ridescore.cli import main;"
        "main(['--help'], standalone_mode=False);"
        "sys.exit(sorted({'dagster', 'pandas', 'pyarrow', 'sqlalchemy'} & set(sys.modules)) or 0)"
    )
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_a_description_becomes_its_assets_column_table():
    node = gather().resolve_asset_graph().get(dg.AssetKey("road_segment"))
    assert "block by block" in node.description
    columns = {column.name: column for column in node.metadata["dagster/column_schema"].columns}
    speed = columns["speed_limit"]
    assert (speed.type, speed.tags, speed.constraints.nullable) == ("int16", {"unit": "mph"}, False)
    assert speed.constraints.other == ["range: 1 to 70", "rule: published_speed_is_kept"]
    tile = columns["tile_id"].constraints
    assert (tile.unique, tile.other) == (True, ["range: at least 0"])
    assert "DDOT roadway blocks" in speed.description
    assert "physical barrier" in columns["bike_facility_type"].description


def test_the_map_is_the_same_in_any_coordinate_system(tmp_path):
    line = gpd.GeoDataFrame(geometry=[LineString([(-77.03, 38.9), (-77.0, 38.913)])], crs=4326)
    line.to_parquet(tmp_path / "degrees.parquet")
    line.to_crs(32618).to_parquet(tmp_path / "metres.parquet")
    metres, degrees = (
        preview(tmp_path / f"{name}.parquet", tmp_path, tmp_path / "package.yaml")["map"]
        for name in ("metres", "degrees")
    )
    assert metres == degrees


@pytest.mark.parametrize(
    ("edit", "shown"),
    [
        (lambda counts: counts, True),
        (lambda counts: counts.assign(undescribed=1), True),
        (lambda counts: counts.assign(seen="no time"), False),
        (lambda counts: counts.drop(columns="block"), False),
    ],
)
def test_rows_without_shapes_get_the_packages_map_if_they_fit_it(tmp_path, edit, shown):
    key = "{name: street, type: string}, {name: block, type: int64}"
    files = {
        "package": "name: p\npublisher: P\nlicence: CC0-1.0\nmap: {dataset: counts, colour: n}",
        "blocks": f"dataset: blocks\nkey: [street, block]\ncolumns: [{key}]\n"
        "geometry: {column: geometry, type: LineString, crs: EPSG:4326}",
        "counts": "dataset: counts\nreferences: [{columns: [street, block], dataset: blocks}]\n"
        f"columns: [{key}, {{name: n, type: int64}}, {{name: seen, type: timestamp}}]",
    }
    for name, text in files.items():
        (tmp_path / f"{name}.yaml").write_text(text)
    keys = pd.DataFrame({"street": "Elm", "block": [1, 2]})
    lines = [LineString([(n, 0), (n + 1, 1)]) for n in (0, 1)]
    gpd.GeoDataFrame(keys, geometry=lines, crs=4326).to_parquet(tmp_path / "blocks.parquet")
    counts = keys.assign(n=[7, 9], seen=pd.Timestamp("2026-01-01"))
    edit(counts).to_parquet(tmp_path / "counts.parquet")
    look = preview(tmp_path / "counts.parquet", tmp_path, tmp_path / "package.yaml")
    assert look["map"].value.endswith(") 9") if shown else "map" not in look


def test_a_materialization_shows_the_data_and_where_it_came_from(city):
    result = run_job("build")

    def shown(asset):
        [materialization] = result.asset_materializations_for_node(asset)
        return {name: entry.value for name, entry in materialization.metadata.items()}

    def origins(asset, column):
        deps = shown(asset)["dagster/column_lineage"].deps_by_column[column]
        return [f"{dep.asset_key.path[0]}.{dep.column_name}" for dep in deps]

    roads = shown("road_segment")
    assert roads["dagster/row_count"] == 60
    assert "ST NW" in roads["preview"]
    assert roads["map"].startswith("![Map](data:image/png;base64,")
    assert len(str(roads["speed_limits_filled_in"])) <= len("0.1234")
    assert "dagster/column_schema" not in roads  # or the UI would mix it with the loaded one
    assert "80 to 100" in shown("ridescore_v1_scores")["map"]
    assert shown("crashes")["left_out_undated"] == 1
    assert origins("road_segment", "speed_limit") == [
        "dc_snapshot.SPEEDLIMITS_IB",
        "dc_snapshot.SPEEDLIMITS_OB",
    ]
    assert "road_segment.crash_count_5yr" in origins("ridescore_v1_scores", "ridescore_v1")


@pytest.mark.parametrize("code", ["def build(:", "def build(nothing_known): ...", "size = 1"])
@pytest.mark.parametrize("stage", ["crashes", "undescribed"])
def test_a_broken_stage_shows_its_error_on_its_asset(add_stage, stage, code):
    add_stage(stage, code)
    graph = gather().resolve_asset_graph()
    first = graph.get(dg.AssetKey(stage)).description.split("\n\n")[0]
    assert first.startswith("This cannot be built: ") and f"{stage}.py:1" in first
