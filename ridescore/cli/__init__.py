"""The `ridescore` command. It starts quickly, since `package.name` is imported on first use."""

import atexit
import gc
import json
import sys

import click

from ridescore.cli import check, describe, drift, export, publish
from ridescore.cli.packages import load, verify, withdraw
from ridescore.cli.project import builtin_project
from ridescore_core import CannotRun, UserError

_OBJECTS_BETWEEN_COLLECTIONS = 200_000
"""At Python's own 700, a tenth of a command's start-up is spent looking for garbage."""


class _Commands(click.Group):
    """Adds the built-in project's commands, and shows a user's error without a stack trace."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted({*self.commands, *(str(each.name) for each in builtin_project().COMMANDS)})

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.commands:
            for command in builtin_project().COMMANDS:
                self.add_command(command)
        return super().get_command(ctx, cmd_name)

    def invoke(self, ctx: click.Context) -> None:
        as_json = "--json" in ctx.args
        try:
            super().invoke(ctx)
        except UserError as error:
            _exit_with(error, as_json)
        except BrokenPipeError:  # as after `| head`, which click ends quietly
            raise
        except OSError as error:
            cause = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
            _exit_with(CannotRun(cause or error), as_json)


def _exit_with(error: UserError, as_json: bool) -> None:
    click.echo(str(error), err=True)
    if as_json:
        click.echo(json.dumps({"error": str(error)}))
    sys.exit(error.exit_status)


@click.group(
    cls=_Commands,
    commands=[
        check.command,
        describe.command,
        drift.command,
        export.command,
        publish.command,
        load,
        verify,
        withdraw,
    ],
)
def main() -> None:
    """Publish data that explains itself, and notice when its sources change."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # or the exit is spent collecting the libraries' modules
