"""Find the rows that break a rule.

One pass on every core keeps only the summaries that decide whether a table passes. A second is made
only for the checks that fail, to count their rows.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate

import pyarrow as pa

from asset_checks.predicates import Predicate, offenders
from asset_checks.row_checks import RowCheck
from asset_checks.violations import MAX_EXAMPLES, Example, Violation, example
from table_io import Hashes, Part, Table, cast_failures_of, key_hashes

# A call to pandera costs a millisecond however few the rows, so it is given many batches at once.
_CHUNK_BYTES = 24 << 20


@dataclass(frozen=True)
class PartSummary:
    """What the first pass keeps of one part of a table."""

    rows: int
    values: list[set[object]]
    """The summary values of each check."""
    hashes: list[list[Hashes]]
    """For each set of unique columns, the `key_hashes` of each batch."""


@dataclass
class _Tally:
    rows: int = 0
    examples: list[Example] = field(default_factory=list)


def summarize(
    checks: Sequence[RowCheck], unique: Sequence[Sequence[str]], part: Part
) -> PartSummary:
    """Read a part once. Columns with no rule are decoded too, so that no damaged file passes."""
    rows, values, hashes = 0, [set[object]() for _ in checks], [list[Hashes]() for _ in unique]
    for batch in part(None):
        rows += batch.num_rows
        for check, seen in zip(checks, values, strict=True):
            seen.update(check.summary(batch))
        for columns, batches in zip(unique, hashes, strict=True):
            batches.append(key_hashes(batch.select(list(columns))))
    return PartSummary(rows, values, hashes)


def row_violations(
    table: Table,
    checks: Sequence[RowCheck],
    key: Sequence[str],
    summaries: Sequence[PartSummary],
    workers: Executor,
) -> Iterator[Violation]:
    """Yield a violation for each check that fails, with its rows counted and some examples."""
    broken = _broken(checks, summaries)
    if not broken:
        return
    names = set(table.schema.names)
    key = [name for name in key if name in names]
    checked = [name for check in broken for name in check.rule.columns]
    read = [*key, *checked, *map(cast_failures_of, checked)]
    columns = [name for name in dict.fromkeys(read) if name in names]
    size = -(-len(table.parts) // pa.cpu_count())
    groups = [table.parts[start : start + size] for start in range(0, len(table.parts), size)]
    starts = list(accumulate((summary.rows for summary in summaries), initial=0))[::size]
    by_group = workers.map(partial(_tally, broken, key, columns), groups, starts)
    for check, tallies in zip(broken, zip(*by_group, strict=True), strict=True):
        yield Violation.of_rows(
            check.rule,
            sum(tally.rows for tally in tallies),
            [example for tally in tallies for example in tally.examples][:MAX_EXAMPLES],
            check.fixable_by_describe,
        )


def _broken(checks: Sequence[RowCheck], summaries: Sequence[PartSummary]) -> list[RowCheck]:
    """Return the checks that fail. Those with equal predicates share one call to pandera."""
    alike = defaultdict[tuple[Predicate, type], list[tuple[int, object]]](list)
    for position, check in enumerate(checks):
        for value in set().union(*(each.values[position] for each in summaries)):
            alike[check.predicate, type(value)].append((position, value))
    positions = {
        values[index][0]
        for (predicate, _), values in alike.items()
        for index in offenders(predicate, pa.array(value for _, value in values)).to_pylist()
    }
    return [checks[position] for position in sorted(positions)]


def _tally(
    checks: list[RowCheck], key: list[str], columns: list[str], parts: Sequence[Part], row: int
) -> list[_Tally]:
    """Count each check's offenders in consecutive parts, of which the first starts at `row`."""
    tallies = [_Tally() for _ in checks]
    for chunk in _chunks(checks, key, (batch for part in parts for batch in part(columns))):
        keys = dict(zip(key, chunk.columns[len(checks) :], strict=True))
        for check, tally, values in zip(checks, tallies, chunk.columns, strict=False):
            found = offenders(check.predicate, values)
            tally.rows += len(found)
            tally.examples += [
                example(row + i, {name: part[i] for name, part in keys.items()}, [values[i]])
                for i in found[: MAX_EXAMPLES - len(tally.examples)].to_pylist()
            ]
        row += chunk.num_rows
    return tallies


def _chunks(
    checks: list[RowCheck], key: list[str], batches: Iterator[pa.RecordBatch]
) -> Iterator[pa.Table]:
    """Gather batches into larger tables, with a column for each check's values and then the key."""
    pending: list[pa.RecordBatch] = []
    size = 0
    for batch in (batch for batch in batches if batch.num_rows):
        arrays = [*(check.values(batch) for check in checks), *(batch[name] for name in key)]
        pending.append(pa.record_batch(arrays, names=[str(n) for n in range(len(arrays))]))
        if (size := size + pending[-1].nbytes) > _CHUNK_BYTES:
            yield pa.Table.from_batches(pending)
            pending, size = [], 0
    if pending:
        yield pa.Table.from_batches(pending)
