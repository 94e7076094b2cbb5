"""Load a verified package into a schema, in one transaction, if it may go there."""

from dataclasses import dataclass

from psycopg import sql

from asset_checks.text import plain
from ridescore_assets.errors import CannotRun, DataError
from ridescore_assets.package.descriptor import Descriptor
from ridescore_assets.package.opening import Package
from ridescore_assets.package.postgres.catalog import has_schema, relations_named
from ridescore_assets.package.postgres.connection import transaction
from ridescore_assets.package.postgres.copying import freeze_rows
from ridescore_assets.package.postgres.layout import layout_of, require_whole_name
from ridescore_assets.package.postgres.ledger import LEDGER, Load, last_load, record_load
from ridescore_assets.package.postgres.postgis import require_postgis
from ridescore_assets.package.postgres.replacing import replace_tables
from ridescore_assets.package.postgres.table import SqlTable
from ridescore_assets.package.version import DRAFT

_ONE_LOAD_AT_A_TIME = int.from_bytes(b"ridescor")


@dataclass(frozen=True)
class Loaded:
    written: bool
    before: Load | None


def load(package: Package, url: str, schema: str) -> Loaded:
    require_whole_name(schema)
    descriptor, datasets = package.descriptor, package.datasets
    with transaction(url) as database:
        database.execute("SELECT pg_advisory_xact_lock(%s)", [_ONE_LOAD_AT_A_TIME])
        before = last_load(database, schema)
        ours = before.tables if before else {}
        if taken := relations_named(database, schema, datasets.keys() - ours.keys()):
            raise CannotRun(
                f"{plain(', '.join(taken))}: not created by ridescore, and so not overwritten\n"
                "Nothing was changed. Rename what is in the way, or load into another --schema."
            )
        if before and before.digest == descriptor.digest and ours.keys() == datasets.keys():
            return Loaded(False, before)
        if before and before.digest != descriptor.digest:
            _require_successor(descriptor, before)

        if any(dataset.table.geometry for dataset in datasets.values()):
            require_postgis(database)
        if not has_schema(database, schema):
            database.execute(sql.SQL("CREATE SCHEMA {}").format(sql.Identifier(schema)))
        layouts = {name: layout_of(database, dataset) for name, dataset in datasets.items()}
        tables = {
            name: SqlTable(database, schema, datasets[name], layouts[name]) for name in layouts
        }
        frozen = replace_tables(database, schema, ours, tables)
        record_load(database, schema, descriptor, layouts)
        if frozen:
            freeze_rows(database, sql.Identifier(schema, LEDGER))
    return Loaded(True, before)


def _require_successor(package: Descriptor, before: Load) -> None:
    """An older version may replace a newer one: that is how to roll back."""
    if package.sample != before.sample:
        refusal = "a made-up sample never replaces real data" if package.sample else None
    elif before.version == DRAFT:
        refusal = None
    elif package.version == DRAFT:
        refusal = "a draft never replaces a published version"
    elif (package.name, package.version) == (before.package, before.version):
        refusal = (
            "this package has other content under the same version "
            f"(digest {package.digest}, loaded {before.digest})"
        )
    else:
        refusal = None
    if refusal:
        raise DataError(
            plain(f"{before.package} {before.version} is loaded, and {refusal}")
            + "\nNothing was changed. Load a newly numbered package, or use another --schema."
        )
