"""What a built dataset records about its own making, inside its Parquet file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from drift import short_hash
from ridescore_assets.runner.stage import Stage
from ridescore_assets.sources.declared import SNAPSHOT_DATE, Source
from ridescore_assets.sources.raw_snapshot import RawSnapshot, file_hash
from ridescore_core import atomic_file
from table_io import Table, content_digest, write_parquet

_KEY = b"ridescore:stamp"


@dataclass(frozen=True)
class Stamp:
    snapshot: date
    inputs: Mapping[str, str]
    """By the stage's parameter: a source file's hash, a dataset's content digest, or the date."""
    parser_version: str
    normalization_version: str
    content: str
    rows: int
    facts: Mapping[str, int | float]
    files: Mapping[str, str] = field(default_factory=dict)
    """The state of each file that the stage, or one before it, read for itself."""
    unseen: str | None = None
    """Why the stage may have read more than is stamped here. If so, it is never current."""

    @property
    def method(self) -> str:
        """A fingerprint of all that made the data but its sources: code and look-up files."""
        if not self.files:
            return self.normalization_version
        return short_hash(self.normalization_version, *sorted(self.files.values()))


def inputs_of(stage: Stage, snapshot: RawSnapshot, built: Mapping[str, Stamp]) -> dict[str, str]:
    """What the stage would read now, as a stamp records it."""
    return {
        **{name: _as_read(source, snapshot) for name, source in stage.sources.items()},
        **{name: built[name].content for name in stage.datasets},
        **({SNAPSHOT_DATE: str(snapshot.date)} if stage.reads_date else {}),
    }


def _as_read(source: Source, snapshot: RawSnapshot) -> str:
    settings = (f"{name}={value}" for name, value in source.entry.format.settings.items())
    return " ".join([file_hash(snapshot.path(source)), *settings])


def write_stamped(table: Table, stamp: Stamp, path: Path) -> None:
    with atomic_file(path) as partial:
        write_parquet(table, partial, {_KEY: msgspec.json.encode(stamp)})


def read_stamp(path: Path) -> Stamp | None:
    """None unless the file is there, whole, and still holds what its stage wrote."""
    try:
        table = pq.ParquetFile(path).read()
        stamp = msgspec.json.decode((table.schema.metadata or {}).get(_KEY, b""), type=Stamp)
    except (OSError, pa.ArrowException, msgspec.MsgspecError):
        return None
    return stamp if content_digest(table) == stamp.content else None
