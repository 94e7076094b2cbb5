"""`ridescore check`: compare a dataset with its description."""

import sys
from dataclasses import replace
from pathlib import Path

import click

import asset_checks
import table_io
from ridescore.cli import options
from ridescore.cli.dataset_lookup import find_datasets


@click.command("check")
@click.argument("dataset")
@options.build_option
@options.data_option
@options.database_option
@options.table_option
@options.module_option
@options.descriptions_option
@options.json_option
def command(
    dataset: str,
    build: bool,
    data: Path | None,
    database: str | None,
    table: str | None,
    module: str | None,
    descriptions: Path | None,
    as_json: bool,
) -> None:
    """Check built data, a file or a database table against its description."""
    datasets = find_datasets(dataset, data, module, descriptions, build, database, table)
    datasets = replace(datasets, opened=table_io.print_assumptions)
    with asset_checks.loading_pandera():
        found = datasets.check(dataset)
    passed = all(each.tolerated for each in found)
    if as_json:
        listed = [each.as_json() for each in found]
        options.echo_json({"dataset": dataset, "passed": passed, "findings": listed})
    else:
        click.echo(asset_checks.format_report(dataset, found, datasets.hints(dataset)))
    sys.exit(0 if passed else 1)
