"""Report the rows that share a key."""

from collections.abc import Iterator, Sequence

import pyarrow.compute as pc

from asset_checks.violations import MAX_EXAMPLES, Violation, example
from descriptions import Rule
from ridescore_core import counted
from table_io import Hashes, Table, duplicate_keys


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
