"""Fill a folder with a package's files."""

import json
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import yaml

from data_package import manifest
from data_package.bundle import Bundle, BundledDataset
from data_package.dataset import Dataset
from data_package.descriptor import (
    DESCRIPTOR,
    PROFILE,
    STANDARD,
    Change,
    DatasetEntry,
    Descriptor,
    profile,
)
from data_package.package import hash_of
from data_package.site.pages import page, readme
from data_package.table_schema import table_schema
from descriptions.files import DescriptionError, description_path, read_description
from descriptions.model import GRAMMAR_VERSION


@dataclass(frozen=True)
class Edition:
    """Where a package stands among those before it."""

    version: str
    digest: str
    draft_because: tuple[str, ...]
    previous: str | None
    changes: tuple[Change, ...]


def write_package(
    folder: Path, bundle: Bundle, datasets: Mapping[str, Dataset], edition: Edition
) -> None:
    (folder / "data").mkdir()
    (folder / "descriptions").mkdir()
    publisher = manifest.SAMPLE if bundle.sample else manifest.REAL
    descriptor = Descriptor(
        standard=STANDARD,
        name=bundle.name,
        title=publisher.title,
        description=publisher.description,
        licenses=(publisher.licence,),
        contributors=publisher.contributors,
        sources=tuple(map(manifest.public_source, bundle.sources)),
        grammar=GRAMMAR_VERSION,
        profile=PROFILE,
        sample=bundle.sample,
        snapshot=bundle.snapshot_date,
        resources=tuple(_add_dataset(folder, bundled, datasets) for bundled in bundle.datasets),
        files={},
        **vars(edition),
    )
    texts = {
        "README.md": readme(descriptor),
        "index.html": page(descriptor, datasets),
        PROFILE: json.dumps(profile(), indent=2) + "\n",
    }
    for name, text in texts.items():
        (folder / name).write_bytes(text.encode())
    others = [*texts, *(resource.description_file for resource in descriptor.resources)]
    files = {name: hash_of(folder / name) for name in others}
    descriptor = descriptor.model_copy(update={"files": files})
    (folder / DESCRIPTOR).write_bytes(descriptor.as_json().encode())


def _add_dataset(
    folder: Path, bundled: BundledDataset, datasets: Mapping[str, Dataset]
) -> DatasetEntry:
    dataset = datasets[bundled.description.dataset]
    data_file = f"data/{dataset.name}.parquet"
    description_file = description_path(Path("descriptions"), dataset.name)
    shutil.copyfile(bundled.data_file, folder / data_file)
    _copy_description(bundled, folder / description_file)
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
        table_schema=table_schema(dataset, datasets),
    )


def _copy_description(bundled: BundledDataset, target: Path) -> None:
    """The author's own file, unless it holds removed columns or was edited since it was checked."""
    live = tuple(column for column in bundled.description.columns if not column.removed)
    description = bundled.description.model_copy(update={"columns": live})
    with suppress(FileNotFoundError, DescriptionError):
        shutil.copyfile(bundled.description_file, target)
        if read_description(target) == description:
            return
    fields = description.model_dump(mode="json", exclude_defaults=True)
    target.write_bytes(yaml.safe_dump(fields, sort_keys=False, encoding="utf-8", width=100))
