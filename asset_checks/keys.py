"""Report the rows that share a key, and the references that name no row of the other dataset."""

from collections.abc import Callable, Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from asset_checks.violations import MAX_EXAMPLES, Example, Violation, example
from descriptions import Description, Rule
from ridescore_core import Unavailable, UserError, counted, format_value
from table_io import ROW, Hashes, Table, complete_rows, duplicate_keys

Referenced = Callable[[str], tuple[Description, Table]]
"""Opens a whole dataset by name. It raises `UserError` if it cannot."""


def is_comparable(table: Table, columns: Sequence[str]) -> bool:
    """Return whether the table has these columns, in types whose values can be compared."""
    return all(name in table.schema.names and table.type_of(name) for name in columns)


def duplicate_violations(
    rule: Rule, table: Table, hashes: list[Hashes] | None = None
) -> Iterator[Violation]:
    """Yield the violation of a `Unique` rule, if any. `hashes` are as for `duplicate_keys`."""
    duplicates = duplicate_keys(table, rule.columns, hashes)
    if not duplicates.num_rows:
        return
    first = duplicates.take(pc.bottom_k_unstable(duplicates["last"], MAX_EXAMPLES))
    examples = []
    for i, row in enumerate(first["last"].to_pylist()):
        key = {name: first[position][i] for position, name in enumerate(rule.columns)}
        examples.append(example(row, key, [*key.values()]))
    rows, names = pc.sum(duplicates["count"]).as_py(), ", ".join(rule.columns)
    message = f"{names}: {counted(rows, 'row')} share {counted(len(duplicates), 'duplicate key')}"
    yield Violation(rule.check, names, rows, examples, message)


def reference_violations(
    rule: Rule, dataset: str, table: Table, key: Sequence[str], referenced: Referenced
) -> Iterator[Violation]:
    """Yield the violation of a foreign key to `dataset`, if any. Examples show the row's `key`."""
    try:
        orphans = _orphans(rule.columns, table, *referenced(dataset))
    except UserError as error:
        names = ", ".join(rule.columns)
        why = error.message.replace("\n", "; ")
        message = f"{names}: not checked against {dataset}, because {why}"
        yield Violation(rule.check, names, 0, [], message)
        return
    if len(orphans):
        first = orphans.take(pc.bottom_k_unstable(orphans, MAX_EXAMPLES)).to_pylist()
        yield Violation.of_rows(rule, len(orphans), [*_examples(table, first, key, rule.columns)])


def _orphans(
    columns: Sequence[str], table: Table, other: Description, target: Table
) -> pa.ChunkedArray:
    """Return the indices of the rows whose values in the columns are not in the target's key."""
    if len(other.key) != len(columns):
        raise Unavailable(f"the key there is {format_value(other.key)}")
    for side, names, where in ((table, columns, "here"), (target, other.key, "there")):
        for name in names:
            if not is_comparable(side, [name]):
                raise Unavailable(f"the data {where} has no usable column {name}")
    ours, theirs = list(complete_rows(table, columns)), list(complete_rows(target, other.key))
    if not ours:
        return pa.chunked_array([], pa.int64())
    rows = pa.Table.from_batches(ours)
    if not theirs:
        return rows[ROW]
    keys = pa.Table.from_batches(theirs)
    try:
        common = pa.unify_schemas([rows.schema, keys.schema], promote_options="permissive")
        rows, keys = rows.cast(common), keys.cast(common)
    except pa.ArrowException:
        here = ", ".join(str(table.type_of(name)) for name in columns)
        there = ", ".join(str(target.type_of(name)) for name in other.key)
        raise Unavailable(f"{here} cannot be compared with its key's {there}") from None
    return rows.join(keys.drop_columns(ROW), common.names[1:], join_type="left anti")[ROW]


def _examples(
    table: Table, rows: Sequence[int], key: Sequence[str], columns: Sequence[str]
) -> Iterator[Example]:
    key = [name for name in key if name in table.schema.names]
    start = 0
    for batch in table.batches(list(dict.fromkeys([*key, *columns]))):
        for i in (row - start for row in rows if 0 <= row - start < batch.num_rows):
            yield example(start + i, {n: batch[n][i] for n in key}, [batch[n][i] for n in columns])
        if (start := start + batch.num_rows) > rows[-1]:
            return
