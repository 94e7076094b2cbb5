"""Snapshots to test with, and edits to them."""

import json
from datetime import date

from ridescore_assets.runner.builder import compute
from ridescore_assets.sources.declared import declared_sources
from ridescore_assets.sources.raw_snapshot import SAMPLE_URL
from ridescore_assets.sources.sample import write_sample

DAY = date(2026, 8, 5)
ROADS, CRASHES, BOUNDARY = "roadway_block.geojson", "crashes.json", "dc_boundary.geojson"


def small_city(folder, day=DAY):
    return write_sample(folder, day, blocks=60)


def records(snapshot):
    return {source.file: snapshot.record(source) for source in declared_sources().values()}


def as_real(snapshot):
    """Under a publisher's address, the made-up city counts as real data."""
    log = snapshot.folder / "fetch.json"
    log.write_text(log.read_text().replace(SAMPLE_URL, "https://example.org/layer"))
    return snapshot


def edit_file(snapshot, file, change):
    path = snapshot.folder / file
    document = json.loads(path.read_text())
    change(document)
    path.write_text(json.dumps(document))


def edit_rows(snapshot, file, change):
    """`change` takes one feature's fields and gives its new ones."""
    holder = "attributes" if file == CRASHES else "properties"

    def each(document):
        for feature in document["features"]:
            feature[holder] = change(feature[holder])

    edit_file(snapshot, file, each)


def computed(dataset, snapshot):
    return compute(dataset, snapshot).read()
