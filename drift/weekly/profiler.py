"""Profile each kind of resource with its own reader, and record how it was read."""

from pathlib import Path

from drift.fingerprints import code_fingerprint
from drift.profiling import take_snapshot
from drift.snapshot import Provenance, SchemaSnapshot
from drift.store.evidence import Evidence, Reader
from table_io.format import Format
from table_io.readers.dumps import read_dump
from table_io.readers.formats import Reading, read_file, read_source

RAW = "raw"
"""The normalization version of data that no stage has touched."""


def parser_versions() -> dict[Reader, str]:
    files = code_fingerprint(read_file.__module__)
    tables = code_fingerprint(read_dump.__module__)
    return {"file": files, "dataset": files, "table": tables, "source": files}


def profile(path: Path, evidence: Evidence, max_rows: int | None) -> SchemaSnapshot:
    """The row cap is for other people's tables: our own sources and datasets are read in full."""
    format = Format.model_validate(evidence.format)
    # A setting is ours, as the reader is. Which sheet or layer it is says only what is watched.
    settings = [
        f"{key}={value}" for key, value in format.but(sheet=None, layer=None).settings.items()
    ]
    versions: tuple[str | None, str | None] = " ".join([evidence.parser_version, *settings]), RAW
    if evidence.reader == "file":
        reading = read_file(path, max_rows, format)
    elif evidence.reader == "table":
        table, is_truncated = read_dump(path, max_rows)
        reading = Reading(table, is_truncated=is_truncated)
    elif evidence.reader == "source":
        reading = Reading(read_source(path, format))
    else:
        reading, versions = read_file(path), evidence.made_by
    provenance = Provenance(
        *versions,
        reading.layout_profile,
        reading.header_quality,
        reading.is_truncated,
        reading.unsure,
    )
    return take_snapshot(reading.table, evidence.key, provenance)
