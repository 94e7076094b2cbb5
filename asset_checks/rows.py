"""Stream a table's rows through pandera on every core, and count what each rule rejects."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import partial

import pyarrow as pa

from asset_checks.disagreements import MAX_EXAMPLES, Disagreement, Example, example
from asset_checks.rules import Rule, rules_for
from descriptions.model import Description
from table_io.plurals import counted
from table_io.table import Part, Table

# A call to pandera costs a millisecond however few the rows, so it is given many batches at once.
_SLAB_BYTES = 24 << 20


@dataclass
class _Tally:
    rows: int = 0
    examples: list[Example] = field(default_factory=list)


def row_disagreements(
    description: Description, table: Table, workers: Executor
) -> Iterator[Disagreement]:
    rules = rules_for(description, table)
    key = [name for name in description.key if name in table.schema.names]
    each = -(-len(table.parts) // pa.cpu_count()) or 1
    lanes = [table.parts[start : start + each] for start in range(0, len(table.parts), each)]

    totals = [_Tally() for _ in rules]
    rows_before = 0
    for rows, tallies in workers.map(partial(_tally, rules, key), lanes):
        for total, tally in zip(totals, tallies, strict=True):
            total.rows += tally.rows
            total.examples += [e | {"row": e["row"] + rows_before} for e in tally.examples]
        rows_before += rows
    for rule, total in zip(rules, totals, strict=True):
        if total.rows:
            yield Disagreement(
                rule.check,
                rule.column,
                total.rows,
                total.examples[:MAX_EXAMPLES],
                f"{rule.column}: {counted(total.rows, 'row')} with {rule.fault}",
                describe_mends=rule.check not in ("key", "range")
                and not (rule.check == "nulls" and rule.column in key),
            )


def _tally(rules: list[Rule], key: list[str], parts: Sequence[Part]) -> tuple[int, list[_Tally]]:
    """The parts' row count, and each rule's offenders in them."""
    tallies = [_Tally() for _ in rules]
    rows = 0
    for slab in _slabs(rules, key, parts):
        keys = dict(zip(key, slab.columns[len(rules) :], strict=True))
        for rule, tally, subject in zip(rules, tallies, slab.columns, strict=False):
            offenders = rule.offenders(subject)
            tally.rows += len(offenders)
            tally.examples += [
                example(rows + i, {name: part[i] for name, part in keys.items()}, [subject[i]])
                for i in offenders[: MAX_EXAMPLES - len(tally.examples)].to_pylist()
            ]
        rows += slab.num_rows
    return rows, tallies


def _slabs(rules: list[Rule], key: list[str], parts: Sequence[Part]) -> Iterator[pa.Table]:
    """Stretches of rows, as each rule's subject and then the key.

    Every column is decoded, with a rule or without, so that no damaged file passes.
    """
    held: list[pa.RecordBatch] = []
    size = 0
    for batch in (batch for part in parts for batch in part(None) if batch.num_rows):
        arrays = [*(rule.subject(batch) for rule in rules), *(batch[name] for name in key)]
        held.append(pa.record_batch(arrays, names=[str(n) for n in range(len(arrays))]))
        if (size := size + held[-1].nbytes) > _SLAB_BYTES:
            yield pa.Table.from_batches(held)
            held, size = [], 0
    if held:
        yield pa.Table.from_batches(held)
