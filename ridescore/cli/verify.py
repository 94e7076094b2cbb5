"""`ridescore verify`."""

import click

from ridescore_core import counted, printable


@click.command("verify")
@click.argument("package")
def command(package: str) -> None:
    """Check a package from its own files alone.

    PACKAGE is the path or URL of its archive, its folder or its datapackage.json.
    """
    from data_package import verify

    descriptor = verify(package).descriptor
    lines = [
        f"{descriptor.name} {descriptor.version} is sound: every file matches its hash, "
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
