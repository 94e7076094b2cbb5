"""Check that each reference names a row of the other dataset."""

from collections.abc import Callable, Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from asset_checks.keys import ROW, complete_rows, is_comparable
from asset_checks.violations import MAX_EXAMPLES, Example, Violation, example
from descriptions import Description, Reference
from ridescore_core import Unavailable, UserError, format_value
from table_io import Table

Referenced = Callable[[str], tuple[Description, Table]]
"""Opens a whole dataset by name. It raises `UserError` if it cannot."""


def reference_violations(
    description: Description, table: Table, referenced: Referenced
) -> Iterator[Violation]:
    for reference in description.references:
        names = ", ".join(reference.columns)
        try:
            strays = _strays(reference, table, *referenced(reference.dataset))
        except UserError as error:
            why = error.message.replace("\n", "; ")
            message = f"{names}: not checked against {reference.dataset}, because {why}"
            yield Violation("references", names, 0, [], message)
            continue
        if len(strays):
            first = strays.take(pc.bottom_k_unstable(strays, MAX_EXAMPLES)).to_pylist()
            examples = list(_examples(table, first, description.key, reference.columns))
            fault = f"a value that is not a key of {reference.dataset}"
            yield Violation.of_rows(
                "references", names, len(strays), examples, fault, reference.tolerate
            )


def _strays(
    reference: Reference, table: Table, other: Description, target: Table
) -> pa.ChunkedArray:
    """The indices of the rows whose reference is not in the target's key."""
    if len(other.key) != len(reference.columns):
        raise Unavailable(f"the key there is {format_value(other.key)}")
    for side, columns, where in ((table, reference.columns, "here"), (target, other.key, "there")):
        for name in columns:
            if not is_comparable(side, name):
                raise Unavailable(f"the data {where} has no usable column {name}")
    ours, theirs = (
        list(complete_rows(table, reference.columns)),
        list(complete_rows(target, other.key)),
    )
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
        here = ", ".join(str(table.type_of(name)) for name in reference.columns)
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
