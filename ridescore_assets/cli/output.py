"""What the commands share in how they print."""

import json
from collections.abc import Mapping

import click

json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON document and nothing else."
)


def echo_json(document: Mapping[str, object]) -> None:
    click.echo(json.dumps(document, indent=2, allow_nan=False))
