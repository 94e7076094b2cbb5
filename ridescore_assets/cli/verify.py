"""`ridescore verify`"""

from pathlib import Path

import click


@click.command("verify")
@click.argument("package", type=click.Path(path_type=Path))
def command(package: Path) -> None:
    """Check a package from its own files alone.

    PACKAGE is the package's folder, or its datapackage.json.
    """
    from data_package.verifier import verify
    from table_io.printable import printable

    descriptor = verify(package).descriptor
    lines = [
        f"{descriptor.name} {descriptor.version} is sound: every file matches its hash, "
        "and the data agrees with its descriptions",
        *(f"  {resource.name}: {resource.rows:,} rows" for resource in descriptor.resources),
        f"  digest: {descriptor.digest}",
        *(f"  a draft, because {reason}" for reason in descriptor.draft_because),
    ]
    if descriptor.made_up:
        lines.append("  its data is made up")
    click.echo("\n".join(map(printable, lines)))
