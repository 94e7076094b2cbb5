"""`ridescore check`: data against its description."""

import sys
from pathlib import Path

import click

from ridescore_assets.cli import options
from ridescore_assets.cli.lean import stay_lean


@click.command("check")
@click.argument("dataset")
@options.build_option
@options.data_option
@options.module_option
@options.descriptions_option
@options.json_option
def command(
    dataset: str,
    build: bool,
    data: Path | None,
    module: str | None,
    descriptions: Path | None,
    as_json: bool,
) -> None:
    """Check built data, or any file, against its description."""
    if not (module or build):
        stay_lean()
    from asset_checks.report import report
    from ridescore_assets.cli.whereabouts import find_datasets

    project = find_datasets(dataset, data, module, descriptions, build)
    found = project.check(dataset)
    if as_json:
        listed = [each.as_json() for each in found]
        options.echo_json({"dataset": dataset, "passed": not found, "findings": listed})
    else:
        click.echo(report(dataset, found, project.hints(dataset)))
    sys.exit(1 if found else 0)
