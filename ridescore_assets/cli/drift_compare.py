"""`ridescore drift compare`: two files as two versions of one resource."""

import sys
from pathlib import Path

import click

from ridescore_assets.cli.options import echo_json, json_option


@click.command("compare")
@click.argument("before", type=click.Path(path_type=Path))
@click.argument("after", type=click.Path(path_type=Path))
@json_option
def command(before: Path, after: Path, as_json: bool) -> None:
    """Classify two files as two versions of one resource. Exits with 1 if drift is unexplained."""
    from drift.cascade import classify_change
    from drift.gates import DriftContext
    from drift.profiling import take_snapshot
    from drift.snapshot import Provenance
    from table_io.readers.formats import read_file

    old, new = (take_snapshot(read_file(path).table, (), Provenance()) for path in (before, after))
    verdict = classify_change(old, new, DriftContext(like_for_like=True))
    if as_json:
        echo_json(verdict.as_json())
    else:
        click.echo(verdict.as_text())
    sys.exit(1 if verdict.is_actionable else 0)
