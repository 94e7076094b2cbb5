"""`ridescore verify`, `load` and `withdraw`: the commands for a published package."""

import click

import data_package
from ridescore_core import counted, printable


@click.command()
@click.argument("package")
def verify(package: str) -> None:
    """Check a package from its own files alone.

    PACKAGE is the path, URL or bucket URL of its archive, its folder or its datapackage.json.
    """
    descriptor = data_package.verify(package).descriptor
    lines = [
        f"{descriptor.name} {descriptor.version} is valid: every file matches its hash, "
        "and the data agrees with its descriptions",
        *(
            f"  {resource.name}: {counted(resource.rows, 'row')}"
            for resource in descriptor.resources
        ),
        f"  digest: {descriptor.digest}",
        *(f"  a draft, because {reason}" for reason in descriptor.draft_because),
        *(f"  tolerated in {r.name}: {line}" for r in descriptor.resources for line in r.tolerated),
    ]
    if descriptor.accepted:
        lines += [f"  held, and then accepted: {reason}" for reason in descriptor.accepted.reasons]
    if descriptor.made_up:
        lines.append("  its data is made up")
    click.echo("\n".join(map(printable, lines)))


@click.command()
@click.argument("package")
@click.option("--database", required=True, metavar="URL", help="postgresql://user@host/name")
@click.option("--schema", default="public", show_default=True, help="Created if it is missing.")
@click.option("--dry-run", is_flag=True, help="Say what the load would change, and change nothing.")
@click.option("--replace", is_flag=True, help="Drop a different package that the schema holds.")
def load(package: str, database: str, schema: str, dry_run: bool, replace: bool) -> None:
    """Verify a package, then load it into PostgreSQL with PostGIS.

    PACKAGE is the path, URL or bucket URL of its archive, its folder or its datapackage.json.
    """
    verified = data_package.verify(package)
    loaded = data_package.load(verified, database, schema, dry_run, replace)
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


@click.command()
@click.argument("version")
@click.option("--into", required=True, metavar="PLACE", help="The folder or bucket of versions.")
@click.option("--reason", required=True, metavar="TEXT", help="Why. Everyone can read this.")
def withdraw(version: str, into: str, reason: str) -> None:
    """Delete a version's data for good, and leave its number with the reason."""
    warnings = data_package.withdraw(version, into, reason)
    click.echo(f"withdrew {version}: its data, archive and pages are deleted")
    for warning in warnings:
        click.echo(f"warning: {warning}", err=True)
