"""`ridescore load`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from ridescore_core import counted, printable

if TYPE_CHECKING:
    from data_package import Descriptor, Replaced


@click.command("load")
@click.argument("package")
@click.option("--database", required=True, metavar="URL", help="postgresql://user@host/name")
@click.option("--schema", default="public", show_default=True, help="Created if it is missing.")
@click.option("--dry-run", is_flag=True, help="Say what the load would change, and change nothing.")
def command(package: str, database: str, schema: str, dry_run: bool) -> None:
    """Verify a package, then load it into PostgreSQL with PostGIS.

    PACKAGE is the path or URL of its archive, its folder or its datapackage.json.
    """
    from data_package import load, verify

    verified = verify(package)
    loaded = load(verified, database, schema, dry_run)
    descriptor = verified.descriptor
    earlier = f"{loaded.before.package} {loaded.before.version}" if loaded.before else None
    if loaded.written:
        replacing = f", replacing {earlier}" if earlier else ""
        verb = "would load" if dry_run else "loaded"
        lines = [f"{verb} {descriptor.name} {descriptor.version} into schema {schema}{replacing}"]
        lines += [f"  {line}" for line in _tables(descriptor, loaded.replaced)]
        lines += ["This was a dry run: nothing was changed."] * dry_run
    else:
        lines = [f"nothing to do: this content is already loaded in schema {schema}, as {earlier}"]
    click.echo("\n".join(map(printable, lines)))


def _tables(package: "Descriptor", replaced: "Replaced") -> Iterator[str]:
    for resource in package.resources:
        name = resource.name
        if name in replaced.made:
            done = ["table made anew" if name in replaced.dropped else "table created"]
        else:
            done = [f"column {column} added" for column in replaced.added_columns[name]]
            done += [f"{n:,} {verb}" for verb, n in replaced.refreshed[name]._asdict().items() if n]
        yield f"{name}: {counted(resource.rows, 'row')} ({', '.join(done) or 'unchanged'})"
    yield from (f"{name}: table dropped" for name in replaced.dropped if name not in replaced.made)
    yield from (f"{view.words}: made anew" for view in replaced.views)
