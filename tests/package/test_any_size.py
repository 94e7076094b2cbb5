"""Publishing streams its data, and gives the same results as it would from memory."""

import errno
import zipfile
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest

from data_package import archive, limits, row_diff, staging
from data_package.dataset import Dataset
from data_package.limits import exhaustion_reported
from data_package.maps import features
from data_package.site import spreadsheets
from data_package.verifier import verify
from descriptions import Description
from ridescore_core import CannotRun
from table_io import Table, content_digest, geoparquet
from tests.package.town import column

EDGES = [0, -1, 1_500, None, 2**63 - 1, 1_000, -(2**62), 0, 86_399]
WIDE = [None if n is None else Decimal(n).scaleb(-3) for n in EDGES]
TEXTS = ["", "é", "a\0b", None, "Z", "a", "😀", "a", "a "]
FLOATS = [0.0, -0.0, float("nan"), None, float("inf"), -float("inf"), 0.1, -2.5, 0.0]
SMALL = [0, 5, 100, None, 3, 1, 5, 127, 2]
COLUMNS = {
    "text": pa.array(TEXTS),
    "view": pa.array(TEXTS, pa.string_view()),
    "dictionary": pa.array(TEXTS).dictionary_encode(),
    "bool": pa.array(SMALL).cast(pa.bool_()),
    "int8": pa.array(SMALL, pa.int8()),
    "int64": pa.array(EDGES),
    "uint64": pa.array([2**64 - 1, *SMALL[1:]], pa.uint64()),
    "float32": pa.array(FLOATS, pa.float32()),
    "float64": pa.array(FLOATS),
    "decimal": pa.array(WIDE, pa.decimal128(30, 9)),
    "decimal256": pa.array(WIDE, pa.decimal256(60, 12)),
    "date": pa.array([2**31 - 1, -800_000, *SMALL[2:]], pa.date32()),
    "time": pa.array(SMALL, pa.time32("ms")),
    "time_ns": pa.array(SMALL, pa.time64("ns")),
    "whole_ns": pa.array([n and n * 1000 for n in SMALL], pa.timestamp("ns", "Asia/Tokyo")),
    **{
        f"{unit}_{zone}": pa.array(EDGES, pa.timestamp(unit, zone))
        for unit in ("ms", "us", "ns")
        for zone in (None, "UTC")
    },
    "list": pa.array([[n] for n in SMALL]),
    "far_year": pa.array([[n] for n in (*SMALL[1:], 2**40 * 1000)], pa.list_(pa.timestamp("ms"))),
    "repeating_map": pa.array(
        [[("a", 1)]] * 8 + [[("a", 1), ("a", 2)]], pa.map_(pa.string(), pa.int64())
    ),
}
# What the release that sorted in memory gave for each column alone.
RELEASED = {
    "text": "b05b6be3b1b7",
    "view": "b05b6be3b1b7",
    "dictionary": "b05b6be3b1b7",
    "bool": "d0a6b61f6f41",
    "int8": "41ac724266e7",
    "int64": "7d6f6eed5aac",
    "uint64": "ae0bbf2449dc",
    "float32": "7b104396564e",
    "float64": "f685370dcaee",
    "decimal": "31181b3dd9c5",
    "decimal256": "31181b3dd9c5",
    "date": "92ea6b24109b",
    "time": "c3aff9147767",
    "time_ns": "41ac724266e7",
    "whole_ns": "517d6aa318b0",
    "ms_None": "b9dcf33caab1",
    "ms_UTC": "b9dcf33caab1",
    "us_None": "68cb60c5f48e",
    "us_UTC": "68cb60c5f48e",
    "ns_None": "88cf7da565d0",
    "ns_UTC": "88cf7da565d0",
    "list": "f190dbd7ba0d",
    "far_year": "ca831bfa1c74",
    "repeating_map": "180d19a5067c",
}


WINDOWED = "text", "decimal256", "date", "time_ns", "us_UTC", "ns_None", "list", "bool"


def dataset_of(values):
    table = Table.of(pa.table({"v": values}))
    description = Description(dataset="d", columns=[{"name": "v", "type": table.type_of("v")}])
    return Dataset.of(description, table)


@pytest.mark.parametrize("name", COLUMNS)
def test_every_type_keeps_its_released_digest(name, monkeypatch):
    monkeypatch.setattr(geoparquet, "_GROUP_ROWS", 4)
    assert dataset_of(COLUMNS[name]).values_digest[:12] == RELEASED[name]


