"""Stream a table's rows through pandera, and count what each rule rejects."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field

import narwhals.stable.v1 as nw
import pandera.pyarrow as pandera
import pyarrow as pa
import pyarrow.compute as pc
from pandera.config import ValidationDepth, config_context

from asset_checks.findings import MAX_EXAMPLES, Example, Finding, example
from asset_checks.rules import Rule, pandera_schema, rules_for
from asset_checks.text import counted
from descriptions.model import Description
from descriptions.table import Part, Table


@dataclass
class _Tally:
    rows: int = 0
    examples: list[Example] = field(default_factory=list)


def row_findings(description: Description, table: Table, workers: Executor) -> Iterator[Finding]:
    rules = rules_for(description, table)
    key = [name for name in description.key if name in table.schema.names]
    totals = [_Tally() for _ in rules]
    rows_before = 0
    for rows, tallies in workers.map(lambda part: _tally(part, rules, key), table.parts):
        for total, tally in zip(totals, tallies, strict=True):
            total.rows += tally.rows
            room = MAX_EXAMPLES - len(total.examples)
            total.examples += [e | {"row": e["row"] + rows_before} for e in tally.examples[:room]]
        rows_before += rows
    for rule, total in zip(rules, totals, strict=True):
        if total.rows:
            message = f"{rule.column}: {counted(total.rows, 'row')} with {rule.fault}"
            mends = rule.check in ("types", "geometry", "values") or (
                rule.check == "nulls" and rule.column not in key
            )
            yield Finding(
                rule.check, rule.column, total.rows, total.examples, message, describe_mends=mends
            )


def _tally(part: Part, rules: list[Rule], key: Sequence[str]) -> tuple[int, list[_Tally]]:
    """A part's row count, and each rule's offenders in it."""
    schema = pandera_schema(rules)  # a thread's own, since validating changes a schema for a while
    tallies = [_Tally() for _ in rules]
    rows = 0
    for batch in part(None):
        subjects = pa.table({str(n): rule.subject(batch) for n, rule in enumerate(rules)})
        for position, offends in _rejected(schema, subjects):
            tally = tallies[position]
            offenders = pc.indices_nonzero(offends)
            tally.rows += len(offenders)
            tally.examples += [
                example(rows + i, {name: batch[name][i] for name in key}, [subjects[position][i]])
                for i in offenders[: MAX_EXAMPLES - len(tally.examples)].to_pylist()
            ]
        rows += batch.num_rows
    return rows, tallies


def _rejected(
    schema: pandera.DataFrameSchema, subjects: pa.Table
) -> Iterator[tuple[int, pa.ChunkedArray]]:
    """Each rule that pandera finds broken, by position, with a mask of the offending rows."""
    if not subjects.num_rows:
        return
    try:
        # No PANDERA_ variable in the environment may turn the check off.
        with config_context(True, ValidationDepth.DATA_ONLY):
            schema.validate(subjects, lazy=True)
    except pandera.errors.SchemaErrors as errors:
        for error in errors.schema_errors:
            if not isinstance(error.check_output, nw.Expr):
                raise  # the check itself broke, which says nothing about the data
            mask = nw.from_native(subjects).select(~error.check_output).to_native()
            yield int(error.schema.name), mask.column(0)
