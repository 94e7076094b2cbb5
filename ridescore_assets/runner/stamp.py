"""A stamp records, inside a dataset's Parquet file, the inputs and code that built it."""

from collections.abc import Mapping
from datetime import date
from pathlib import Path

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from ridescore_assets.runner.stage import Stage
from ridescore_assets.sources.declared import SNAPSHOT_DATE, Source
from ridescore_assets.sources.raw_snapshot import RawSnapshot, file_hash
from ridescore_core import atomic_file
from table_io import Table, content_digest, write_parquet

_KEY = b"ridescore:stamp"


class Stamp(msgspec.Struct, frozen=True):
    snapshot: date
    inputs: Mapping[str, str]
    """By the stage's parameter: a source file's hash, a dataset's content digest, or the date."""
    parser_version: str
    normalization_version: str
    content: str
    rows: int
    facts: Mapping[str, int | float]
    untracked_input: str | None = msgspec.field(default=None, name="unseen")
    """Why this stage, or one upstream, may have read something that `inputs` does not cover."""


def input_hashes(stage: Stage, snapshot: RawSnapshot, built: Mapping[str, Stamp]) -> dict[str, str]:
    """Return the hash of each input that the stage would read now, as `Stamp.inputs` holds it."""
    return {
        **{name: _source_hash(source, snapshot) for name, source in stage.sources.items()},
        **{name: built[name].content for name in stage.datasets},
        **({SNAPSHOT_DATE: str(snapshot.date)} if stage.reads_date else {}),
    }


def _source_hash(source: Source, snapshot: RawSnapshot) -> str:
    settings = (f"{name}={value}" for name, value in source.entry.format.settings.items())
    return " ".join([file_hash(snapshot.path(source)), *settings])


def write_stamped(table: Table, stamp: Stamp, path: Path) -> None:
    with atomic_file(path) as partial:
        write_parquet(table, partial, {_KEY: msgspec.json.encode(stamp)})


def read_stamp(path: Path) -> Stamp | None:
    """Return the file's stamp, or None if the file is missing, damaged or edited since."""
    try:
        table = pq.ParquetFile(path).read()
        stamp = msgspec.json.decode((table.schema.metadata or {}).get(_KEY, b""), type=Stamp)
    except (OSError, pa.ArrowException, msgspec.MsgspecError):
        return None
    return stamp if content_digest(table) == stamp.content else None
