from textwrap import dedent

import pyarrow as pa
import pyarrow.parquet as pq
import pytest


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty folder of descriptions, which the commands use."""
    path = tmp_path / "descriptions"
    path.mkdir()
    monkeypatch.setenv("RIDESCORE_DESCRIPTIONS", str(path))
    return path


@pytest.fixture
def write(folder):
    def write(text, name="roads"):
        path = folder / f"{name}.yaml"
        path.write_bytes(text if isinstance(text, bytes) else dedent(text).lstrip("\n").encode())
        return path

    return write


@pytest.fixture
def describe(ridescore, folder, tmp_path):
    """Describe columns, or a GeoDataFrame, as `roads`, by way of `roads.parquet`."""

    def describe(data, status=0):
        file = tmp_path / "roads.parquet"
        if hasattr(data, "to_parquet"):
            data.to_parquet(file)
        else:
            pq.write_table(pa.table(data), file, row_group_size=1000)
        result = ridescore("describe", "roads", "--data", file)
        assert result.exit_code == status, result.output
        return result.output

    return describe
