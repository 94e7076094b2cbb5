"""A package counts what changed, and the rows themselves are on a page beside the versions."""

import csv
import zipfile
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from data_package.site import changes_page
from tests.package.town import Town, column, line


def page_of(town, published):
    folder = town.packages / "changes" / published.version
    return folder, (folder / "index.html").read_text(encoding="utf-8")


def test_rows_are_shown_by_label_with_both_values(town):
    town.manifest["map"]["label"] = "function"
    town.publish()
    town.set("scores", "ridescore_v1", [10.0, 85.5, 50.0])
    town.set("streets", "geometry", [line(0), line(1), line(2)])
    published = town.publish()
    folder, page = page_of(town, published)
    assert '<strong>main</strong> <code class="aside">b</code>' in page
    assert "<del>90</del> → <ins>85.5</ins>" in page
    assert "<ins>LineString of 2 points at -76.98, 38.92</ins>" in page
    assert 'href="../changes/1.1.0/index.html"' in (published.path / "index.html").read_text(
        "utf-8"
    )
    download = (folder / "scores-changes-1.1.0.csv").read_text("utf-8-sig")
    assert list(csv.reader(download.splitlines())) == [
        ["change", "old.id", "new.id", "old.ridescore_v1", "new.ridescore_v1"],
        ["changed", "b", "b", "90", "85.5"],
    ]


def test_a_removed_value_is_in_no_file_of_the_new_version(town):
    secrets = ["078-05-1120", "Jane Roe", "case-7731"]
    people = {
        "id": [secrets[2], *map(str, range(59))],
        "number": [secrets[0], *(f"n{n}" for n in range(59))],
        "judge": [secrets[1], "kept", "also kept"] * 20,
        "clerk": [secrets[1], "kept"] * 30,
    }
    columns = [column(name, "string") for name in people]
    columns[3]["values"] = {secrets[1]: "One.", "kept": "Another."}
    town.add_dataset("people", people, *columns, key=["id"])
    town.publish()
    for name, values in people.items():
        town.set("people", name, ["redacted" if each in secrets else each for each in values])
    columns[3]["values"] = {"redacted": "One.", "kept": "Another."}
    published = town.publish()
    assert any("judge" in reason for reason in published.descriptor.accepted.reasons)

    files = [
        *published.path.rglob("*.*"),
        town.packages / "versions.json",
        town.packages / "feed.xml",
    ]
    with zipfile.ZipFile(town.packages / f"{published.version}.zip") as archive:
        contents = [*map(archive.read, archive.namelist()), *(f.read_bytes() for f in files)]
    assert not [each for each in secrets if any(each.encode() in text for text in contents)]
    download = next(page_of(town, published)[0].glob("people*.csv")).read_text(encoding="utf-8")
    assert all(each in download for each in secrets)


def test_the_download_has_the_rows_that_the_page_has_no_room_for(town, package, monkeypatch):
    monkeypatch.setattr(changes_page, "MAX_CELLS", 5)
    town.set("scores", "ridescore_v1", [11.0, 91.0, 51.0])
    folder, page = page_of(town, town.publish())
    assert "3 rows changed, of which 2 are shown" in page
    assert pq.read_table(folder / "scores.parquet")["new.ridescore_v1"].to_pylist() == [11, 91, 51]


@pytest.mark.parametrize("key", [["id"], []])
@pytest.mark.parametrize("wider", [pa.decimal128(9, 4), pa.decimal256(50, 20)], ids=str)
def test_only_values_differ_where_the_precision_changed_too(town, key, wider):
    town.descriptions["scores"]["key"] = key
    shares = [Decimal("0.5"), Decimal(0), Decimal("-0.25")]
    town.add_column("scores", "share", "decimal", pa.array(shares, pa.decimal128(2, 2)))
    town.publish()
    town.set("scores", "share", [*shares[:2], Decimal("12.125")], wider)
    rows = pq.read_table(page_of(town, town.publish())[0] / "scores.parquet")
    assert rows["old.share"].drop_null().to_pylist() == [Decimal("-0.25")]
    assert rows["new.share"].drop_null().to_pylist() == [Decimal("12.125")]


def test_odd_names_no_rows_and_no_column_in_common_are_diffed(tmp_path):
    town = Town(tmp_path / "it's [a]=b*")
    names = ["a", "A", 'x"; --', "change"]
    data = {name: [n, 7] for n, name in enumerate(names, 3)}
    town.add_dataset("odd", data, *(column(name, "int64") for name in names))
    town.add_dataset("retyped", {"n": [4, 2]}, column("n", "int64"))
    town.publish()
    town.keep_rows(0, 0)
    town.data["streets"], town.data["scores"] = (town.data[n][:0] for n in ("streets", "scores"))
    town.set("retyped", "n", ["4", "4"], pa.string())
    town.entry("retyped", "n")["type"] = "string"
    assert {
        "values: odd: 1 row added, 1 removed, 0 changed",
        "values: retyped: 2 rows added, 2 removed, 0 changed",
        "values: streets: 0 rows added, 3 removed, 0 changed",
    } <= set(town.publish().reasons)
    town.data["odd"] = town.data["odd"][:0]
    assert town.publish().version == "2.1.0"
