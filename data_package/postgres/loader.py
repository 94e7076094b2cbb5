"""Load a verified package into a schema, in one transaction."""

from dataclasses import dataclass

from data_package.descriptor import Descriptor
from data_package.limits import exhaustion_reported
from data_package.package import Package
from data_package.postgres.catalog import Schema
from data_package.postgres.connection import require_postgis, transaction
from data_package.postgres.ddl import layout_of, require_whole_name
from data_package.postgres.load_history import (
    LOAD_HISTORY,
    Load,
    last_load,
    other_digest,
    record_load,
)
from data_package.postgres.table import SqlTable
from data_package.postgres.table_changes import TableChanges, replace_tables
from data_package.version import DRAFT
from ridescore_core import CannotRun, DataError, printable

_ONE_LOAD_AT_A_TIME = int.from_bytes(b"ridescor")


@dataclass(frozen=True)
class Loaded:
    """The outcome of a load, with the load that came before it."""

    before: Load | None
    changes: TableChanges
    written: bool
    """False if the tables already had exactly this content."""


def load(
    package: Package, url: str, schema_name: str, dry_run: bool = False, replace: bool = False
) -> Loaded:
    """Make the schema's tables match the package.

    A dry run does all the same work, and so meets every obstacle, and then rolls it back. Only
    with `replace` does it take the place of a package that has another name.
    """
    require_whole_name(schema_name)
    descriptor, datasets = package.descriptor, package.datasets
    with exhaustion_reported(), transaction(url) as database:
        database.execute("SELECT pg_advisory_xact_lock(%s)", [_ONE_LOAD_AT_A_TIME])
        schema = Schema(database, schema_name)
        before = last_load(schema)
        ours = before.tables if before else {}
        if existing := schema.existing(datasets.keys() - ours.keys()):
            raise CannotRun(
                f"{printable(', '.join(existing))}: not created by ridescore, and so not "
                "overwritten\nNothing was changed. Rename what is in the way, or load into "
                "another --schema."
            )
        if before:
            _require_replaceable(descriptor, before, other_digest(schema, descriptor))
            # Real data may always take the place of made-up data, which a sample names differently.
            is_sample = before.made_up and not descriptor.made_up
            if before.package != descriptor.name and not (replace or is_sample):
                raise DataError(
                    printable(
                        f"schema {schema_name} holds {before.package} {before.version}, whose "
                        f"tables {descriptor.name} would drop or overwrite"
                    )
                    + "\nNothing was changed. Use another --schema, or pass --replace."
                )

        if any(dataset.table.geometry for dataset in datasets.values()):
            require_postgis(database)
        schema.create_if_missing()
        layouts = {name: layout_of(database, each, datasets) for name, each in datasets.items()}
        tables = {name: SqlTable(schema, datasets[name], layouts[name]) for name in layouts}
        changes = replace_tables(schema, ours, tables)
        written = changes.has_changes or not (before and _is_recorded(descriptor, before))
        if dry_run or not written:
            database.rollback()
        else:
            record_load(schema, descriptor, layouts)
            if changes.frozen:
                schema[LOAD_HISTORY].freeze_rows()
    return Loaded(before, changes, written)


def _is_recorded(package: Descriptor, before: Load) -> bool:
    """Return whether the last load's record already covers this package.

    The same content needs a new record once it is numbered or real, since that record protects it.
    """
    is_released = before.version == DRAFT != package.version
    return (before.digest, before.made_up) == (package.digest, package.made_up) and not is_released


def _require_replaceable(package: Descriptor, before: Load, conflicting_digest: str | None) -> None:
    """Raise an error unless the package may replace the loaded one. An older version may."""
    refusal: str | None = None
    is_same = package.digest == before.digest
    if package.made_up and not before.made_up:
        refusal = "made-up data never replaces real data"
    elif package.version == DRAFT:
        is_free = is_same or before.version == DRAFT or package.made_up != before.made_up
        refusal = None if is_free else "a draft never replaces a published version"
    elif conflicting_digest and not (is_same and package.version == before.version):
        refusal = (
            f"this package has other content under the same version as an earlier load of "
            f"{package.version} (digest {package.digest}, loaded {conflicting_digest})"
        )
    if refusal:
        raise DataError(
            printable(f"{before.package} {before.version} is loaded, and {refusal}")
            + "\nNothing was changed. Load a newly numbered package, or use another --schema."
        )
