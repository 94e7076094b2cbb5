"""Labelled pairs of real files: a folder with a `cases.json`, and a folder of two for each case."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pyarrow as pa

from drift.profiling import take_snapshot
from drift.snapshot import Provenance, SchemaSnapshot
from table_io.crs import LON_LAT
from table_io.readers.opening import read_file
from table_io.table import Table


@dataclass(frozen=True)
class Pair:
    id: str
    owner: str
    right_answers: tuple[str, ...]
    """The labelled class or `no_change`, then any other that is acceptable."""
    renames: dict[str, str]
    undecided: frozenset[str]
    """The removed columns whose successor the labels leave open."""
    before: pa.Table
    after: pa.Table

    @property
    def is_refresh(self) -> bool:
        return self.right_answers[0] == "no_change"

    @cached_property
    def snapshots(self) -> tuple[SchemaSnapshot, SchemaSnapshot]:
        return snapshot_of(self.before), snapshot_of(self.after)


def table_of(data: pa.Table) -> Table:
    """Wrap data as a `Table`. CSV has no binary columns, so any such is planted geometry."""
    shapes = {field.name: LON_LAT for field in data.schema if field.type == pa.binary()}
    return Table.of(data, shapes, exact_types=False)


def snapshot_of(data: pa.Table) -> SchemaSnapshot:
    return take_snapshot(table_of(data), (), Provenance())


def read_pairs(folders: Iterable[Path], refreshes_only: bool = False) -> list[Pair]:
    return [
        Pair(
            id=case["id"],
            owner=case["repo"].partition("/")[0],
            right_answers=(case["change"], *case["also_acceptable"]),
            renames=case["renames"],
            undecided=frozenset(case["ambiguous"]),
            before=read_file(folder / case["id"] / "before.csv").table.read(),
            after=read_file(folder / case["id"] / "after.csv").table.read(),
        )
        for folder in folders
        for case in json.loads((folder / "cases.json").read_text(encoding="utf-8"))
        if case["change"] == "no_change" or not refreshes_only
    ]
