"""`ridescore load`."""

import click

from ridescore_core import printable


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
        lines += [f"  {line}" for line in loaded.changes.lines(descriptor)]
        lines += ["This was a dry run: nothing was changed."] * dry_run
    else:
        lines = [f"nothing to do: this content is already loaded in schema {schema}, as {earlier}"]
    click.echo("\n".join(map(printable, lines)))
