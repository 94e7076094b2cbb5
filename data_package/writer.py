"""Fill a folder with a package's files."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import yaml

from data_package.bundle import Bundle, BundledDataset
from data_package.dataset import Dataset
from data_package.descriptor import (
    DESCRIPTOR,
    PROFILE,
    STANDARD,
    Change,
    DatasetEntry,
    Descriptor,
    Hold,
    profile,
)
from data_package.imprint import imprint, sources
from data_package.package import hash_of
from data_package.site.pages import write_pages
from data_package.table_schema import table_schema
from descriptions.files import description_path
from descriptions.model import GRAMMAR_VERSION
from table_io.geoparquet import write_parquet


@dataclass(frozen=True)
class Edition:
    """Where a package stands among those before it."""

    version: str
    digest: str
    draft_because: tuple[str, ...]
    previous: str | None
    changes: tuple[Change, ...]
    accepted: Hold | None = None


def write_package(
    folder: Path, bundle: Bundle, datasets: Mapping[str, Dataset], edition: Edition
) -> None:
    (folder / "data").mkdir()
    (folder / "descriptions").mkdir()
    descriptor = Descriptor(
        standard=STANDARD,
        name=bundle.manifest.name,
        **imprint(bundle),
        sources=sources(bundle) or None,
        grammar=GRAMMAR_VERSION,
        profile=PROFILE,
        made_up=bundle.manifest.made_up,
        as_of=bundle.as_of,
        resources=tuple(_add_dataset(folder, bundled, datasets) for bundled in bundle.datasets),
        files={},
        **vars(edition),
    )
    write_pages(folder, descriptor, bundle.manifest, datasets)
    (folder / PROFILE).write_bytes((json.dumps(profile(), indent=2) + "\n").encode())
    written = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}
    files = {name: hash_of(folder / name) for name in sorted(written - descriptor.hashes.keys())}
    descriptor = descriptor.model_copy(update={"files": files})
    (folder / DESCRIPTOR).write_bytes(descriptor.as_json().encode())


def _add_dataset(
    folder: Path, bundled: BundledDataset, datasets: Mapping[str, Dataset]
) -> DatasetEntry:
    dataset = datasets[bundled.description.dataset]
    data_file = f"data/{dataset.name}.parquet"
    description_file = description_path(Path("descriptions"), dataset.name)
    write_parquet(dataset.table, folder / data_file)
    (folder / description_file).write_bytes(_description_text(bundled))
    return DatasetEntry(
        name=dataset.name,
        title=dataset.said.get("title"),
        description=dataset.said.get("description"),
        type="table",
        path=data_file,
        format="parquet",
        mediatype="application/vnd.apache.parquet",
        hash=hash_of(folder / data_file),
        rows=len(dataset.rows),
        description_file=description_file.as_posix(),
        facts=dict(bundled.facts),
        code=bundled.code,
        tolerated=bundled.tolerated,
        table_schema=table_schema(dataset, datasets),
    )


def _description_text(bundled: BundledDataset) -> bytes:
    """The author's own file, unless it holds removed columns."""
    live = tuple(column for column in bundled.description.columns if not column.removed)
    if live == bundled.description.columns:
        return bundled.document.to_bytes()
    description = bundled.description.model_copy(update={"columns": live})
    fields = description.model_dump(mode="json", exclude_defaults=True)
    return yaml.safe_dump(fields, sort_keys=False, encoding="utf-8", width=100)
