"""`ridescore load`"""

from pathlib import Path

import click


@click.command("load")
@click.argument("package", type=click.Path(path_type=Path))
@click.option("--database", required=True, metavar="URL", help="postgresql://user@host/name")
@click.option("--schema", default="public", show_default=True, help="Created if it is missing.")
def command(package: Path, database: str, schema: str) -> None:
    """Verify a package, then load it into PostgreSQL with PostGIS.

    PACKAGE is the package's folder, or its datapackage.json.
    """
    from data_package.postgres.loader import load
    from data_package.verifier import verify
    from table_io.printable import printable

    verified = verify(package)
    loaded = load(verified, database, schema)
    descriptor = verified.descriptor
    earlier = f"{loaded.before.package} {loaded.before.version}" if loaded.before else None
    if loaded.written:
        replacing = f", replacing {earlier}" if earlier else ""
        lines = [f"loaded {descriptor.name} {descriptor.version} into schema {schema}{replacing}"]
        lines += [f"  {resource.name}: {resource.rows:,} rows" for resource in descriptor.resources]
    else:
        lines = [f"nothing to do: this content is already loaded in schema {schema}, as {earlier}"]
    click.echo("\n".join(map(printable, lines)))
