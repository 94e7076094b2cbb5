import json
import shutil
from pathlib import Path

import frictionless

from tests.package.town import descriptor_of


def test_real_data_goes_from_a_build_to_a_database(ridescore, shared_data, load, query):
    built = ridescore("build", "--json", "--source", shared_data / "dc/snapshots")
    package = Path(json.loads(built.stdout)["package"])
    assert frictionless.validate(str(package / "datapackage.json")).flatten(["message"]) == []
    load(package)
    assert query("""
        SELECT count(*), max(abs(len - ST_Length(ST_Transform(geometry, 26918)))) < 0.1
        FROM road_segment JOIN ridescore_v1_scores USING (segment_id)""") == [(34, True)]


def test_a_real_block_that_goes_changes_no_other(ridescore, shared_data):
    [snapshot] = shutil.copytree(shared_data / "dc/snapshots", Path("snapshots")).iterdir()
    ridescore("build", "--source", "snapshots")
    roads = json.loads((snapshot / "roadway_block.geojson").read_bytes())
    gone = min(roads["features"], key=lambda block: block["properties"]["BLOCKKEY"])
    roads["features"].remove(gone)
    (snapshot / "fetch.json").unlink()
    (snapshot / "roadway_block.geojson").write_text(json.dumps(roads))
    package = Path(json.loads(ridescore("build", "--json").stdout)["package"])
    changes = {each["dataset"]: each for each in descriptor_of(package)["ridescore:changes"]}
    assert changes["road_segment"]["summary"] == "0 rows added, 1 removed, 0 changed"
    assert changes["ridescore_v1_scores"]["summary"] == "0 rows added, 1 removed, 0 changed"
    page = package.parent / "changes" / package.name / "index.html"
    assert gone["properties"]["ROUTENAME"] in page.read_text(encoding="utf-8")
