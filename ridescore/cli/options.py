"""What the commands share: options, and printing JSON."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path

import click

from table_io import Format

json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON document and nothing else."
)
module_option = click.option(
    "--module",
    "-m",
    metavar="MODULE",
    help="The module or file of your Definitions. Default: the one in pyproject.toml.",
)
descriptions_option = click.option(
    "--descriptions",
    type=click.Path(path_type=Path),
    metavar="FOLDER",
    help="Where the descriptions are. It wins over RIDESCORE_DESCRIPTIONS.",
)
_LOOKUP_OPTIONS = (
    click.option("--build", is_flag=True, help="First build the dataset."),
    click.option(
        "--data",
        type=click.Path(path_type=Path),
        metavar="FILE",
        help="Read this file, not built data.",
    ),
    click.option(
        "--database",
        metavar="URL",
        help="Read a table of this database, such as duckdb:///wh.duckdb.",
    ),
    click.option(
        "--table",
        metavar="SCHEMA.TABLE",
        help="Which table of the database. Default: the dataset's.",
    ),
    module_option,
    descriptions_option,
)
format_option = click.option(
    "--format",
    multiple=True,
    metavar="KEY=VALUE",
    callback=lambda _context, _option, given: Format.from_options(given),
    help=f"Settle how a file is read. The keys are {', '.join(Format.model_fields)}.",
)


def lookup_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options that are the fields of a `DatasetLookup`."""
    for option in reversed(_LOOKUP_OPTIONS):
        command = option(command)
    return command


def echo_json(document: Mapping[str, object]) -> None:
    """Print the one document that `--json` promises."""
    click.echo(json.dumps(document, indent=2, allow_nan=False))