@pytest.mark.parametrize("key", [["file_row_number"], []])
@pytest.mark.parametrize("is_shuffled", [False, True])
def test_a_diff_by_windows_is_that_of_the_whole_tables(key, is_shuffled, monkeypatch):
    random = np.random.default_rng(0)

    def version(ids, turn):
        columns = {n: COLUMNS[n].take((ids + turn * (ids % 10 == 0)) % 9) for n in WINDOWED}
        price = pa.array(ids % 7).cast(pa.decimal128(25, turn + 1))
        table = Table.of(pa.table({"file_row_number": ids * 3, "price": price, **columns}))
        described = [{"name": n, "type": table.type_of(n)} for n in table.schema.names]
        return Dataset.of(Description(dataset="d", key=key, columns=described), table)

    ids = np.roll(np.delete(np.arange(430), random.choice(400, 20, replace=False)), 5)
    old, new = (
        version(np.arange(400), 0),
        version(random.permutation(ids) if is_shuffled else ids, 1),
    )

    def differences():
        with (diff := row_diff.RowDiff(old, new)).database() as database:
            return diff, database.sql("FROM diff ORDER BY ALL").to_arrow_table()

    _, whole = differences()
    monkeypatch.setattr(row_diff, "_WINDOW_CELLS", 1000)
    diff, windowed = differences()
    assert windowed == whole
    assert diff.row_changes.added.count >= 30
    assert ("UNION" in diff._rows) != is_shuffled


def test_a_digest_does_not_depend_on_batches():
    table = pa.concat_tables([pa.table({n: COLUMNS[n] for n in ("text", "us_UTC", "bool")})] * 5)
    assert {content_digest(table.to_reader(n)) for n in (1, 7, 9)} == {content_digest(table)}


@pytest.mark.parametrize("extra", [{}, {"undescribed": [[1], [2]]}])
def test_a_dataset_is_staged_once(town, monkeypatch, extra):
    written = []

    def write_parquet(table, path):
        written.append(table.schema.names)
        geoparquet.write_parquet(table, path)

    monkeypatch.setattr(staging, "write_parquet", write_parquet)
    town.add_dataset("few", {"n": [4, 2], **extra}, column("n", "int64"), extra_columns="allow")
    town.publish()
    assert [names for names in written if "n" in names] == [["n"]]


def test_a_dataset_too_large_for_a_spreadsheet_gets_no_csv(town, monkeypatch):
    monkeypatch.setattr(spreadsheets, "MAX_ROWS", 2)
    town.add_dataset("few", {"n": [4, 2]}, column("n", "int64"))
    package = town.publish().path
    assert [path.name for path in (package / "csv").iterdir()] == ["few-1.0.0.csv"]
    assert "too large for a spreadsheet" in (package / "index.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("mapped", ["scores", "streets"])
def test_a_large_map_is_drawn_from_a_sample_and_says_so(town, monkeypatch, mapped):
    monkeypatch.setattr(features, "MAX_ROWS", 2)
    town.manifest["map"] = {"dataset": mapped}
    package = town.publish().path
    assert "one row in 2 is drawn" in (package / "index.html").read_text(encoding="utf-8")
    assert not (package / "map.html").exists()


@pytest.mark.parametrize(
    ("growth", "method"), [(100, zipfile.ZIP_DEFLATED), (1, zipfile.ZIP_STORED)]
)
def test_an_archive_is_compressed_as_far_as_it_still_verifies(town, monkeypatch, growth, method):
    monkeypatch.setattr(archive, "SMALL_BYTES", 0)
    monkeypatch.setattr(archive, "MAX_GROWTH", growth)
    town.publish()
    with zipfile.ZipFile(town.packages / "1.0.0.zip") as packed:
        assert packed.getinfo("csv/streets-1.0.0.csv").compress_type == method
    assert len(verify(town.packages / "1.0.0.zip").datasets["streets"].rows.read()) == 3


def test_rows_too_long_for_the_usual_memory_get_more(town, monkeypatch):
    texts = [f"{n % 11_000:>2000}" for n in range(12_000)]
    columns = column("n", "int64"), column("text", "string")
    town.add_dataset("long", {"n": range(12_000), "text": texts}, *columns, key=["n"])
    monkeypatch.setattr(limits, "MEGABYTES", 40)
    town.publish()
    town.set("long", "text", texts[::-1])
    published = town.publish()
    assert published.descriptor.changes[0].rows.changed_by_column == {"text": 12_000}
    monkeypatch.undo()
    assert verify(published.path).descriptor.digest == published.digest


def test_running_out_of_memory_is_a_plain_error(monkeypatch):
    monkeypatch.setattr(limits, "MEGABYTES", 1)
    monkeypatch.setattr(limits, "_machine_megabytes", lambda: 2)
    with pytest.raises(CannotRun, match="not enough memory"), exhaustion_reported():
        _ = dataset_of(pa.array(np.arange(300_000)[::-1])).values_digest


def test_running_out_of_disk_is_a_plain_error():
    with pytest.raises(CannotRun, match="disk is full"), exhaustion_reported():
        raise OSError(errno.ENOSPC, "no room")
