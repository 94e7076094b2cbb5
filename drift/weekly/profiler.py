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
WHICH_TABLE = ("sheet", "layer")
"""The settings that choose a table in a file. The others say how to read it."""


def parser_versions() -> dict[Reader, str]:
    files = code_fingerprint(read_file.__module__)
    tables = code_fingerprint(read_dump.__module__)
    return {"file": files, "dataset": files, "table": tables, "source": files}


def profile(path: Path, evidence: Evidence, max_rows: int | None) -> SchemaSnapshot:
    """The row cap is for other people's tables: our own sources and datasets are read in full."""
    format = Format.model_validate(evidence.format)
    if evidence.reader == "table":
        table, is_truncated = read_dump(path, max_rows)
        reading = Reading(table, is_truncated=is_truncated)
    elif evidence.reader == "source":
        reading = Reading(read_source(path, format))
    else:
        reading = read_file(path, max_rows if evidence.reader == "file" else None, format)
    is_raw = evidence.reader != "dataset"
    parser, normalization = (evidence.parser_version, RAW) if is_raw else evidence.made_by
    # A setting is ours, as the reader is.
    settings = [f"{k}={value}" for k, value in format.settings.items() if k not in WHICH_TABLE]
    provenance = Provenance(
        parser and " ".join([parser, *settings]),
        normalization,
        reading.layout_profile,
        reading.header_quality,
        reading.is_truncated,
        reading.unsure,
    )
    return take_snapshot(reading.table, evidence.key, provenance)
