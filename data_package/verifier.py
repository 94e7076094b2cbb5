"""Verify a package from its own files alone, as a consumer does."""

import re
from collections.abc import Iterator

from asset_checks import check_table, example_text
from data_package.dataset import digest_of
from data_package.descriptor import DESCRIPTOR
from data_package.limits import exhaustion_reported
from data_package.location import on_disk
from data_package.package import InvalidPackage, Package, open_package
from data_package.stores.base import PathOrUrl
from data_package.table_schema import table_schema
from data_package.version import DRAFT
from descriptions import Description, grammar_of
from table_io import Table

# What file managers, macOS's archives and git leave in a folder without being asked.
_IGNORED_FILES = re.compile(r"(.*/)?(\.DS_Store|\._[^/]*|Thumbs\.db|desktop\.ini)|\.git/.*")


def verify(path: PathOrUrl) -> Package:
    """Return the package if it is valid, and otherwise raise an error that lists its problems.

    `path` is the path, bucket URL or web address of its folder, its descriptor or its archive.
    """
    with exhaustion_reported(), on_disk(path) as folder:
        package = open_package(folder, copy=True)
        # Each step relies on those before it: a schema is derived only from data that passed.
        for step in (_unlisted_files, _broken_references, _failed_checks, _descriptor_mismatches):
            if problems := list(step(package)):
                raise InvalidPackage(folder, problems)
        require_matching_digest(package)
    return package


def require_matching_digest(package: Package) -> None:
    descriptor = package.descriptor
    if digest_of(descriptor.name, package.datasets, descriptor.grammar) != descriptor.digest:
        problem = f"its data and descriptions do not give the digest in {DESCRIPTOR}"
        raise InvalidPackage(package.folder, [problem])


def _unlisted_files(package: Package) -> Iterator[str]:
    listed = {package.folder / path for path in (DESCRIPTOR, *package.descriptor.hashes)}
    for path in sorted(package.folder.rglob("*")):
        is_folder = path.is_dir() and not path.is_symlink()
        name = path.relative_to(package.folder).as_posix()
        if not (is_folder or path in listed or _IGNORED_FILES.fullmatch(name)):
            yield f"{name} is not listed in {DESCRIPTOR}"


def _broken_references(package: Package) -> Iterator[str]:
    for dataset in package.datasets.values():
        for reference in dataset.description.references:
            if reference.dataset not in package.datasets:
                yield f"{dataset.name} references {reference.dataset}, which the package lacks"


def _failed_checks(package: Package) -> Iterator[str]:
    def referenced(name: str) -> tuple[Description, Table]:
        return package.datasets[name].description, package.datasets[name].table

    for name, dataset in package.datasets.items():
        found = check_table(
            dataset.description,
            dataset.table,
            referenced,
            package.descriptor.grammar,
            package.descriptor.as_of,
        )
        for finding in (each for each in found if not each.tolerated):
            yield f"{name}: {finding.check}: {finding.message}"
            yield from (f"    {example_text(example)}" for example in finding.examples[:1])


def _descriptor_mismatches(package: Package) -> Iterator[str]:
    descriptor = package.descriptor
    if (descriptor.version == DRAFT) != bool(descriptor.draft_because):
        yield f"{DESCRIPTOR} disagrees with itself on whether the package is a draft"
    for resource in descriptor.resources:
        dataset = package.datasets[resource.name]
        stated = resource.table_schema
        derived = table_schema(dataset, package.datasets, descriptor.grammar)
        if grammar_of(dataset.description) > max(descriptor.grammar, 2):
            yield f"{resource.name}: its description needs a later grammar than {DESCRIPTOR} gives"
        for name in set(dataset.table.schema.names) - dataset.description.types.keys():
            yield f"{resource.name}: the column {name} is not described"
        recorded = resource.values.get(resource.hash, dataset.values_digest)
        claims: dict[str, tuple[object, object]] = {
            "title": (resource.title, dataset.documented_fields.get("title")),
            "description": (resource.description, dataset.documented_fields.get("description")),
            "number of rows": (resource.rows, dataset.row_count),
            "values": (recorded, dataset.values_digest),
            "key": (stated.primary_key, derived.primary_key),
            "rules": (stated.rules, derived.rules),
            "references": (stated.foreign_keys, derived.foreign_keys),
            "columns": ([f.name for f in stated.fields], [f.name for f in derived.fields]),
        }
        fields = {field.name: field for field in stated.fields}
        claims |= {f"column {f.name}": (fields.get(f.name, f), f) for f in derived.fields}
        for what, (claimed, actual) in claims.items():
            if claimed != actual:
                yield f"{resource.name}: {DESCRIPTOR} disagrees with the files on its {what}"
