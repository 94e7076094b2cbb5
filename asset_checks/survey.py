"""One pass over a table on every core, keeping only what decides whether it passes."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

from asset_checks.keys import key_hashes
from asset_checks.rules import Rule
from table_io.hashes import Hashes
from table_io.table import Part, Table


@dataclass(frozen=True)
class Survey:
    """Of one part of a table."""

    rows: int
    witnesses: list[set[object]]
    """For each rule."""
    hashes: list[Hashes]
    """Of the keys."""


def survey(
    table: Table, rules: Sequence[Rule], key: Sequence[str], workers: Executor
) -> list[Survey]:
    """Every column is decoded, with a rule or without, so that no damaged file passes."""
    return list(workers.map(partial(_of_part, rules, key), table.parts))


def _of_part(rules: Sequence[Rule], key: Sequence[str], part: Part) -> Survey:
    rows, witnesses, hashes = 0, [set[object]() for _ in rules], []
    for batch in part(None):
        rows += batch.num_rows
        for rule, seen in zip(rules, witnesses, strict=True):
            seen.update(rule.witnesses(batch))
        if key:
            hashes.append(key_hashes(batch.select(list(key))))
    return Survey(rows, witnesses, hashes)
