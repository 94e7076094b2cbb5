"""Fill a folder with a package's files."""

import json
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from data_package.as_of import date_source
from data_package.bundle import CheckedData, Plan
from data_package.dataset import Dataset
from data_package.descriptor import (
    DESCRIPTOR,
    PROFILE,
    STANDARD,
    Change,
    DatasetEntry,
    Descriptor,
    Hold,
    PastCounts,
    profile,
)
from data_package.package import hash_of
from data_package.package_metadata import manifest_fields, sources
from data_package.site.pages import write_pages
from data_package.staging import StagedTable
from data_package.table_schema import has_nonstandard_values, table_schema
from descriptions import description_path, grammar_of, packaged_text
from table_io import annotate_parquet


@dataclass(frozen=True)
class VersionInfo:
    """The descriptor's fields that relate a package to the versions before it."""

    version: str
    digest: str
    draft_because: tuple[str, ...]
    previous: str | None
    changes: tuple[Change, ...]
    accepted: Hold | None = None
    past: dict[str, tuple[PastCounts, ...]] | None = None


def write_package(
    folder: Path, checked: CheckedData, info: VersionInfo, path_to_index: str, name: str
) -> None:
    """Write a package's data, descriptions, pages and descriptor into an empty folder.

    `path_to_index` leads from the package's final path to the packages folder, for its links.
    `name` is the last part of that path, which also names its page of changed rows.
    """
    plan = checked.plan
    (folder / "data").mkdir()
    (folder / "descriptions").mkdir()
    grammar = max(grammar_of(dataset.description) for dataset in checked.datasets.values())
    if any(has_nonstandard_values(c) for each in checked.datasets.values() for c in each.columns):
        grammar = 3  # A reader of grammar 2 would look for these values under `categories`.
    descriptor = Descriptor(
        standard=STANDARD,
        name=plan.manifest.name,
        **manifest_fields(plan.manifest),
        sources=sources(plan) or None,
        grammar=grammar,
        profile=PROFILE,
        as_of=plan.as_of,
        date_source=date_source(plan.manifest),
        resources=tuple(
            _add_dataset(folder, checked, each, info.version, grammar) for each in checked.datasets
        ),
        files={},
        **vars(info),
    )
    write_pages(folder, descriptor, plan.manifest, checked.datasets, path_to_index, name)
    (folder / PROFILE).write_bytes((json.dumps(profile(grammar), indent=2) + "\n").encode())
    written = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}
    files = {name: hash_of(folder / name) for name in sorted(written - descriptor.hashes.keys())}
    descriptor = descriptor.model_copy(update={"files": files})
    (folder / DESCRIPTOR).write_bytes(descriptor.as_json().encode())


def _add_dataset(
    folder: Path, checked: CheckedData, name: str, version: str, grammar: int
) -> DatasetEntry:
    dataset = checked.datasets[name]
    data_file = f"data/{name}.parquet"
    description_file = description_path(Path("descriptions"), name)
    _add_parquet(folder / data_file, dataset, checked.plan, version)
    (folder / description_file).write_bytes(
        packaged_text(dataset.description, checked.documents[name])
    )
    return DatasetEntry(
        name=name,
        title=dataset.documented_fields.get("title"),
        description=dataset.documented_fields.get("description"),
        type="table",
        path=data_file,
        format="parquet",
        mediatype="application/vnd.apache.parquet",
        hash=(file_hash := hash_of(folder / data_file)),
        values={file_hash: dataset.values_digest},
        rows=dataset.row_count,
        description_file=description_file.as_posix(),
        facts=dict(checked.plan.facts.get(name, {})),
        code=checked.plan.code.get(name),
        tolerated=tuple(checked.tolerated.get(name, ())),
        table_schema=table_schema(dataset, checked.datasets, grammar),
    )


def _add_parquet(path: Path, dataset: Dataset, plan: Plan, version: str) -> None:
    """Put the staged file in the package, with a footer that says what it and its columns are."""
    assert isinstance(dataset.table, StagedTable)
    staged = dataset.table.parquet
    if staged.stat().st_nlink == 1:  # Otherwise another package has it, whose footer must stay.
        with suppress(OSError):  # It is staged on another file system.
            path.hardlink_to(staged)
    if not path.exists():
        shutil.copyfile(staged, path)
    columns: dict[str, dict[str, str]] = {
        name: {key: fields[key] for key in ("label", "description", "unit") if key in fields}
        for name, fields in dataset.documented_columns.items()
    }
    about = {
        "package": plan.manifest.name,
        "version": version,
        "dataset": dataset.name,
        "as_of": str(plan.as_of),
        "made_up": json.dumps(plan.manifest.made_up),
        # Readers other than Arrow's see no metadata on a column.
        "columns": json.dumps(columns, ensure_ascii=False, sort_keys=True),
    }
    annotate_parquet(path, {f"ridescore:{key}": text for key, text in about.items()}, columns)
