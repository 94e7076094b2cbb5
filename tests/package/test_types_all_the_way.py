"""Decimals, times, JSON and unsigned integers, from `describe` to a database, without loss."""

import csv
import json
import re
import shutil
from collections import Counter
from datetime import time
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from descriptions import read_description
from table_io import open_table
from table_io.arrow_types import comparable
from tests.package.town import column as described_as

MANIFEST = "{name: types, title: Types, description: All., publisher: {name: Us}, licence: CC0-1.0}"
ROWS = range(60)
MADE_UP = {
    "id": pa.array([2**64 - 1 - n for n in ROWS], pa.uint64()),
    "fee": [Decimal("1234567890123456789.25") * (n + 1) for n in ROWS],
    "opens": pa.array([time(7, n) for n in ROWS], pa.time32("ms")),
    "tags": [{"sizes": [n, None], "name": "é"} if n else None for n in ROWS],
    "small": pa.array([255 - n for n in ROWS], pa.uint8()),
    "count": pa.array([2**32 - 1 - n for n in ROWS], pa.uint32()),
}
REAL = (
    "formats/parquet-testing/data/*decimal*.parquet",
    "formats/parquet-testing/data/*list*.parquet",
    "formats/parquet-testing/data/*nested*.parquet",
    "formats/parquet-testing/data/*map*.parquet",
    "formats/parquet-testing/data/*impala*.parquet",
    "formats/parquet-testing/data/concatenated_gzip_members.parquet",
    "formats/parquet-testing/data/float16*.parquet",
    "field-cases/formats/*.parquet",
    "field-cases/formats/table.*",
    "field-cases/formats/array.json",
)


@pytest.fixture
def project(ridescore, monkeypatch):
    monkeypatch.setenv("RIDESCORE_DESCRIPTIONS", "descriptions")
    Path("files").mkdir()
    Path("package.yaml").write_text(MANIFEST)


@pytest.fixture
def all_the_way(project, ridescore, load, query):
    """Take the files in `files/` to the database, and give the package."""

    def run(*words):
        result = ridescore(*words)
        assert result.exit_code == 0, result.output
        return result.stdout

    def go():
        files = {file.name.partition(".")[0]: file for file in Path("files").iterdir()}
        for name, file in files.items():
            run("describe", name, "--data", file)
            path = Path(f"descriptions/{name}.yaml")
            path.write_text(re.sub(r" *range: TODO.*\n", "", path.read_text()).replace("TODO", "x"))
            run("check", name, "--data", file)
            run("drift", "compare", file, file)
        package = Path(
            json.loads(run("publish", "package.yaml", "--data", "files", "--json"))["package"]
        )
        run("verify", package)
        load(package)
        for name, file in files.items():
            given = open_table(file).read()
            for column in read_description(f"descriptions/{name}.yaml").columns:
                values = comparable(given[column.name]).to_pylist()
                packaged = pq.read_table(package / f"data/{name}.parquet")[column.name]
                assert Counter(comparable(packaged).to_pylist()) == Counter(values)
                loaded = [cell for (cell,) in query(f'SELECT "{column.name}" FROM "{name}"')]
                if column.type == "json":
                    values = [text and json.loads(text) for text in values]
                assert len(loaded) == len(values)
                assert all(value in loaded for value in values), (name, column.name)
        return package

    return go


def test_every_new_type_arrives_and_its_changes_are_seen(all_the_way, ridescore):
    pq.write_table(pa.table(MADE_UP), "files/fees.parquet")
    assert all_the_way().name == "1.0.0"
    described = read_description("descriptions/fees.yaml")
    kinds = ["decimal", "decimal", "time", "json", "int16", "int64"]
    assert ([column.type for column in described.columns], described.key) == (kinds, ("id",))

    in_cents = MADE_UP | {"fee": [fee * 100 for fee in MADE_UP["fee"]]}
    pq.write_table(pa.table(in_cents), "cents.parquet")
    compared = ridescore("drift", "compare", "files/fees.parquet", "cents.parquet", "--json")
    assert json.loads(compared.stdout)["diff"]["value_shifts"][0]["factor"] == 100

    wider = {
        "fee": pa.array(MADE_UP["fee"], pa.decimal128(38, 6)),
        "small": MADE_UP["small"].cast("int16"),
    }
    pq.write_table(pa.table(MADE_UP | wider), "files/fees.parquet")
    assert all_the_way().name == "1.0.0"


def test_real_files_arrive(all_the_way, shared_data):
    for file in {file for pattern in REAL for file in shared_data.glob(pattern)}:
        suffix = ".csv.gz" if file.suffix == ".gz" else file.suffix
        shutil.copy(file, f"files/{file.name.replace('.', '_')}{suffix}")
    assert len(list((all_the_way() / "data").iterdir())) > 20


def test_every_new_type_arrives_from_a_csv(project, ridescore, load, query):
    kinds = {"id": "decimal", "fee": "decimal", "opens": "time", "tags": "json", "small": "int16"}
    rows = [
        ("9007199254740993", "-0.10", "00:00:00", "[]", None),
        (str(2**64 - 1), "12345678901234567.89", "23:59:59.999999", '{"é": [2.50]}', "255"),
    ]
    with Path("files/fees.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([kinds, *rows])
    columns = [described_as(name, kind) for name, kind in kinds.items()]
    fields = {"dataset": "fees", "title": "Fees", "description": "All.", "columns": columns}
    Path("descriptions").mkdir()
    Path("descriptions/fees.yaml").write_text(json.dumps(fields))
    assert ridescore("publish", "package.yaml", "--data", "files").exit_code == 0
    load("packages/1.0.0.zip")
    assert query(f"SELECT {', '.join(f'{name}::text' for name in kinds)} FROM fees") == rows
