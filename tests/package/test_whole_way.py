import json
from pathlib import Path

import frictionless


def test_real_data_goes_from_a_build_to_a_database(ridescore, shared_data, load, query):
    built = ridescore("build", "--json", "--source", shared_data / "dc/snapshots")
    package = Path(json.loads(built.stdout)["package"])
    assert frictionless.validate(str(package / "datapackage.json")).flatten(["message"]) == []
    load(package)
    assert query("""
        SELECT count(*), max(abs(len - ST_Length(ST_Transform(geometry, 26918)))) < 0.1
        FROM road_segment JOIN ridescore_v1_scores USING (segment_id)""") == [(34, True)]
