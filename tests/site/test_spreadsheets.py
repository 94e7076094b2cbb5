import csv
from datetime import time
from decimal import Decimal
from itertools import product

import pyarrow as pa
import pytest

from data_package.verifier import verify
from tests.package.town import column, line


def rows_of(package, name):
    with (package / "csv" / f"{name}-{package.name}.csv").open(
        encoding="utf-8-sig", newline=""
    ) as file:
        return list(csv.DictReader(file))


def test_a_dataset_comes_with_its_accents_and_a_point_for_its_shape(named):
    package = named.publish().path
    assert (package / "csv/streets-1.0.0.csv").read_bytes().startswith(b'\xef\xbb\xbf"id"')
    first, second, third = rows_of(package, "streets")
    assert first == {
        "id": "a", "function": "local", "lanes": "1", "width": "7.5", "lit": "true",
        "paved_on": "2020-01-02", "seen_at": "2026-01-02 03:04:05", "name": "ELM RD",
        "longitude": "-76.98", "latitude": "38.9",
    }  # fmt: skip
    assert (second["name"], second["width"], third["longitude"]) == ("RUE DE L'ÉGLISE", "", "")


def test_the_mapped_dataset_comes_joined_with_its_label(named):
    rows = rows_of(named.publish().path, "scores-joined")
    assert [(r["name"], r["id"], r["ridescore_v1"], r["latitude"]) for r in rows] == [
        ("ELM RD", "c", "50", ""),
        ("RUE DE L'ÉGLISE", "b", "90", "38.91"),
        ("ELM RD", "a", "10", "38.9"),
    ]


def test_no_text_runs_as_a_formula_and_all_else_is_left_alone(town):
    risky = ["=1+1", "+1", "-a", "@SUM(A1)", "\t=1", "\rx", "  =1", "\u00a0=1", "\uff1d1"]
    safe = ["a=1", 'x"\n1; a', "a, -1", " a", "0042"]
    data = {"=name": risky + safe, "n": [float("-inf")] + [-1.5] * 13}
    town.add_dataset("notes", data, column("=name", "string"), column("n", "float64"))
    rows = rows_of(town.publish().path, "notes")
    assert [row["'=name"] for row in rows] == [f"'{text}" for text in risky] + safe
    assert [row["n"] for row in rows[:2]] == ["'-inf", "-1.5"]


@pytest.mark.parametrize("delimiter", ",;")
def test_nor_does_any_where_a_spreadsheet_splits_on_semicolons(town, delimiter):
    texts = ["".join(text) for text in product('a;\n\r" =', repeat=4)]
    data = {"n;=1": range(len(texts)), "text": texts}
    town.add_dataset("notes", data, column("n;=1", "int64"), column("text", "string"))
    with (town.publish().path / "csv/notes-1.0.0.csv").open(
        encoding="utf-8-sig", newline=""
    ) as file:
        rows = list(csv.reader(file, delimiter=delimiter))
    assert [cell for row in rows for cell in row if cell.lstrip().startswith("=")] == []
    if delimiter == ",":
        assert [text.replace("'", "") for _, text in rows[1:]] == texts


def test_every_other_geometry_column_comes_as_a_point_too(town):
    town.add_column("streets", "kerb", "geometry", [line(1), None, None])
    first = rows_of(town.publish().path, "streets")[0]
    assert (first["latitude"], first["kerb_latitude"]) == ("38.9", "38.91")


def test_our_own_names_give_way_to_the_authors(town):
    town.add_column("streets", "latitude", "string", ["n", "n", "s"])
    town.add_dataset("scores-joined", {"n": [1]}, column("n", "int64"))
    package = town.publish().path
    assert rows_of(package, "scores-joined") == [{"n": "1"}]
    assert rows_of(package, "streets")[0]["latitude"] == "n"
    assert rows_of(package, "streets")[0]["latitude_"] == "38.9"


@pytest.mark.parametrize(
    ("kind", "value", "text"),
    [
        ("decimal", lambda n: Decimal(n) - Decimal("1.25"), "-1.25"),
        ("time", lambda n: time(7 + n, 30), "07:30:00"),
        ("json", lambda n: {"é": [n]}, '{"é":[0]}'),
    ],
)
def test_any_type_is_written_charted_and_mapped(town, kind, value, text):
    values = pa.array([*map(value, range(9)), None])
    town.add_dataset(
        "notes",
        {"street": ["a"] * 10, "v": values},
        *(column("street", "string"), column("v", kind)),
        references=[{"columns": ["street"], "dataset": "streets"}],
    )
    town.manifest["map"] = {"dataset": "notes", "colour": "v", "label": "v"}
    package = verify(town.publish().path).folder
    assert rows_of(package, "notes")[0]["v"].replace(" ", "") == text
