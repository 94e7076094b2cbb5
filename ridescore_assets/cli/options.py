"""What the commands share: options, and printing JSON."""

import json
from collections.abc import Mapping

import click

json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON document and nothing else."
)
source_option = click.option(
    "--source", metavar="S", help="sample, live, or a folder of dated snapshots."
)
run_date_option = click.option(
    "--run-date",
    metavar="D",
    help="Use the newest snapshot on or before this date, as YYYY-MM-DD. Default: today.",
)


def echo_json(document: Mapping[str, object]) -> None:
    click.echo(json.dumps(document, indent=2, allow_nan=False))
