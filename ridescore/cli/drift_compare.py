"""`ridescore drift compare`: two files as two versions of one resource, or of several."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ridescore.cli import options
from ridescore_core import printable
from table_io import Format

if TYPE_CHECKING:
    from drift import Verdict

_NO_HEADER = "it is read as having no header, since the other file has its first row as data"


@click.command("compare")
@click.argument("before", type=click.Path(path_type=Path))
@click.argument("after", type=click.Path(path_type=Path))
@options.format_option
@options.json_option
def command(before: Path, after: Path, format: Format, as_json: bool) -> None:
    """Classify two files as two versions of one resource. Exits with 1 if drift is unexplained."""
    from table_io import tables_in

    unsure: list[str] = []
    verdicts = {
        name: _verdict([(before, old), (after, new)], name, unsure)
        for name, (old, new) in _pairs(tables_in(before, format), tables_in(after, format)).items()
    }
    worst = max(verdicts.values(), key=lambda each: each.is_actionable)
    if as_json:
        tables = {"tables": {name: each.as_json() for name, each in verdicts.items()}}
        options.echo_json(
            worst.as_json()
            | (tables if len(verdicts) > 1 else {})
            | ({"unsure": unsure} if unsure else {})
        )
    else:
        for name, verdict in verdicts.items():
            click.echo(f"{printable(name)}: " * (len(verdicts) > 1) + verdict.as_text())
        for sentence in unsure:
            click.echo(f"unsure: {printable(sentence)}")
    sys.exit(1 if worst.is_actionable else 0)


def _pairs(
    old: dict[str, Format], new: dict[str, Format]
) -> dict[str, tuple[Format | None, Format | None]]:
    """Pair two files' tables by name. A lone leftover on each side counts as renamed."""
    removed, added = old.keys() - new.keys(), new.keys() - old.keys()
    if len(removed) == len(added) == 1:
        [was], [now] = removed, added
        old = {now if name == was else name: format for name, format in old.items()}
    return {name: (old.get(name), new.get(name)) for name in old | new}


def _verdict(sides: list[tuple[Path, Format | None]], name: str, unsure: list[str]) -> "Verdict":
    """Classify one pair of tables. A table that a file lacks counts as having no columns."""
    import pyarrow as pa

    from drift import (
        DriftContext,
        Provenance,
        WholeTables,
        classify_change,
        diff_snapshots,
        take_snapshot,
    )
    from table_io import ReadResult, Table, header_is_record, read_file

    absent, tables, snapshots = ReadResult(Table.of(pa.table({}))), [], []
    readings = [read_file(path, format=format) if format else absent for path, format in sides]
    for (path, format), reading, other in zip(sides, readings, readings[::-1], strict=True):
        if format and header_is_record(reading.table, other.table):
            reading = read_file(path, format=format.with_settings(header_rows=0))
            reading = replace(reading, unsure=(_NO_HEADER, *reading.unsure))
        tables.append(reading.table)
        snapshots.append(take_snapshot(reading.table, (), Provenance()))
        unsure += [f"{path}{f', {name}' * bool(name)}: {each}" for each in reading.unsure]
    before, after = snapshots
    diff = diff_snapshots(before, after, tables=WholeTables(tables[0], tables[1]))
    return classify_change(before, after, DriftContext(like_for_like=True, diff=diff))
