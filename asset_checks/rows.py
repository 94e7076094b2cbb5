"""The rows that break a rule.

One pass on every core keeps only what decides whether a table passes. A second is made only for the
rules that are broken, to count their rows.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate

import pyarrow as pa

from asset_checks.constraints import Claim, offenders
from asset_checks.keys import key_hashes
from asset_checks.rules import Rule
from asset_checks.violations import MAX_EXAMPLES, Example, Violation, example
from table_io import Hashes, Part, Table, cast_failures_of

# A call to pandera costs a millisecond however few the rows, so it is given many batches at once.
_SLAB_BYTES = 24 << 20


@dataclass(frozen=True)
class Survey:
    """Of one part of a table."""

    rows: int
    witnesses: list[set[object]]
    """For each rule."""
    hashes: list[Hashes]
    """Of the keys."""


@dataclass
class _Tally:
    rows: int = 0
    examples: list[Example] = field(default_factory=list)


def survey(rules: Sequence[Rule], key: Sequence[str], part: Part) -> Survey:
    """Every column is decoded, with a rule or without, so that no damaged file passes."""
    rows, witnesses, hashes = 0, [set[object]() for _ in rules], []
    for batch in part(None):
        rows += batch.num_rows
        for rule, seen in zip(rules, witnesses, strict=True):
            seen.update(rule.witnesses(batch))
        if key:
            hashes.append(key_hashes(batch.select(list(key))))
    return Survey(rows, witnesses, hashes)


def row_violations(
    table: Table,
    rules: Sequence[Rule],
    key: Sequence[str],
    surveys: Sequence[Survey],
    workers: Executor,
) -> Iterator[Violation]:
    broken = _broken(rules, surveys)
    if not broken:
        return
    names = set(table.schema.names)
    key = [name for name in key if name in names]
    read = [
        *key,
        *(name for rule in broken for name in (rule.column, cast_failures_of(rule.column))),
    ]
    columns = [name for name in dict.fromkeys(read) if name in names]
    each = -(-len(table.parts) // pa.cpu_count())
    lanes = [table.parts[start : start + each] for start in range(0, len(table.parts), each)]
    starts = list(accumulate((survey.rows for survey in surveys), initial=0))[::each]
    by_lane = workers.map(partial(_tally, broken, key, columns), lanes, starts)
    for rule, tallies in zip(broken, zip(*by_lane, strict=True), strict=True):
        yield Violation.of_rows(
            rule.check,
            rule.column,
            sum(tally.rows for tally in tallies),
            [example for tally in tallies for example in tally.examples][:MAX_EXAMPLES],
            rule.fault,
            rule.tolerance,
            rule.fixable_by_describe,
        )


def _broken(rules: Sequence[Rule], surveys: Sequence[Survey]) -> list[Rule]:
    """A wide table makes one claim of many columns, and their witnesses are judged in one call."""
    alike = defaultdict[tuple[Claim, type], list[tuple[int, object]]](list)
    for place, rule in enumerate(rules):
        for witness in set().union(*(each.witnesses[place] for each in surveys)):
            alike[rule.claim, type(witness)].append((place, witness))
    places = {
        witnesses[index][0]
        for (claim, _), witnesses in alike.items()
        for index in offenders(claim, pa.array(value for _, value in witnesses)).to_pylist()
    }
    return [rules[place] for place in sorted(places)]


def _tally(
    rules: list[Rule], key: list[str], columns: list[str], parts: Sequence[Part], row: int
) -> list[_Tally]:
    """Each rule's offenders in parts that start at that row."""
    tallies = [_Tally() for _ in rules]
    for slab in _slabs(rules, key, (batch for part in parts for batch in part(columns))):
        keys = dict(zip(key, slab.columns[len(rules) :], strict=True))
        for rule, tally, subject in zip(rules, tallies, slab.columns, strict=False):
            found = offenders(rule.claim, subject)
            tally.rows += len(found)
            tally.examples += [
                example(row + i, {name: part[i] for name, part in keys.items()}, [subject[i]])
                for i in found[: MAX_EXAMPLES - len(tally.examples)].to_pylist()
            ]
        row += slab.num_rows
    return tallies


def _slabs(
    rules: list[Rule], key: list[str], batches: Iterator[pa.RecordBatch]
) -> Iterator[pa.Table]:
    """Stretches of rows, as each rule's subject and then the key."""
    held: list[pa.RecordBatch] = []
    size = 0
    for batch in (batch for batch in batches if batch.num_rows):
        arrays = [*(rule.subject(batch) for rule in rules), *(batch[name] for name in key)]
        held.append(pa.record_batch(arrays, names=[str(n) for n in range(len(arrays))]))
        if (size := size + held[-1].nbytes) > _SLAB_BYTES:
            yield pa.Table.from_batches(held)
            held, size = [], 0
    if held:
        yield pa.Table.from_batches(held)
