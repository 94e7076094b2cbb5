"""A tiny town whose data and descriptions a test edits and then publishes."""

import json
import os
from datetime import UTC, date, datetime
from unittest import mock

import pyarrow as pa
import pyarrow.parquet as pq
import pyproj
import shapely
import yaml

from data_package.bundle import CheckedData, Plan, RawFile
from data_package.dataset import Dataset
from data_package.manifest import Manifest
from data_package.package import hash_of
from data_package.publisher import publish
from data_package.refusals import Held
from descriptions.document import Document
from descriptions.files import read_description
from table_io import open_table


def column(name, kind, **fields):
    return {"name": name, "type": kind, "description": f"The {name} of the row.", **fields}


def line(n):
    return shapely.LineString([(-77, 38.9 + n / 100), (-76.96, 38.9 + n / 100)]).wkb


def write_parquet(table, path, crs=None, **options):
    if shapes := [field.name for field in table.schema if field.type == pa.binary()]:
        columns = {name: {"encoding": "WKB", "geometry_types": []} for name in shapes}
        for name in columns.keys() & (crs or {}):
            columns[name]["crs"] = pyproj.CRS(crs[name]).to_json_dict()
        geo = {"version": "1.1.0", "primary_column": shapes[0], "columns": columns}
        table = table.replace_schema_metadata({"geo": json.dumps(geo)})
    pq.write_table(table, path, **options)


class Town:
    def __init__(self, folder):
        folder.mkdir()
        self.folder, self.packages = folder, folder / "packages"
        self.day, self.sample, self.url = date(2026, 8, 5), False, "https://example.org/layers/1"
        self.parquet_options, self.yaml_options, self.preamble = {}, {}, ""
        self.previous, self.facts, self.code = "none", {"scores": {"crash_count_p95": 2}}, None
        self.credit, self.tolerated = None, {}
        self.manifest = {
            "name": "town",
            "title": "The town",
            "publisher": "The town hall",
            "licence": "CC-BY-4.0",
            "sources": ["The surveyor"],
            "map": {"dataset": "scores", "colour": "ridescore_v1"},
            "facts": {"crash_count_p95": "Crashes at the 95th percentile"},
        }
        self.data = {
            "streets": pa.table(
                {
                    "id": ["a", "b", "c"],
                    "function": ["local", "main", "local"],
                    "lanes": pa.array([1, None, 4], pa.int16()),
                    "width": [7.5, float("nan"), 12.25],
                    "lit": [True, False, None],
                    "paved_on": [date(2020, 1, 2), None, date(2021, 3, 4)],
                    "seen_at": [datetime(2026, 1, 2, 3, 4, 5, tzinfo=UTC), None, None],
                    "geometry": [line(0), line(1), None],
                }
            ),
            "scores": pa.table({"id": ["a", "b", "c"], "ridescore_v1": [10.0, 90.0, 50.0]}),
        }
        self.descriptions = {
            "streets": {
                "title": "Streets",
                "description": "One row per block of a street.",
                "key": ["id"],
                "geometry": {"column": "geometry", "type": "LineString", "crs": "EPSG:4326"},
                "columns": [
                    column("id", "string", nullable=False),
                    column("function", "string", values={"local": "Quiet.", "main": "Busy."}),
                    column("lanes", "int16", range=[0, 10], label="Lanes", source="A survey"),
                    column("width", "float64", unit="m", range=[0, None]),
                    column("lit", "bool"),
                    column("paved_on", "date"),
                    column("seen_at", "timestamp"),
                ],
            },
            "scores": {
                "title": "Scores",
                "description": "One row per block, with its score.",
                "key": ["id"],
                "references": [{"columns": ["id"], "dataset": "streets"}],
                "columns": [
                    column("id", "string", nullable=False),
                    column("ridescore_v1", "float64", nullable=False, range=[0, 100]),
                ],
            },
        }

    def entry(self, dataset, name):
        return next(c for c in self.descriptions[dataset]["columns"] if c["name"] == name)

    def set(self, dataset, name, values, kind=None):
        table = self.data[dataset]
        array = pa.array(values, kind or table[name].type)
        self.data[dataset] = table.set_column(table.column_names.index(name), name, array)

    def add_column(self, dataset, name, kind, cells, **fields):
        self.data[dataset] = self.data[dataset].append_column(name, [cells])
        self.descriptions[dataset]["columns"].append(column(name, kind, **fields))

    def drop_column(self, dataset, name):
        self.data[dataset] = self.data[dataset].drop_columns(name)
        self.entry(dataset, name)["removed"] = True

    def add_dataset(self, name, data, *columns, **fields):
        self.data[name] = pa.table(data)
        about = {"title": name.title(), "description": "One row per thing."}
        self.descriptions[name] = {**about, "columns": list(columns), **fields}

    def keep_rows(self, *positions):
        self.data = {name: table.take(list(positions)) for name, table in self.data.items()}

    def checked(self, **plan):
        datasets, documents = {}, {}
        for name, table in self.data.items():
            data, text = self.folder / f"{name}.parquet", self.folder / f"{name}.yaml"
            write_parquet(table, data, **self.parquet_options)
            fields = {"dataset": name, **self.descriptions[name]}
            text.write_text(self.preamble + yaml.safe_dump(fields, **self.yaml_options))
            datasets[name] = Dataset.of(read_description(text), open_table(data))
            documents[name] = Document.read(text)
        fetched = f"{self.day}T06:00:00Z"
        source = RawFile("roads.json", "Roads", "0" * 64, self.url, fetched, self.credit)
        fields = self.manifest | ({"name": "town-sample", "made_up": True} if self.sample else {})
        if fields.get("map", {}).get("dataset") not in self.data or "streets" not in self.data:
            fields.pop("map", None)
        making = self.day, [source], self.facts, dict.fromkeys(datasets, self.code)
        plan = Plan(Manifest.model_validate(fields), list(datasets), self.packages, *making, **plan)
        return CheckedData(plan, datasets, documents, self.tolerated)

    def attempt(self, accept=None):
        with mock.patch.dict(os.environ, RIDESCORE_PREVIOUS=str(self.previous)):
            return publish(self.checked(accept=accept))

    def publish(self):
        """So small a town is easily held, and whoever looks accepts it."""
        try:
            return self.attempt()
        except Held as held:
            return self.attempt(held.hold.id)


def descriptor_of(package):
    return json.loads((package / "datapackage.json").read_bytes())


def edit_descriptor(package, edit):
    descriptor = descriptor_of(package)
    edit(descriptor)
    (package / "datapackage.json").write_text(json.dumps(descriptor))


def rehash(package):
    """Make the hashes agree with edited files, as a careful meddler would."""

    def edit(descriptor):
        for resource in descriptor["resources"]:
            resource["hash"] = hash_of(package / resource["path"])
        files = descriptor["ridescore:files"]
        files.update({path: hash_of(package / path) for path in files})

    edit_descriptor(package, edit)


def files_of(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}
