"""What the commands share: options, and printing JSON."""

import json
from collections.abc import Mapping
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
data_option = click.option(
    "--data",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Read this file, not built data.",
)
database_option = click.option(
    "--database", metavar="URL", help="Read a table of this database, such as duckdb:///wh.duckdb."
)
table_option = click.option(
    "--table", metavar="SCHEMA.TABLE", help="Which table of the database. Default: the dataset's."
)
format_option = click.option(
    "--format",
    multiple=True,
    metavar="KEY=VALUE",
    callback=lambda _context, _option, given: Format.from_options(given),
    help=f"Settle how a file is read. The keys are {', '.join(Format.model_fields)}.",
)
build_option = click.option("--build", is_flag=True, help="First build the dataset.")


def echo_json(document: Mapping[str, object]) -> None:
    """Print the one document that `--json` promises."""
    click.echo(json.dumps(document, indent=2, allow_nan=False))
