"""`ridescore check`: compare a dataset with its description."""

import sys
from dataclasses import replace
from typing import Any

import click

import asset_checks
import table_io
from ridescore.cli import options
from ridescore.cli.dataset_lookup import DatasetLookup


@click.command("check")
@click.argument("dataset")
@options.lookup_options
@options.json_option
def command(dataset: str, as_json: bool, **where: Any) -> None:
    """Check built data, a file or a database table against its description."""
    datasets = replace(DatasetLookup(**where).datasets(dataset), opened=table_io.print_assumptions)
    with asset_checks.loading_pandera():
        found = datasets.check(dataset)
    passed = all(each.tolerated for each in found)
    if as_json:
        listed = [each.as_json() for each in found]
        options.echo_json({"dataset": dataset, "passed": passed, "findings": listed})
    else:
        click.echo(asset_checks.format_report(dataset, found, datasets.hints(dataset)))
    sys.exit(0 if passed else 1)
