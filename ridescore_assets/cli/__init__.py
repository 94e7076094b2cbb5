"""The `ridescore` command. Each subcommand is a module that loads its libraries when it runs."""

import atexit
import gc
import json
import sys
from importlib import import_module

import click

from table_io.errors import CannotRun, UserError

COMMANDS = ("build", "publish", "describe", "check", "verify", "load", "drift")
_OBJECTS_BETWEEN_COLLECTIONS = 200_000
"""At Python's own 700, a tenth of a command's start-up is spent looking for garbage."""


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"{__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> None:
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        as_json = "--json" in ctx.args
        try:
            super().invoke(ctx)
        except UserError as error:
            _stop(error, as_json)
        except OSError as error:
            _stop(CannotRun(error), as_json)


def _stop(error: UserError, as_json: bool) -> None:
    click.echo(str(error), err=True)
    if as_json:
        click.echo(json.dumps({"error": str(error)}))
    sys.exit(error.exit_status)


@click.group(cls=_Commands)
def main() -> None:
    """Publish data that explains itself, and notice when its sources change."""
    atexit.register(gc.freeze)  # or the exit is spent collecting the libraries' modules
