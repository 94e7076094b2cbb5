"""The `ridescore` command. Each subcommand is a module that loads its libraries when it runs."""

import atexit
import gc
import json
import sys

import click

from ridescore_assets.cli import build, check, describe, drift, load, publish, verify
from ridescore_core import CannotRun, UserError

_OBJECTS_BETWEEN_COLLECTIONS = 200_000
"""At Python's own 700, a tenth of a command's start-up is spent looking for garbage."""


class _PlainErrors(click.Group):
    def invoke(self, ctx: click.Context) -> None:
        as_json = "--json" in ctx.args
        try:
            super().invoke(ctx)
        except UserError as error:
            _stop(error, as_json)
        except BrokenPipeError:  # as after `| head`, which click ends quietly
            raise
        except OSError as error:
            cause = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
            _stop(CannotRun(cause or error), as_json)


def _stop(error: UserError, as_json: bool) -> None:
    click.echo(str(error), err=True)
    if as_json:
        click.echo(json.dumps({"error": str(error)}))
    sys.exit(error.exit_status)


@click.group(
    cls=_PlainErrors,
    commands=[each.command for each in (build, check, describe, drift, load, publish, verify)],
)
def main() -> None:
    """Publish data that explains itself, and notice when its sources change."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # or the exit is spent collecting the libraries' modules
