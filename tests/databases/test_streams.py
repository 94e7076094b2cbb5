"""A stream of Arrow, which may come only once, read as a `Table`."""

import gc
import tempfile

import duckdb
import pyarrow as pa
import pytest

from table_io import DataError, open_table, spool


def test_a_stream_is_not_held_in_memory_and_can_be_read_again(monkeypatch, tmp_path):
    monkeypatch.setattr(spool, "PART_BYTES", 200_000)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    schema = pa.schema({"n": pa.int64(), "word": pa.dictionary(pa.int32(), pa.string())})
    batches = (pa.record_batch([[n] * 10_000, [str(n)] * 10_000], schema=schema) for n in range(20))
    before = pa.total_allocated_bytes()
    table = open_table(pa.RecordBatchReader.from_batches(schema, batches))
    assert pa.total_allocated_bytes() - before < 200_000
    assert len(table.parts) == 10
    assert table.read(["word", "n"])[-1:].to_pylist() == [{"word": "19", "n": 19}]
    assert len(table.read()) == 200_000
    del table
    gc.collect()
    assert list(tmp_path.glob("table-*")) == []


@pytest.mark.parametrize("rows", [0, 3])
def test_a_duckdb_relation_outlives_its_connection(rows):
    with duckdb.connect() as connection:
        table = open_table(connection.sql(f"SELECT range AS dtype FROM range({rows})"))
    assert table.read().to_pydict() == {"dtype": list(range(rows))}


def test_a_stream_that_breaks_off_is_an_error():
    with pytest.raises((DataError, duckdb.Error), match="broken"):
        open_table(duckdb.sql("SELECT if(range < 2e6, 1, error('broken')) FROM range(3000000)"))
