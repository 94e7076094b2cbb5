"""The `--format` option, which only the commands that take it should have to load."""

import click

from table_io.format import Format

format_option = click.option(
    "--format",
    multiple=True,
    metavar="KEY=VALUE",
    callback=lambda _context, _option, given: Format.from_options(given),
    help=f"Settle how a file is read. The keys are {', '.join(Format.model_fields)}.",
)
