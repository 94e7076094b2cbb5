"""Fill a folder with a package's files."""

import json
from dataclasses import dataclass
from pathlib import Path

import yaml

from data_package.bundle import Bundle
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
from data_package.package import hash_of
from data_package.package_metadata import imprint, sources
from data_package.site.pages import write_pages
from data_package.table_schema import table_schema
from descriptions import GRAMMAR_VERSION, description_path
from table_io import write_parquet


@dataclass(frozen=True)
class Edition:
    """Where a package stands among those before it."""

    version: str
    digest: str
    draft_because: tuple[str, ...]
    previous: str | None
    changes: tuple[Change, ...]
    accepted: Hold | None = None


def write_package(folder: Path, bundle: Bundle, edition: Edition, home: str) -> None:
    """`home` is the way from where it will lie to the packages folder, for its pages' links."""
    plan = bundle.plan
    (folder / "data").mkdir()
    (folder / "descriptions").mkdir()
    descriptor = Descriptor(
        standard=STANDARD,
        name=plan.manifest.name,
        **imprint(plan.manifest),
        sources=sources(plan) or None,
        grammar=GRAMMAR_VERSION,
        profile=PROFILE,
        as_of=plan.as_of,
        resources=tuple(_add_dataset(folder, bundle, name) for name in bundle.datasets),
        files={},
        **vars(edition),
    )
    write_pages(folder, descriptor, plan.manifest, bundle.datasets, home)
    (folder / PROFILE).write_bytes((json.dumps(profile(), indent=2) + "\n").encode())
    written = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}
    files = {name: hash_of(folder / name) for name in sorted(written - descriptor.hashes.keys())}
    descriptor = descriptor.model_copy(update={"files": files})
    (folder / DESCRIPTOR).write_bytes(descriptor.as_json().encode())


def _add_dataset(folder: Path, bundle: Bundle, name: str) -> DatasetEntry:
    dataset = bundle.datasets[name]
    data_file = f"data/{name}.parquet"
    description_file = description_path(Path("descriptions"), name)
    write_parquet(dataset.table, folder / data_file)
    (folder / description_file).write_bytes(_description_text(bundle, name))
    return DatasetEntry(
        name=name,
        title=dataset.said.get("title"),
        description=dataset.said.get("description"),
        type="table",
        path=data_file,
        format="parquet",
        mediatype="application/vnd.apache.parquet",
        hash=hash_of(folder / data_file),
        rows=len(dataset.rows),
        description_file=description_file.as_posix(),
        facts=dict(bundle.plan.facts.get(name, {})),
        code=bundle.plan.code.get(name),
        tolerated=tuple(bundle.tolerated.get(name, ())),
        table_schema=table_schema(dataset, bundle.datasets),
    )


def _description_text(bundle: Bundle, name: str) -> bytes:
    """The author's own file, unless it holds removed columns."""
    described = bundle.datasets[name].description
    live = tuple(column for column in described.columns if not column.removed)
    if live == described.columns:
        return bundle.documents[name].to_bytes()
    fields = described.model_copy(update={"columns": live}).model_dump(
        mode="json", exclude_defaults=True
    )
    return yaml.safe_dump(fields, sort_keys=False, encoding="utf-8", width=100)
